"""Frangi's multi-scale vesselness (Memari eq. 5-9)."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Floats
from retivas.imaging.contrast import blur
from retivas.imaging.jit import kernel
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class FrangiScales(Parameters):
    scales: int = between(
        3, 1, 100, "The number of Frangi scales, evenly spaced from the smallest sigma to the largest."
    )
    smallest_sigma: float = between(0.655, 0.3, 30, "The finest scale, in pixels.")
    largest_sigma: float = between(4.94, 0.3, 30, "The widest scale, in pixels.")
    scale_power: float = between(
        0.758, 0, 4, "The Hessian is multiplied by sigma to this power; more favours wide vessels."
    )
    alpha: float = between(0.352, 0.01, 100, "A smaller alpha rejects blobs more strongly (eq. 8).")
    beta: float = between(0.224, 0.001, 1000, "The contrast at which the vesselness levels off (eq. 8).")


def frangi(image: Floats, scales: FrangiScales) -> Floats:
    """Vesselness from 0 to 1 of the bright ridges in a picture. Its outermost pixels are 0."""
    image = np.ascontiguousarray(image, np.float32)
    best = np.zeros_like(image)
    for sigma in np.linspace(scales.smallest_sigma, scales.largest_sigma, scales.scales):
        contrast_gain = sigma ** (2 * scales.scale_power) / (2 * scales.beta**2)
        _keep_greater(best, blur(image, sigma), np.float32(0.5 / scales.alpha**2), np.float32(contrast_gain))  # eq. 5
    return best


@kernel
def _keep_greater(best: Floats, smooth: Floats, blob_gain: np.float32, contrast_gain: np.float32) -> None:
    zero, quarter, half, one = np.float32(0), np.float32(0.25), np.float32(0.5), np.float32(1)
    for y in range(1, smooth.shape[0] - 1):
        above, row, below, out = smooth[y - 1], smooth[y], smooth[y + 1], best[y]
        for x in range(smooth.shape[1] - 2):
            twice = row[x + 1] + row[x + 1]
            xx, yy = row[x] + row[x + 2] - twice, above[x + 1] + below[x + 1] - twice  # eq. 6
            xy = quarter * (above[x] - above[x + 2] - below[x] + below[x + 2])
            mean, difference = half * (xx + yy), half * (xx - yy)
            root = np.sqrt(difference * difference + xy * xy)
            along, across = (mean + root) * (mean + root), (mean - root) * (mean - root)  # squared eigenvalues
            blobness = along / (across + np.float32(1e-20))  # eq. 9
            value = _decay(blob_gain * blobness) * (one - _decay(contrast_gain * (along + across)))  # eq. 8
            out[x + 1] = max(out[x + 1], value if mean < zero else zero)


@kernel
def _decay(x: np.float32) -> np.float32:
    """exp(-x) within 1e-4, in arithmetic that the compiler can vectorise."""
    x = min(x, np.float32(20)) * np.float32(1 / 16)
    value = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * np.float32(1 / 6)))
    for _ in range(4):
        value *= value
    return np.float32(1) / value
