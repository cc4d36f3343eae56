"""Continue the retina past the rim of the field, so that filters see no edge there."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Integers, Mask
from retivas.imaging.contrast import blur
from retivas.imaging.jit import kernel


def extend_border(image: Bytes, inside: Mask, erode: int = 5, rings: int = 50) -> Bytes:
    """Grow the field ring by ring, each new pixel the mean of its known 8-neighbours.

    The outer ``erode`` pixels of the field, where the camera's edge shows, are replaced too. Pixels beyond the last
    ring get the mean of the rings.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * erode + 1,) * 2)
    known = cv2.erode(inside.view(np.uint8), disc)
    if rings == 0 or not known.any():
        return image.copy()
    ring = cv2.distanceTransform(1 - known, cv2.DIST_C, 3).astype(np.int32)
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT).astype(np.float32)
    _fill_rings(padded, np.pad(ring, 1, constant_values=rings + 1), rings)
    return cv2.convertScaleAbs(padded[1:-1, 1:-1])


def nearness_to_rim(inside: Mask) -> Floats:
    """0 within the field, rising over its last 10 pixels to one half on its edge."""
    return blur((~inside).astype(np.float32), 5)


@kernel
def _fill_rings(image: Floats, ring: Integers, rings: int) -> None:
    width = image.shape[1]
    values, depth = image.ravel(), ring.ravel()
    # A counting sort by ring visits every pixel once, where repeated dilation would visit it once a ring.
    starts = np.zeros(rings + 2, np.int64)
    for level in depth:
        if 0 < level <= rings:
            starts[level + 1] += 1
    for level in range(1, rings + 2):
        starts[level] += starts[level - 1]
    order = np.empty(starts[-1], np.int64)
    for index, level in enumerate(depth):
        if 0 < level <= rings:
            order[starts[level]] = index
            starts[level] += 1

    grand_total = 0.0
    for index in order:
        total, count = np.float32(0), 0
        for offset in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
            is_known = depth[index + offset] < depth[index]
            total += values[index + offset] * np.float32(is_known)
            count += is_known
        values[index] = total / np.float32(count)
        grand_total += values[index]
    if len(order):
        for index, level in enumerate(depth):
            if level > rings:
                values[index] = grand_total / len(order)
