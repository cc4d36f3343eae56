"""Where an eye's landmarks lie, or why they are not given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from retivas.arrays import Floats
from retivas.imaging.outlines import Outline

_SURE_DIRECTION = 0.35  # the least sideways part of the direction from disc to fovea


@dataclass(frozen=True, eq=False)
class Landmarks:
    """What is not in the picture is None. So is what cannot be trusted, which has its reason in ``doubts``."""

    disc: Outline | None = None
    cup: Outline | None = None
    fovea: Floats | None = None
    temporal: Floats | None = None  # the network's direction from the disc to the fovea; shorter than 1 in doubt
    is_fundus: bool = True
    doubts: Mapping[str, str] = field(default_factory=dict)  # by "disc", "cup", "fovea" or "side"

    @property
    def side(self) -> str | None:
        """A disc to the right of the fovea is a right eye's."""
        direction = self.temporal if self.disc or self.fovea is not None else None  # alone, it errs on nasal views
        if self.disc and self.fovea is not None:
            direction = (self.fovea - self.disc.centre) / (np.hypot(*(self.fovea - self.disc.centre)) + 1e-9)
        if direction is None or abs(direction[0]) < _SURE_DIRECTION or "side" in self.doubts:
            return None
        return "right" if direction[0] < 0 else "left"

    def settled(self, name: str) -> Landmarks:
        """Without the doubt of a landmark that a person has given."""
        return replace(self, doubts={each: doubt for each, doubt in self.doubts.items() if each != name})

    def moved(self, move: Callable[[Floats], Floats]) -> Landmarks:
        """On a grid that is scaled and shifted, but not turned."""
        disc, cup = (each and Outline(move(each.points)) for each in (self.disc, self.cup))
        return replace(self, disc=disc, cup=cup, fovea=None if self.fovea is None else move(self.fovea))
