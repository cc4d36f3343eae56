"""What the methods without a network share: the working frame, and the check that there is something to find."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats
from retivas.imaging.contrast import blur, sample
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.imaging.morphology import erode
from retivas.io.photos import Photo
from retivas.methods.protocol import VesselMap
from retivas.parameters import Parameters, between

_CHECKED_DIAMETER = 300
_FINENESS_RANGE = (0.92, 1.06)  # over which the frame goes from the usual to the finest


@dataclass(frozen=True)
class Framing(Parameters):
    """What every method without a network is told. Lengths are in pixels of the working frame."""

    diameter: int = between(600, 0, 8000, "The field is scaled to this many pixels; 0 keeps the photo's own.")
    finest_diameter: int = between(
        0, 0, 8000, "A large photo with narrow vessels gets a finer frame, up to this diameter; 0 turns that off."
    )
    min_blob: int = between(30, 0, 100_000, "Regions of fewer working pixels than this are removed.")
    least_contrast: float = between(
        0.1, 0, 255, "A field whose darkest lines stand fewer grey levels above its noise has no vessels."
    )

    def frame(self, field: Field, photo: Photo) -> Frame:
        """The working frame, with a margin for the filters."""
        diameter: float = self.diameter
        if 0 < diameter < min(self.finest_diameter, field.diameter):
            wanted = np.interp(vessel_fineness(photo, field), _FINENESS_RANGE, [diameter, self.finest_diameter])
            diameter = min(float(wanted), field.diameter)
        return Frame(field, photo.shape, diameter or None, margin=16, multiple=32)

    def refinement(self, frame: Frame) -> float:
        """The octaves by which narrow vessels have made this frame finer than the usual one."""
        return math.log2(frame.diameter / self.diameter) if self.diameter else 0.0

    def is_blank(self, green: Bytes, frame: Frame) -> bool:
        """Whether a frame shows no vessels. Each method scales its filters to the photo, and would find some anyway."""
        return line_contrast(green, frame) < self.least_contrast


def nothing_found(frame: Frame, green: Bytes) -> VesselMap:
    """The answer for a blank field."""
    return VesselMap(frame, np.zeros(frame.shape, np.float32), {"green": green})


def vessel_fineness(photo: Photo, field: Field) -> float:
    """How narrow the main vessels are against the field: their contrast in a fine band over that in a coarse one.

    It is about 0.8 for a 30-degree photo of a child, and 1.1 for a sharp and wide one of an adult.
    """
    frame = Frame(field, photo.shape, 600)
    core = erode(frame.inside.view(np.uint8), 30).view(bool)
    brightness = np.log(frame.to_working(photo.green) + np.float32(4))
    sharp, fine, middle, coarse = (sample(blur(brightness, sigma), core) for sigma in (1, 1.8, 3.2, 6))
    on_vessels = coarse - sharp >= np.percentile(coarse - sharp, 93)
    return float((middle - fine)[on_vessels].mean() / max((coarse - middle)[on_vessels].mean(), 1e-6))


def line_contrast(green: Bytes, frame: Frame) -> float:
    """The grey levels by which the darkest fine detail, away from the rim, exceeds what noise would give.

    It is about 0 for noise, smooth shading and a soft rim. A field too small to judge gives infinity.
    """
    zoom = _CHECKED_DIAMETER / frame.diameter
    size = max(1, round(frame.shape[1] * zoom)), max(1, round(frame.shape[0] * zoom))
    small = cv2.resize(green, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    core = erode(cv2.resize(frame.inside.view(np.uint8), size, interpolation=cv2.INTER_NEAREST), 20).view(bool)
    if np.count_nonzero(core) < 1000:
        return np.inf
    detail: Floats = (blur(small, 2.5) - blur(small, 1))[core][::3]
    lower_quartile, upper_quartile, darkest = np.percentile(detail, [25, 75, 99.5])
    # In Gaussian noise, that percentile lies 1.4 interquartile ranges above the upper quartile; shading adds a little.
    return float(darkest - upper_quartile - 1.8 * (upper_quartile - lower_quartile))
