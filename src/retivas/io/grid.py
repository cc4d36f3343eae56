"""A picture's grid of pixels: its limit, its orientation and the shape of a pixel."""

from dataclasses import dataclass

import cv2
from numpy.typing import NDArray

from retivas.errors import PhotoError

MAX_PIXELS = 100_000_000
TOO_LARGE = f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
_NEARLY_SQUARE = 1.01
_MOST_OBLONG = 4  # no camera goes beyond, so such a figure is a placeholder


@dataclass(frozen=True)
class Header:
    """What a file says of its picture. The pixel size is that of the square pixels."""

    pixel_size_um: float | None = None
    eye: str | None = None
    doubts: tuple[str, ...] = ()
    pixel_aspect: float = 1.0  # the height of a stored pixel over its width, in the upright picture


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"{TOO_LARGE} ({width} x {height})")


def upright(pixels: NDArray, orientation: int) -> NDArray:
    """Turned and mirrored as an EXIF orientation says."""
    pixels = pixels.swapaxes(0, 1) if swaps_axes(orientation) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def swaps_axes(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def is_pixel_shape(height: float, width: float) -> bool:
    """Whether a camera's pixel could have these sides, in any unit."""
    return height > 0 and width > 0 and 1 / _MOST_OBLONG <= height / width <= _MOST_OBLONG


def pixel_aspect(height: float, width: float) -> float:
    """Exactly 1 for a pixel that is nearly square, or whose sides cannot be believed."""
    is_oblong = is_pixel_shape(height, width) and max(height, width) > _NEARLY_SQUARE * min(height, width)
    return height / width if is_oblong else 1.0


def tiff_header(across: float, down: float, orientation: int) -> Header:
    """From the pixels per unit of length. That unit is a printer's or a screen's, so it gives no pixel size."""
    return Header(pixel_aspect=pixel_aspect(down, across) if swaps_axes(orientation) else pixel_aspect(across, down))


def square_shape(stored: tuple[int, ...], aspect: float) -> tuple[int, int]:
    """The coarser direction is stretched, so that no detail is lost."""
    return round(stored[0] * max(1, aspect)), round(stored[1] * max(1, 1 / aspect))


def with_square_pixels(pixels: NDArray, aspect: float) -> NDArray:
    if aspect == 1:
        return pixels
    height, width = square_shape(pixels.shape, aspect)
    check_size(width, height)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)
