"""The landmarks in a photo's own pixels."""

from dataclasses import dataclass

import numpy as np

from retivas.anatomy.landmarks import find_landmarks
from retivas.anatomy.landmarks.views import Scene
from retivas.arrays import Bytes, Floats
from retivas.imaging.frame import Frame
from retivas.imaging.outlines import Outline
from retivas.io.models import Model

_SURE_DIRECTION = 0.35  # the least sideways part of the direction from disc to fovea


@dataclass(frozen=True, eq=False)
class Layout:
    """What is not in the picture is None."""

    disc: Outline | None = None
    cup: Outline | None = None
    fovea: Floats | None = None
    temporal: Floats | None = None  # the network's direction from the disc to the fovea
    is_fundus: bool = True

    @property
    def side(self) -> str | None:
        """A disc to the right of the fovea is a right eye's."""
        direction = self.temporal if self.disc or self.fovea is not None else None  # alone, it errs on nasal views
        if self.disc and self.fovea is not None:
            direction = (self.fovea - self.disc.centre) / (np.hypot(*(self.fovea - self.disc.centre)) + 1e-9)
        if direction is None or abs(direction[0]) < _SURE_DIRECTION:
            return None
        return "right" if direction[0] < 0 else "left"


def locate(model: Model, frame: Frame, pixels: Bytes, vessel_score: Floats) -> Layout:
    """From a photo and its vessels on a frame. A picture that is no fundus has no landmarks."""
    found = find_landmarks(model, Scene.of(pixels, frame.inside, vessel_score, frame.diameter))
    if found.fundus_chance < 0.5:
        return Layout(is_fundus=False)
    disc, cup = (each and Outline(frame.points_to_photo(each.points)) for each in (found.disc, found.cup))
    return Layout(disc, cup, None if found.fovea is None else frame.points_to_photo(found.fovea), found.temporal)
