"""The pictures that the page shows. All are encoded anew, so no metadata of a photo reaches the browser."""

from pathlib import Path

import numpy as np
import simplejpeg

from retivas.arrays import Bytes
from retivas.drawing.pictures import CODE_COLOURS, shrunk
from retivas.io.masks import UNKNOWN, to_codes
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture
from retivas.io.png import encode_png

THUMBNAIL_SIDE = 200


def photo_jpeg(pixels: Bytes) -> bytes:
    space = "GRAY" if pixels.ndim == 2 else "RGB"
    return simplejpeg.encode_jpeg(np.atleast_3d(pixels), 95, space, "Gray" if pixels.ndim == 2 else "420", fastdct=True)


def thumbnail(path: Path) -> bytes:
    return photo_jpeg(shrunk(Photo(path).pixels, THUMBNAIL_SIDE))


def codes_png(codes: Bytes) -> bytes:
    """Transparent where there is no vessel."""
    return encode_png(codes, CODE_COLOURS.tobytes())


def stored_codes(folder: Path, row: dict[str, str]) -> Bytes | None:
    """From the masks that a row names, if they lie in the folder."""
    for layer in ("artery_vein", "vessels"):
        path = (folder / row.get(layer, "")).resolve()
        if row.get(layer) and path.is_relative_to(folder.resolve()) and path.is_file():
            picture = read_picture(path)
            return to_codes(picture) if picture.ndim == 3 else (picture > 0) * np.uint8(UNKNOWN)
    return None
