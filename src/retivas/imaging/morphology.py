"""Grey-level morphology with a disc, and the removal of small blobs."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Floats, Integers, Mask

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _with_disc(operation: Callable[..., NDArray], image: NDArray, radius: int) -> NDArray:
    # A square and repeated crosses add up to an octagon, at a cost that grows with the radius, not the area.
    half_square = int(0.42 * radius + 0.25)
    squared = operation(image, np.ones((2 * half_square + 1,) * 2, np.uint8)) if half_square else image
    return operation(squared, _CROSS, iterations=radius - half_square)


def dilate(image: NDArray, radius: int) -> NDArray:
    """The greatest value within an octagonal disc. Radius 0 changes nothing and radius 1 is a cross."""
    return _with_disc(cv2.dilate, image, radius)


def erode(image: NDArray, radius: int) -> NDArray:
    """The least value within an octagonal disc."""
    return _with_disc(cv2.erode, image, radius)


def opening(image: NDArray, radius: int) -> NDArray:
    """Remove bright detail narrower than the disc."""
    return dilate(erode(image, radius), radius)


def closing(image: NDArray, radius: int) -> NDArray:
    """Fill dark detail narrower than the disc."""
    return erode(dilate(image, radius), radius)


def top_hat(image: NDArray, radius: int) -> NDArray:
    """Bright detail narrower than the disc, measured from its surroundings."""
    return image - opening(image, radius)


def bottom_hat(image: NDArray, radius: int) -> NDArray:
    """Dark detail narrower than the disc, as a positive depth."""
    return closing(image, radius) - image


def combine_hats(image: NDArray, radius: int, top_weight: float, bottom_weight: float) -> Floats:
    """``image + top_weight * top-hat - bottom_weight * bottom-hat``. A larger bottom weight deepens vessels."""
    hats = cv2.addWeighted(
        top_hat(image, radius), top_weight, bottom_hat(image, radius), -bottom_weight, 0, dtype=cv2.CV_32F
    )
    return hats + image


def remove_small_blobs(mask: Mask, min_area: float) -> Mask:
    """Drop 8-connected regions of fewer than ``min_area`` pixels."""
    kept = mask.copy()
    kept.put(small_blobs(mask, min_area), False)
    return kept


def small_blobs(mask: Mask, min_area: float) -> Integers:
    """The flat indices of the pixels in 8-connected regions of fewer than ``min_area`` pixels."""
    _, labels = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8), connectivity=8)
    pixels = np.flatnonzero(mask)
    owners = labels.take(pixels).astype(np.intp)
    return pixels[(np.bincount(owners) < min_area).take(owners)]
