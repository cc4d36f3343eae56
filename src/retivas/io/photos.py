"""A fundus photo in the one form that every method takes."""

from dataclasses import dataclass
from os import PathLike

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from retivas.arrays import Bytes
from retivas.errors import PhotoError
from retivas.io.grid import MAX_PIXELS, Header, with_square_pixels
from retivas.io.pictures import read_with_header
from retivas.io.pillow import from_pillow

MIN_SIDE = 64


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo as retivas reads it: upright, with square 8-bit pixels.

    Args:
        source: a path, a Pillow image, or an array of shape (height, width), (height, width, 3) in RGB order or
            (height, width, 4). It may hold integers of any depth, or floats.

    Attributes:
        pixels: uint8, (height, width, 3) in RGB order, or (height, width) for a grey photo.
        header: what the file says of the pixels' size and shape, and of the eye's side.
        was_exchanged: whether red and blue came in OpenCV's order. ``pixels`` are mended.

    Raises:
        PhotoError: if the picture cannot be read, or has under 64 pixels a side or over 100 megapixels.
    """

    pixels: Bytes
    header: Header
    was_exchanged: bool

    def __init__(self, source: PhotoSource) -> None:
        if isinstance(source, Photo):
            pixels, header = source.pixels, source.header
        elif isinstance(source, str | PathLike):
            stored, header = read_with_header(source)
            pixels = to_photo_pixels(stored, header)
        else:
            array = from_pillow(source) if isinstance(source, Image.Image) else np.asarray(source)
            pixels, header = _standardise(array), Header()
        if is_exchanged := _has_blue_for_red(pixels):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        object.__setattr__(self, "was_exchanged", is_exchanged or (isinstance(source, Photo) and source.was_exchanged))
        object.__setattr__(self, "pixels", pixels)
        object.__setattr__(self, "header", header)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def green(self) -> Bytes:
        """uint8, (height, width): the channel in which vessels show best."""
        return self.pixels if self.pixels.ndim == 2 else cv2.extractChannel(self.pixels, 1)

    @property
    def brightness(self) -> Bytes:
        """uint8, (height, width): the luma. Widths are taken from it, as JPEG keeps green only in part."""
        return self.pixels if self.pixels.ndim == 2 else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)


type PhotoSource = Photo | str | PathLike[str] | NDArray | Image.Image


def to_photo_pixels(stored: NDArray, header: Header) -> Bytes:
    return with_square_pixels(_standardise(stored), header.pixel_aspect)


def _has_blue_for_red(pixels: Bytes) -> bool:
    """No retina is much bluer than it is red."""
    if pixels.ndim == 2:
        return False
    height, width = pixels.shape[:2]
    middle = pixels[height // 4 : -height // 4 : height // 64, width // 4 : -width // 4 : width // 64]
    red, green, blue = np.median(middle.reshape(-1, 3), axis=0)
    return bool(blue > 1.25 * red + 3 and blue > 1.05 * green)


def _standardise(pixels: NDArray) -> Bytes:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels not in (1, 3, 4) or pixels.dtype.kind not in "uif":
        raise PhotoError(
            "a photo is an array of numbers, (height, width) or (height, width, 3 or 4); "
            f"this is {pixels.dtype} of shape {pixels.shape}"
        )
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_SIDE or height * width > MAX_PIXELS:
        raise PhotoError(
            f"the picture is {width} x {height} pixels; the limits are {MIN_SIDE} a side and "
            f"{MAX_PIXELS // 10**6} megapixels"
        )
    if channels == 1:
        return _to_bytes(pixels.reshape(height, width))
    colour = _to_bytes(pixels[..., :3])
    if channels == 4 and pixels[..., 3].any():  # a fourth channel of zeros is padding, not transparency
        colour = colour * (pixels[..., 3:] > 0)
    return colour


def _to_bytes(pixels: NDArray) -> Bytes:
    """Scale to 0-255 from the smallest usual full scale that fits, so 12 bits in 16 keep their contrast."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all() or low < -0.25 * high:
        raise PhotoError("the picture holds negative, infinite or NaN values")
    high = float(np.percentile(pixels[::3, ::3], 99.95))  # a hot pixel must not set the scale
    if pixels.dtype.kind == "f" and high < 2:  # filters overshoot 0-1 a little
        full_scale = 1.0
    else:
        full_scale = next((2**bits - 1.0 for bits in (8, 10, 12, 14, 16) if high < 2**bits), high)
    scaled = np.multiply(pixels, 255 / full_scale, dtype=np.float32, order="C")
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
