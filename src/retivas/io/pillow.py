"""Open and decode the formats that Pillow reads rightly."""

import io
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_PLAIN_MODES = {"L", "RGB", "RGBA", "I", "I;16", "I;16B", "I;16L", "F"}

# Pillow warns from 89 megapixels on; MAX_PIXELS is the limit that holds here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


def open_with_pillow(stream: io.BufferedIOBase) -> Image.Image:
    """Only the header is read."""
    return Image.open(stream, formats=FORMATS)  # type: ignore[arg-type]


def decode_with_pillow(image: Image.Image) -> NDArray:
    ImageOps.exif_transpose(image, in_place=True)
    return from_pillow(image)


def from_pillow(image: Image.Image) -> NDArray:
    """A Pillow image's pixels, with any palette or other colour model resolved."""
    if image.mode not in _PLAIN_MODES:
        image = image.convert("L" if image.mode == "1" else "RGBA" if image.mode.endswith("A") else "RGB")
    return np.asarray(image)
