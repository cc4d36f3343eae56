"""What the landmark network sees, in training and in use: the whole field, or a close-up of the disc."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from retivas.arrays import Bytes, Floats, Mask

SIDE = 192  # of a view
CELL = 4  # view pixels for each output
CLOSE_SPAN = 1.9  # a close-up's side, in disc diameters
PLANES = 8
DISC, CUP, DISC_CENTRE, FOVEA, TEMPORAL_X, TEMPORAL_Y, FUNDUS, UPRIGHT = OUTPUTS = range(8)


@dataclass(frozen=True, eq=False)
class Pyramid:
    """A picture of up to four channels, from which views of any scale are cut without aliasing."""

    picture: Bytes

    @cached_property
    def _half(self) -> Pyramid:
        return Pyramid(cv2.resize(self.picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def view(self, warp: Floats, border: int = cv2.BORDER_CONSTANT) -> Bytes:
        """``warp`` is a 2 x 3 matrix from a view's pixels to the picture's."""
        if np.hypot(*warp[:, 0]) > 1.6 and min(self.picture.shape[:2]) > 1:
            return self._half.view((warp - [[0, 0, 0.5]]) / 2, border)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.picture, warp, (SIDE, SIDE), flags=flags, borderMode=border)


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo on a working frame. Its vessels look the same from any camera, and they point to the disc."""

    colour: Pyramid  # red, green, blue, field
    vessels: Pyramid
    middle: Floats
    diameter: float

    @classmethod
    def of(cls, pixels: Bytes, inside: Mask, vessel_score: Floats, diameter: float) -> Scene:
        colour = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_RGB2RGBA)
        cv2.insertChannel(inside.view(np.uint8) * np.uint8(255), colour, 3)
        middle = (np.array(inside.shape[::-1]) - 1) / 2
        return cls(Pyramid(colour), Pyramid(cv2.convertScaleAbs(vessel_score, alpha=255)), middle, diameter)


def make_warp(centre: ArrayLike, span: float, angle: float = 0.0, stretch: ArrayLike = (1, 1)) -> Floats:
    """For a view ``span`` pixels wide. A negative ``stretch`` mirrors it."""
    cos, sin = np.cos(angle), np.sin(angle)
    linear = span / SIDE * np.array([[cos, -sin], [sin, cos]]) * stretch
    return np.column_stack([linear, centre - linear @ np.full(2, (SIDE - 1) / 2)])


def upright_warp(centre: Floats, span: float) -> Floats:
    """In short binary fractions, with which every processor interpolates alike."""
    warp = make_warp(centre, span)
    step = 2.0 ** (math.frexp(warp[0, 0])[1] - 7)
    warp = make_warp(centre, SIDE * step * round(warp[0, 0] / step))
    return np.rint(warp / step) * step


def to_planes(pixels: Bytes, inside: Mask, vessels: Floats, is_close: bool) -> Floats:
    """Colour free of exposure, each channel's contrast at a common strength, the vessels, and the kind of view."""
    # In 64 bits, so that the 8-bit network gets the same numbers on every processor.
    weight = inside.astype(float)
    levels = np.ascontiguousarray(np.atleast_3d(pixels).transpose(2, 0, 1))
    light, area = (levels + 4.0) * weight, weight.sum() + 1
    brightness = light.sum() / (len(light) * area) + 1e-3
    per_coverage = weight / (_wide_blur(weight) + 1e-4)
    logarithms = np.log((np.arange(256) + 4) / brightness).astype(np.float32)
    planes = np.empty((PLANES, SIDE, SIDE), np.float32)
    for index, (level, channel) in enumerate(zip(levels, light, strict=True)):
        contrast = channel - _wide_blur(channel) * per_coverage
        spread = cv2.norm(contrast, cv2.NORM_L1) / area + 0.01 * brightness
        planes[index], planes[3 + index] = cv2.LUT(level, logarithms), contrast * (0.6 / spread)
    planes[len(light) : 3], planes[3 + len(light) : 6] = planes[0], planes[3]  # a grey photo fills all three
    planes[3:6].clip(-6, 6, out=planes[3:6])
    planes[6], planes[7] = 3 * vessels, 1 if is_close else -1
    return np.multiply(planes, inside.astype(np.float32), out=planes)


def _wide_blur(plane: Floats) -> Floats:
    coarse = cv2.resize(plane, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 4), (SIDE, SIDE))
