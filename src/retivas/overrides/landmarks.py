"""Edits of the disc, the cup and the fovea."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from retivas.anatomy.landmarks.places import Landmarks
from retivas.eye import EDITED, SUPPLIED
from retivas.imaging.outlines import Outline
from retivas.overrides.draft import Draft
from retivas.overrides.places import Coordinate


@dataclass(frozen=True)
class Disc:
    """Moves and scales the disc's outline, or draws a circle where there is none."""

    action: Literal["disc"]
    x: Coordinate
    y: Coordinate
    diameter: Annotated[float, Interval(ge=8, le=10_000)]

    def apply(self, draft: Draft) -> None:
        draft.set_disc(_placed(draft.landmarks.disc, self), None, EDITED)


@dataclass(frozen=True)
class Cup:
    """The same for the cup, which is dropped unless it lies within the disc. A diameter of 0 removes it."""

    action: Literal["cup"]
    x: Coordinate
    y: Coordinate
    diameter: Annotated[float, Interval(ge=0, le=10_000)]

    def apply(self, draft: Draft) -> None:
        draft.landmarks = replace(draft.landmarks.settled("cup"), cup=self.outline_in(draft.landmarks))
        draft.origins["cup"] = EDITED

    def outline_in(self, landmarks: Landmarks) -> Outline | None:
        if self.diameter < 1 or not landmarks.disc:
            return None
        cup = _placed(landmarks.cup, self)
        return cup if landmarks.disc.holds(cup) else None


@dataclass(frozen=True)
class Fovea:
    action: Literal["fovea"]
    x: Coordinate
    y: Coordinate

    def apply(self, draft: Draft, origin: str = EDITED) -> None:
        draft.landmarks = replace(draft.landmarks.settled("fovea"), fovea=np.array([self.x, self.y], float))
        draft.origins["fovea"] = origin


class SuppliedFovea(Fovea):
    def apply(self, draft: Draft, origin: str = SUPPLIED) -> None:
        super().apply(draft, origin)


def _placed(outline: Outline | None, edit: Disc | Cup) -> Outline:
    centre = np.array([edit.x, edit.y], float)
    old = outline or Outline.circle(centre, edit.diameter)
    return Outline(centre + (old.points - old.centre) * edit.diameter / old.diameter)
