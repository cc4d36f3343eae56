"""Show swapped segments in the artery/vein map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from retivas.arrays import Bytes, Integers, Points
from retivas.io.masks import ARTERY_BIT, VEIN_BIT

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment

BITS = {"artery": ARTERY_BIT, "vein": VEIN_BIT}
BOTH_BITS = ARTERY_BIT | VEIN_BIT


def with_swapped(codes: Bytes, segments: Sequence[Segment], swapped: Sequence[Segment]) -> Bytes:
    """A copy of the map. A pixel belongs to the nearest centreline of its class, so a touching vessel keeps its own."""
    changed, moves = codes.copy(), []
    for kind, bit in BITS.items():
        if chosen := {segment for segment in swapped if segment.kind == kind}:
            moves.append((bit, _pixels_of(chosen, [each for each in segments if each.kind == kind], codes, bit)))
    # In two rounds, so that a crossing of two swapped vessels stays a crossing.
    for bit, pixels in moves:
        changed.flat[pixels] &= BOTH_BITS ^ bit
    for bit, pixels in moves:
        changed.flat[pixels] |= BOTH_BITS ^ bit
    return changed


def _pixels_of(chosen: set[Segment], of_class: Sequence[Segment], codes: Bytes, bit: int) -> Integers:
    """As indices into the flattened map."""
    from scipy.spatial import KDTree

    near = np.zeros(codes.shape, np.uint8)
    for segment in chosen:
        junction = [segment.parent.end] if segment.parent else []
        line = np.concatenate([junction, segment.points[::4], segment.points[-1:], [segment.end]])
        cv2.polylines(near, [np.rint(_pairs(line)).astype(np.int32)], False, (1,), round(1.5 * segment.mask_width + 4))
    pixels = np.flatnonzero(near.view(bool))
    pixels = pixels[codes.flat[pixels] & bit > 0]
    rows, columns = np.divmod(pixels, codes.shape[1])

    lines = [segment.points[::2] for segment in of_class]
    is_chosen = np.repeat([segment in chosen for segment in of_class], [len(line) for line in lines])
    _, nearest = KDTree(_pairs(np.concatenate(lines))).query(np.column_stack([columns, rows]))
    return pixels[is_chosen[nearest]]


def _pairs(points: Points) -> np.ndarray:
    return np.column_stack([points.real, points.imag])
