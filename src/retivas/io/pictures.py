"""Decode a picture file into an upright array, at the depth at which it was stored."""

import gzip
import io
import re
import warnings
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from retivas.errors import PhotoError

MAX_PIXELS = 100_000_000
_TOO_LARGE = f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
_SUFFIX = re.compile(r"\.(jpe?g|jpe|jfif|png|tiff?|bmp|gif|p[pgbn]m|webp|jp2|j2k)(\.gz)?$", re.IGNORECASE)
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_BITS_PER_SAMPLE = 258
_PLAIN_MODES = {"L", "RGB", "RGBA", "I", "I;16", "I;16B", "I;16L", "F"}

# Pillow warns from 89 megapixels on; MAX_PIXELS is the limit that holds here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


def is_picture_name(name: str) -> bool:
    """Whether a file name has a picture's extension and is not hidden."""
    return not name.startswith(".") and _SUFFIX.search(name) is not None


def picture_stem(name: str) -> str:
    """A file name without its picture extension: ``im0001.ah.ppm.gz`` gives ``im0001.ah``."""
    return _SUFFIX.sub("", name)


def read_picture(path: str | PathLike[str]) -> NDArray:
    """Return (height, width), or (height, width, 3 or 4) as RGB(A), turned as its EXIF orientation says.

    The content decides the format, not the extension; a name that ends in ``.gz`` is unpacked first.
    """
    path = Path(path)
    try:
        if path.stat().st_size == 0:
            raise PhotoError("the file is empty")
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return _decode(stream)
    except PhotoError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            f"not a picture in a known format ({', '.join(_FORMATS)}), or its header is damaged"
        ) from error
    except Exception as error:  # decoders raise many types on damaged bytes
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"cannot read the file: {error.strerror}") from error
        raise PhotoError(f"the file is damaged or cut off: {error}") from error


def _decode(stream: io.BufferedIOBase) -> NDArray:
    image: Image.Image = Image.open(stream, formats=_FORMATS)  # type: ignore[arg-type]
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(f"{_TOO_LARGE} ({image.width} x {image.height})")
    if image.mode in ("RGB", "RGBA"):
        # Pillow would cut deep colour to 8 bits, leaving 16 levels of a 12-bit photo, and is slow to hand over a JPEG.
        if image.format == "TIFF" and np.max(image.getexif().get(_BITS_PER_SAMPLE, 8)) > 8:
            return _decode_deep_tiff(stream)
        if image.format in ("JPEG", "MPO", "JPEG2000", "PPM") or _is_deep_png(image):
            stream.seek(0)
            pixels = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
            if pixels is None:
                raise OSError("its pixels cannot be decoded")
            return pixels
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode not in _PLAIN_MODES:
        image = image.convert("L" if image.mode == "1" else "RGBA" if image.mode.endswith("A") else "RGB")
    return np.asarray(image)


def _is_deep_png(image: Image.Image) -> bool:
    return isinstance(image, PngImageFile) and ";16" in str(image.tile[0].args)


def _decode_deep_tiff(stream: io.BufferedIOBase) -> NDArray:
    import tifffile  # OpenCV garbles 16-bit planar files

    stream.seek(0)
    page = tifffile.TiffFile(io.BytesIO(stream.read())).pages.first
    pixels = np.moveaxis(page.asarray(), page.axes.index("S"), -1)
    orientation = int(page.tags.valueof("Orientation", 1))
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
