"""Cross-entropy, shape measure and uniformity (Ou eq. 17-20).

All three follow from four sums over the fired pixels. They are whole numbers, so their order cannot change a result.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Integers, Mask
from retivas.parameters import Parameters, between, switch

_FIXED_POINT = 2**16
DEGENERATE = -1e6  # the fitness of a mask that is empty or full


@dataclass(frozen=True)
class Criteria(Parameters):
    """What the wolves maximise."""

    balanced: bool = switch(True, "Whether each of the three terms runs from 0 to 1; as printed, 1 / CE decides alone.")
    floor: int = between(112, 0, 254, "Grey levels below this count as one; higher gives a stricter mask.")
    least_share: float = between(
        0.11, 0, 1, "In a faint photo the floor sinks until this share of the field is above it."
    )
    shape_window: int = between(31, 3, 255, "The width of the neighbourhood in the shape measure (eq. 19).")
    joining: float = between(5.0, 0, 100, "The penalty for loose ends, which rewards joined vessels (latching only).")


class Fitness:
    """``terms`` has a row for each pixel of the field, in reading order: 1, its level u, ln u, its signed gradient."""

    def __init__(self, stimulus: Floats, inside: Mask, criteria: Criteria) -> None:
        self._balanced, self._joining = criteria.balanced, criteria.joining
        grey = stimulus[inside].astype(np.int32)
        levels = np.maximum(grey - _floor_of(grey, criteria), 1)
        above = stimulus - cv2.blur(stimulus, (criteria.shape_window,) * 2)
        steepness = np.rint(np.copysign(generalised_gradient(stimulus), above)[inside] * 16).astype(np.int32)
        logs = np.log(np.arange(256).clip(1))
        fixed_logs = np.rint(logs * _FIXED_POINT).astype(np.int32)
        self.terms: Integers = np.array([np.ones_like(levels), levels, fixed_logs[levels], steepness]).T

        counts, level = np.bincount(levels, minlength=256), np.arange(256)
        self._totals = np.array(
            [len(levels), counts @ level, counts @ fixed_logs, steepness.sum(dtype=np.int64)], float
        )
        self._u_log_u = float(counts @ (level * fixed_logs)) / _FIXED_POINT
        self._scatter = float(counts @ level**2) - self._totals[1] ** 2 / max(len(levels), 1)
        self._range = int(np.ptp(levels)) if len(levels) else 0
        self._steepness = max(float(np.abs(steepness).sum(dtype=np.int64)), 1)

    def __call__(self, fired_sums: Integers, loose_ends: Floats | float = 0.0) -> Floats:
        """One fitness for each row of sums of ``terms``, less the penalty for that mask's loose ends."""
        pixels, total, total_log, total_steepness = self._totals
        on, off = fired_sums.T, (self._totals - fired_sums).T
        is_split = (on[0] > 0) & (off[0] > 0.01 * pixels) & (self._range > 0)
        if not is_split.any():
            return np.full(len(fired_sums), DEGENERATE)
        mean_on, mean_off = on[1] / np.maximum(on[0], 1), off[1] / np.maximum(off[0], 1)
        cross_entropy = self._u_log_u - (mean_on * on[2] + mean_off * off[2]) / _FIXED_POINT  # eq. 18
        shape = (2 * on[3] - total_steepness) / self._steepness  # eq. 19
        within = self._scatter - on[0] * off[0] / pixels * (mean_on - mean_off) ** 2
        if self._balanced:
            unsplit = self._u_log_u - total / pixels * total_log / _FIXED_POINT
            fitness = (1 - cross_entropy / unsplit) + shape + (1 - within / self._scatter)
        else:
            uniformity = 1 - within / (pixels * self._range**2 / 2)  # eq. 20
            fitness = 255 * pixels / np.maximum(cross_entropy, 1) + shape + uniformity  # eq. 17, CE a pixel on 0-1
        return np.where(is_split, fitness - self._joining * loose_ends, DEGENERATE)


def _floor_of(grey: Integers, criteria: Criteria) -> int:
    at_most = np.bincount(grey, minlength=256).cumsum()
    return min(criteria.floor, int(np.searchsorted(at_most, (1 - criteria.least_share) * len(grey))))


def generalised_gradient(image: Floats) -> Floats:
    """The Delta of eq. 19, from the central differences along both axes and both diagonals."""
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    down, left = padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, :-2] - padded[1:-1, 2:]
    falling, rising = padded[2:, 2:] - padded[:-2, :-2], padded[2:, :-2] - padded[:-2, 2:]
    square = down * down + left * left + falling * falling + rising * rising
    square += np.float32(np.sqrt(2)) * (down * (falling + rising) - left * (falling - rising))
    return np.sqrt(np.maximum(square, 0))
