"""Masks and score maps as files."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Mask
from retivas.errors import PhotoError
from retivas.io.files import write_atomically
from retivas.io.pictures import read_picture
from retivas.io.png import encode_png

# An artery/vein map in one byte a pixel. A crossing has both bits.
ARTERY_BIT, VEIN_BIT, UNKNOWN = 1, 2, 4
_CLASS_COLOURS = np.zeros((256, 1, 3), np.uint8)
_CLASS_COLOURS[1:5, 0] = [(255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255)]
_CROSSING = ARTERY_BIT | VEIN_BIT
_OUR_CODING = "red artery, blue vein, green crossing"
# What black, red, green, yellow, blue, magenta, cyan and white mean in the two common codings.
_BY_COLOUR = np.array([0, ARTERY_BIT, _CROSSING, _CROSSING, VEIN_BIT, _CROSSING, _CROSSING, UNKNOWN], np.uint8)
_BY_CHANNEL = np.array([0, ARTERY_BIT, VEIN_BIT, _CROSSING, UNKNOWN, ARTERY_BIT, VEIN_BIT, _CROSSING], np.uint8)
_BLUE, _MAGENTA, _CYAN = 4, 5, 6


def read_levels(path: str | PathLike[str]) -> NDArray:
    """A mask or score map from a picture or a ``.npy`` file, as one value for each pixel."""
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        try:
            return to_levels(np.load(path, allow_pickle=False))
        except (OSError, ValueError, EOFError) as error:
            raise PhotoError(f"not a usable .npy array: {error}") from error
    levels = to_levels(read_picture(path))
    if suffix in (".jpg", ".jpeg"):
        on = levels > max(levels.max(), 64) / 2
        if np.count_nonzero((levels > 90) & (levels < 165)) <= 0.02 * np.count_nonzero(on):
            return on  # a mask, whose other levels are compression noise
    return levels


def to_levels(picture: NDArray) -> NDArray:
    """Drop colour: any lit channel counts, so a red and blue artery/vein map is a vessel mask too."""
    picture = np.asarray(picture)
    if picture.ndim == 3 and picture.shape[2] in (1, 3, 4) and picture.size:
        picture = _without_colour(picture)
    if picture.ndim != 2 or picture.size == 0 or picture.dtype.kind not in "buif":
        raise PhotoError(f"a mask is a 2-D array of numbers; this is {picture.dtype} of shape {picture.shape}")
    if picture.dtype.kind == "f" and not np.isfinite(picture).all():
        raise PhotoError("the mask holds infinite or NaN values")
    return picture


def _without_colour(picture: NDArray) -> NDArray:
    levels = np.maximum.reduce([picture[..., channel] for channel in range(min(3, picture.shape[2]))])
    if picture.shape[2] == 4 and (alpha := picture[..., 3]).min() != alpha.max():  # a drawing on a transparent layer
        return np.where(alpha > 0, levels, 0) if np.ptp(levels[alpha > 0]) else alpha
    some = picture[::8, ::8, :3].reshape(-1, min(3, picture.shape[2])).astype(float)
    coloured = some[np.ptp(some, axis=1) > 0.08 * some.max()]
    if len(coloured) > 0.4 * len(some):
        colours = len(np.unique(coloured, axis=0))
        if colours > 50:
            raise PhotoError("it is a photo or a heat map, not a mask")
        if colours > 1 and levels.min() > 0.5 * levels.max():
            raise PhotoError("none of its colours is dark, so it is unclear which is the background")
    return levels


def is_graded(levels: NDArray) -> bool:
    """Whether this is a score map, as against a mask of a few labels."""
    if levels.dtype == bool:
        return False
    labels = np.unique(levels[levels != levels.min()])
    return len(labels) >= 8 or bool((labels != np.rint(labels)).any())


def to_mask(picture: NDArray, threshold: float = 0.5) -> Mask:
    """Which pixels are on: of a few labels, all but the lowest; of a score map, those above ``threshold``.

    The threshold is a share of the full scale: 1, 255 or 65535.
    """
    levels = to_levels(picture)
    low, high = float(levels.min()), float(levels.max())
    if not is_graded(levels):
        return levels > low if low < high else np.full(levels.shape, high > 127 or 0.5 < high <= 1)
    full_scale = 1 if high < 2 else 255 if high < 300 else 65535
    if low < -0.2 * high or (full_scale > 1 and high < full_scale / 2):
        raise PhotoError(f"its values run from {low:g} to {high:g}; a score map runs from 0 to 1, 255 or 65535")
    return levels > threshold * full_scale


def to_label_mask(picture: NDArray) -> Mask:
    """As `to_mask`, where a photo or a soft map would be a mistake."""
    levels = to_levels(picture)
    if is_graded(levels) and np.mean(np.abs(levels / levels.max() - 0.5) < 0.4) > 0.25:
        raise PhotoError("it is a photo or a score map, not a mask")
    return to_mask(levels)


def read_mask(path: str | PathLike[str]) -> Mask:
    return to_mask(read_levels(path))


def to_codes(picture: NDArray) -> Bytes:
    """From red artery, blue vein, green or magenta crossing, and white unknown; or from a channel for each class."""
    if picture.ndim != 3 or picture.shape[2] not in (3, 4):
        raise PhotoError(f"an artery/vein map is a colour picture: {_OUR_CODING}")
    half = picture[..., :3].max() / 2
    red, green, blue = ((picture[..., channel] > half).view(np.uint8) for channel in range(3))
    colours = red + 2 * green + 4 * blue
    if picture.shape[2] == 4 and picture[..., 3].any():
        colours *= picture[..., 3] > 0
    meanings = _BY_CHANNEL if _has_class_channels(colours) else _BY_COLOUR
    return cv2.LUT(colours, np.resize(meanings, 256))


def _has_class_channels(colours: Bytes) -> bool:
    """With red for arteries, green for veins and blue for all vessels, veins are cyan and no vessel lacks blue."""
    lit, cyan, magenta = (np.count_nonzero(each) for each in (colours, colours == _CYAN, colours == _MAGENTA))
    if cyan <= 0.05 * lit and magenta <= 0.3 * lit:
        return False
    if cyan > 0.05 * lit and magenta > 0.05 * lit and np.count_nonzero(colours >= _BLUE) > 0.9 * lit:
        return True
    raise PhotoError(
        "its cyan or magenta suggests a channel each for arteries, veins and all vessels, but it does not quite fit "
        f"that coding; save it as {_OUR_CODING}"
    )


def to_checked_codes(picture: NDArray) -> Bytes:
    """As `to_codes`, for a map from elsewhere, whose green may be meant as veins."""
    codes = to_codes(picture)
    crossings, veins = np.count_nonzero(codes == _CROSSING), np.count_nonzero(codes == VEIN_BIT)
    if crossings > max(veins, 0.25 * np.count_nonzero(codes)):
        raise PhotoError(f"it has more crossings than veins, so perhaps its veins are green; save it as {_OUR_CODING}")
    return codes


def from_codes(codes: Bytes) -> Bytes:
    return cv2.applyColorMap(codes, _CLASS_COLOURS)


def to_classes(picture: NDArray) -> tuple[Mask, Mask]:
    """Arteries and veins. A crossing is both, and an unknown pixel neither."""
    codes = to_checked_codes(picture)
    return codes & ARTERY_BIT > 0, codes & VEIN_BIT > 0


def read_classes(path: str | PathLike[str]) -> tuple[Mask, Mask]:
    return to_classes(read_picture(path))


def write_picture(path: Path, picture: NDArray) -> None:
    """Write an 8-bit PNG: a mask as 0 and 255, a score from 0 to 1 as 0 to 255, or an RGB map as it is."""
    if picture.ndim == 2 and picture.dtype != bool:
        picture = cv2.convertScaleAbs(picture, alpha=254.999)  # one half must round down
    write_atomically(path, encode_png(picture))
