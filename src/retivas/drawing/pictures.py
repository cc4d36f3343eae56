"""Shrink, outline and encode pictures, in colours that colour-blind readers can tell apart."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError
from retivas.imaging.field import find_field
from retivas.io.masks import ARTERY_BIT, UNKNOWN, VEIN_BIT

Colour = tuple[int, int, int]
# Red or orange would not show on a retina. The viewer's colours.js has the same.
YELLOW, BLUE, WHITE, GREEN = (255, 221, 51), (51, 181, 255), (255, 255, 255), (110, 240, 190)
CODE_COLOURS = np.zeros((256, 1, 3), np.uint8)
CODE_COLOURS[1:5, 0] = YELLOW, BLUE, WHITE, GREEN  # artery, vein, crossing, unknown
_OUTLINE_STRENGTH = 0.75


def blanked(pixels: Bytes, inside: Mask | None = None) -> Bytes:
    """Black outside the field, where cameras print the patient's name. The field is found if it is not given."""
    if inside is None:
        try:
            inside = find_field(pixels).mask((pixels.shape[0], pixels.shape[1]))
        except PhotoError:  # nothing is lit but specks, which may be letters
            return np.zeros_like(pixels)
    return cv2.copyTo(pixels, inside.view(np.uint8), np.zeros(pixels.shape, np.uint8))


def shrunk(picture: Bytes, side: int) -> Bytes:
    """In RGB, and at most ``side`` pixels wide and high."""
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
    while max(picture.shape) >= 2 * side and min(picture.shape[:2]) > 1:  # halving is many times faster
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    zoom = min(1, side / max(picture.shape))
    return cv2.resize(
        picture, [max(1, round(zoom * each)) for each in picture.shape[1::-1]], interpolation=cv2.INTER_AREA
    )


def in_grey(pixels: Bytes, side: int) -> Bytes:
    """The green channel, brightened."""
    green = cv2.extractChannel(shrunk(pixels, side), 1)
    return cv2.cvtColor(
        cv2.convertScaleAbs(green, alpha=150 / (np.percentile(green[::4, ::4], 95) + 5)), cv2.COLOR_GRAY2RGB
    )


def outlined(pixels: Bytes, codes: Bytes, side: int, inside: Mask | None = None) -> Bytes:
    """A line in each class's colour runs just outside its vessels, whose own colour is what classes are judged by."""
    picture = shrunk(blanked(pixels, inside), side).copy()
    size = picture.shape[1::-1]
    covers = {bit: _cover(codes & bit, size) for bit in (UNKNOWN, VEIN_BIT, ARTERY_BIT)}
    bare = 1 - _cover(codes, size)
    around = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for bit, cover in covers.items():
        strength = _OUTLINE_STRENGTH * cv2.dilate(cover, around) * bare
        lit = strength > 0
        picture[lit] = picture[lit] + strength[lit, None] * (CODE_COLOURS[bit, 0].astype(np.float32) - picture[lit])
    return picture


def _cover(codes: Bytes, size: tuple[int, ...]) -> Floats:
    """0 to 1. Half a pixel counts in full, so that thin vessels outlast the shrinking."""
    mask = cv2.resize(cv2.threshold(codes, 0, 255, cv2.THRESH_BINARY)[1], size, interpolation=cv2.INTER_AREA)
    return (mask * np.float32(2 / 255)).clip(0, 1)


def encode(picture: Bytes, ending: str = ".jpg") -> bytes:
    full_colour = [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(ending, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), full_colour * (ending == ".jpg"))[1].tobytes()
