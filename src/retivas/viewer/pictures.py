"""The pictures that the page shows. Neither a photo's metadata nor text outside its field reaches the browser."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from retivas.arrays import Bytes, Mask, Points
from retivas.drawing.pictures import CODE_COLOURS, blanked, shrunk
from retivas.io.masks import UNKNOWN, to_codes
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture
from retivas.io.png import encode_png

THUMBNAIL_SIDE = 200
_CELL = 8


def _jpeg(pixels: Bytes) -> bytes:
    space = "GRAY" if pixels.ndim == 2 else "RGB"
    return simplejpeg.encode_jpeg(np.atleast_3d(pixels), 95, space, "Gray" if pixels.ndim == 2 else "420", fastdct=True)


def photo_jpeg(photo: Photo, folder: Path, row: dict[str, str]) -> bytes:
    """Within the stored field, which the user's own masks may have widened."""
    field = _stored_layer(folder, row, "field")
    return _jpeg(blanked(photo.pixels, field > 0 if field is not None and field.shape == photo.shape else None))


def warped_jpeg(photo: Photo, field: Mask, source_of: Callable[[Points], Points], shape: tuple[int, int]) -> bytes:
    """A picture of that shape, each pixel of which is taken from the place in the photo that ``source_of`` gives."""
    # The map is smooth, so it is worked out on a coarse grid that overhangs the picture by one cell.
    rows, columns = ((np.arange(-1, side // _CELL + 2) + 0.5) * _CELL - 0.5 for side in shape)
    coarse = source_of(columns + 1j * rows[:, None])
    fine = cv2.resize(np.dstack([coarse.real, coarse.imag]).astype(np.float32), None, fx=_CELL, fy=_CELL)
    across, down = cv2.split(fine[_CELL : _CELL + shape[0], _CELL : _CELL + shape[1]])
    return _jpeg(cv2.remap(blanked(photo.pixels, field), across, down, cv2.INTER_LINEAR))


def thumbnail(path: Path) -> bytes:
    return _jpeg(shrunk(blanked(Photo(path).pixels), THUMBNAIL_SIDE))


def codes_png(codes: Bytes) -> bytes:
    """Transparent where there is no vessel."""
    return encode_png(codes, CODE_COLOURS.tobytes())


def stored_codes(folder: Path, row: dict[str, str]) -> Bytes | None:
    """From the masks that a row names, if they lie in the folder."""
    for layer in ("artery_vein", "vessels"):
        if (picture := _stored_layer(folder, row, layer)) is not None:
            return to_codes(picture) if picture.ndim == 3 else (picture > 0) * np.uint8(UNKNOWN)
    return None


def _stored_layer(folder: Path, row: dict[str, str], layer: str) -> Bytes | None:
    path = (folder / row.get(layer, "")).resolve()
    return read_picture(path) if row.get(layer) and path.is_relative_to(folder.resolve()) and path.is_file() else None
