"""Shrink, tint and encode pictures, in colours that colour-blind readers can tell apart."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Mask
from retivas.errors import PhotoError
from retivas.imaging.field import find_field

CODE_COLOURS = np.zeros((256, 1, 3), np.uint8)  # artery, vein, crossing, unknown
CODE_COLOURS[1:5, 0] = (255, 122, 41), (64, 169, 255), (255, 255, 255), (120, 235, 205)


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
    """The green channel, brightened. Orange would not show on the retina's own colour."""
    green = cv2.extractChannel(shrunk(pixels, side), 1)
    return cv2.cvtColor(
        cv2.convertScaleAbs(green, alpha=150 / (np.percentile(green[::4, ::4], 95) + 5)), cv2.COLOR_GRAY2RGB
    )


def tinted(pixels: Bytes, codes: Bytes, side: int, inside: Mask | None = None) -> Bytes:
    grey, colours = in_grey(blanked(pixels, inside), side), shrunk(cv2.applyColorMap(codes, CODE_COLOURS), side)
    cover = shrunk(cv2.threshold(codes, 0, 255, cv2.THRESH_BINARY)[1], side)
    return cv2.addWeighted(cv2.multiply(grey, 255 - cover, scale=1 / 255), 1, colours, 0.9, 0)


def encode(picture: Bytes, ending: str = ".jpg") -> bytes:
    full_colour = [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(ending, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), full_colour * (ending == ".jpg"))[1].tobytes()
