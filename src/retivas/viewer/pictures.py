"""The pictures that the page shows. Neither a photo's metadata nor text outside its field reaches the browser."""

from pathlib import Path

import numpy as np
import simplejpeg

from retivas.arrays import Bytes
from retivas.drawing.pictures import CODE_COLOURS, blanked, shrunk
from retivas.io.masks import UNKNOWN, to_codes
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture
from retivas.io.png import encode_png

THUMBNAIL_SIDE = 200


def _jpeg(pixels: Bytes) -> bytes:
    space = "GRAY" if pixels.ndim == 2 else "RGB"
    return simplejpeg.encode_jpeg(np.atleast_3d(pixels), 95, space, "Gray" if pixels.ndim == 2 else "420", fastdct=True)


def photo_jpeg(photo: Photo, folder: Path, row: dict[str, str]) -> bytes:
    """Within the stored field, which the user's own masks may have widened."""
    field = _stored_layer(folder, row, "field")
    return _jpeg(blanked(photo.pixels, field > 0 if field is not None and field.shape == photo.shape else None))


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
