"""Masks and score maps as files."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Floats, Mask
from retivas.errors import PhotoError
from retivas.io.files import write_atomically
from retivas.io.pictures import read_picture


def read_levels(path: str | PathLike[str]) -> NDArray:
    """A mask or score map from a picture or a ``.npy`` file, as one value for each pixel."""
    if Path(path).suffix.lower() != ".npy":
        return to_levels(read_picture(path))
    try:
        return to_levels(np.load(path, allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise PhotoError(f"not a usable .npy array: {error}") from error


def to_levels(picture: NDArray) -> NDArray:
    """Drop colour: any lit channel counts, so a red and blue artery/vein map is a vessel mask too."""
    picture = np.asarray(picture)
    if picture.ndim == 3 and picture.shape[2] <= 4:
        colour = np.maximum.reduce([picture[..., channel] for channel in range(min(3, picture.shape[2]))])
        alpha = picture[..., 3] if picture.shape[2] == 4 else None
        if alpha is None or alpha.min() == alpha.max():
            picture = colour
        else:  # a drawing on a transparent layer
            picture = np.where(alpha > 0, colour, 0) if np.ptp(colour[alpha > 0]) else alpha
    if picture.ndim != 2 or picture.size == 0 or picture.dtype.kind not in "buif":
        raise PhotoError(f"a mask is a 2-D array of numbers; this is {picture.dtype} of shape {picture.shape}")
    if picture.dtype.kind == "f" and not np.isfinite(picture).all():
        raise PhotoError("the mask holds infinite or NaN values")
    return picture


def is_graded(levels: NDArray, lossy: bool = False) -> bool:
    """Whether this is a score map, as against a mask of a few labels or, if ``lossy``, a mask with JPEG noise."""
    if levels.dtype == bool:
        return False
    labels = np.unique(levels[levels != levels.min()])
    if len(labels) < 8:
        return bool((labels != np.rint(labels)).any())
    if not lossy:
        return True
    scores = to_scores(levels)
    return bool(np.count_nonzero((scores > 0.35) & (scores < 0.65)) > 0.02 * np.count_nonzero(scores >= 0.65))


def to_scores(levels: NDArray) -> Floats:
    """Scale to 0-1 from the encoding's full scale: 1, 255 or 65535."""
    if levels.min() < 0:
        raise PhotoError("it holds negative values; turn logits into probabilities from 0 to 1 first")
    high = float(levels.max())
    return levels.astype(np.float32) / np.float32(1 if high <= 1.001 else 255 if high <= 255 else max(high, 65535))


def to_mask(picture: NDArray, threshold: float = 0.5) -> Mask:
    """Which pixels are on: of a few labels, all but the background; of many levels, those above ``threshold``."""
    levels = to_levels(picture)
    if levels.dtype == bool:
        return levels
    low, high = float(levels.min()), float(levels.max())
    if low == high or is_graded(levels):
        return to_scores(levels) > threshold
    return levels > low + (high - low) / 10  # clears the noise of a high-quality JPEG, and keeps label 1 of 7


def read_mask(path: str | PathLike[str]) -> Mask:
    return to_mask(read_levels(path))


def write_mask(path: Path, mask: Mask) -> None:
    """Write an 8-bit PNG of 0 and 255."""
    write_png(path, mask.view(np.uint8) * np.uint8(255))


def write_png(path: Path, picture: NDArray) -> None:
    """Write a grey or RGB picture that is mostly flat. Such pictures pack smaller and faster with no row filter."""
    pixels = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    write_atomically(path, cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].data)
