"""Even out lighting and contrast."""

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.morphology import dilate


def sample(image: NDArray, inside: Mask) -> NDArray:
    """A ninth of the field's pixels: enough for a statistic, at a ninth of the cost."""
    values = image[::3, ::3][inside[::3, ::3]]
    return values if values.size else image.ravel()


def blur(image: NDArray, sigma: float) -> NDArray:
    """Gaussian blur; 0 changes nothing. A wide blur is computed on a coarser grid."""
    if sigma <= 0:
        return image
    if sigma < 4:
        return cv2.GaussianBlur(image, (2 * int(3 * sigma + 0.99) + 1,) * 2, sigma)
    return _restore(blur(_quarter(image), np.sqrt(sigma**2 - 4) / 4), image)


def median_background(image: NDArray, size: int) -> Floats:
    """The median of a window about ``size`` pixels wide, computed at quarter resolution in 256 levels."""
    small = _quarter(image).astype(np.float32)
    low, step = small.min(), max(float(np.ptp(small)), 1e-6) / 255
    median = cv2.medianBlur(cv2.convertScaleAbs(small - low, alpha=1 / step), max(3, size // 8 * 2 + 1))
    return _restore(cv2.blur(median * np.float32(step) + low, (3, 3)), image)


def flatten(green: Bytes, inside: Mask, size: int, offset: float) -> Floats:
    """Each pixel's darkness against its local median, in units of the field's mean absolute darkness.

    Vessels come out positive, whatever the exposure. ``offset``, a share of the field's brightness, is added to the
    divisor: a larger one amplifies shadowed areas, and their noise, less.
    """
    background = median_background(green, size)
    darkness = (background - green) / (background + np.float32(offset * sample(background, inside).mean() + 1))
    return darkness / np.float32(max(np.abs(sample(darkness, inside)).mean(), 2e-3))


def local_clutter(response: Floats, ceiling: float, sigma: float) -> Floats:
    """The mean size of a filter's response within about ``sigma`` pixels, over the pixels below ``ceiling``.

    With a ceiling that leaves the vessels out, this is the noise and texture that a faint vessel must stand above.
    """
    quiet = (response < ceiling).astype(np.float32)
    return (blur(np.abs(response) * quiet, sigma) + 0.02) / (blur(quiet, sigma) + 0.02)


def level_off(response: Floats, knee: float | Floats) -> Floats:
    """Squeeze a response into -1 to 1, with one half at ``knee``, so that a deep vessel counts like a faint one."""
    return response / (np.abs(response) + knee)


def against_peak(depth: Floats, reach: int, level: float, knee: float) -> Floats:
    """How far a depth, which is never negative, exceeds the share ``level`` of the greatest within ``reach`` pixels.

    The result is in units of that greatest depth plus ``knee``, so that it is small where there is only noise.
    """
    peak = dilate(depth, reach)
    return cv2.scaleAdd(peak, -level, depth) / (peak + knee)


def clahe(image: Bytes, clip: float, tiles: int = 8) -> Bytes:
    """Contrast-limited histogram equalisation. ``clip`` is MATLAB's limit, 0 to 1; 0 changes nothing."""
    if clip == 0:
        return image
    return cv2.createCLAHE(1 + 255 * clip, (tiles, tiles)).apply(image)


def _quarter(image: NDArray) -> NDArray:
    size = max(1, image.shape[1] // 4), max(1, image.shape[0] // 4)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _restore(small: NDArray, like: NDArray) -> NDArray:
    return cv2.resize(small, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)
