"""Tell a colour photo from a red-free one, however the latter was saved."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Mask

_LEAST_COLOUR = 0.013  # colour photos lie above 0.016, and most tinted JPEGs below 0.013


def without_tint(pixels: Bytes, inside: Mask) -> Bytes:
    """A colour photo as it is; the strongest channel of one with no red, or whose channels are one picture."""
    if pixels.ndim == 2:
        return pixels
    step = max(1, len(pixels) // 128)
    # Averaging removes the colour noise of compression, which is strongest at the rim and along vessels.
    within = cv2.erode(inside[::step, ::step].astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    colours = cv2.blur(pixels[::step, ::step].astype(np.float32), (3, 3))[within].astype(float)
    unclipped = colours[colours.max(axis=1) < 250]
    colours = unclipped if len(unclipped) > 0.3 * len(colours) else colours
    # Under a tint, all colours lie on one line through black.
    _, off_line, on_line = np.linalg.eigvalsh(colours.T @ colours)
    totals = colours.sum(axis=0)
    if off_line > _LEAST_COLOUR**2 * on_line and totals[0] > 0.1 * totals[1]:
        return pixels
    return cv2.extractChannel(pixels, int(totals.argmax()))
