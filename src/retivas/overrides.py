"""What a person puts in place of the automatic result: their own masks, and the viewer's edits.

Each override says what lies where in the photo, and `apply_overrides` lays them over an eye in order. The edits are
stored as JSON, whose fields and limits are those declared here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import cv2
import numpy as np
from annotated_types import Interval, Len

from retivas.arrays import Bytes, Mask
from retivas.eye import EDITED, SUPPLIED, Eye
from retivas.flags import Doubt, Flag
from retivas.imaging.outlines import Outline
from retivas.io.masks import ARTERY_BIT, UNKNOWN, VEIN_BIT

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment

Coordinate: TypeAlias = Annotated[float, Interval(ge=-100_000, le=100_000)]
_CODES = {"artery": ARTERY_BIT, "vein": VEIN_BIT, "vessel": UNKNOWN, "background": 0}


class _Draft:
    """The parts of an eye that overrides change, so that a hundred strokes need one copy of the map."""

    def __init__(self, eye: Eye) -> None:
        self.field, self.landmarks, self.supplied_disc = eye.field, eye.landmarks, eye.supplied_disc
        self.codes, self.has_classes = eye.retina.any_codes.copy(), eye.retina.codes is not None
        self.class_doubts, self.has_own_vessels = eye.retina.class_doubts, eye.retina.has_own_vessels
        self.origins, self.doubts = dict(eye.origins), list(eye.doubts)

    def set_disc(self, disc: Outline | None, mask: Mask | None, origin: str) -> None:
        """The cup stays if it lies within the new disc."""
        cup = self.landmarks.cup
        self.landmarks = replace(
            self.landmarks.settled("disc"), disc=disc, cup=cup if disc and cup and disc.holds(cup) else None
        )
        self.supplied_disc, self.origins["disc"] = mask, origin


@dataclass(frozen=True, eq=False)
class VesselMask:
    """A whole map in the codes of `retivas.io.masks`. Without classes, it leaves them to the network."""

    codes: Bytes
    has_classes: bool

    def apply(self, draft: _Draft) -> None:
        draft.codes, draft.has_classes = self.codes * draft.field, self.has_classes
        draft.class_doubts, draft.has_own_vessels = None, True
        draft.origins |= dict.fromkeys(["vessels", "artery_vein"] if self.has_classes else ["vessels"], SUPPLIED)
        total = np.count_nonzero(self.codes)
        if outside := total - np.count_nonzero(draft.codes):
            share = f"{100 * outside / total:.2g} %"
            draft.doubts.append(
                Doubt(Flag.MASK_CLIPPED, f"{share} of your mask lay outside the field, and was cut off")
            )


@dataclass(frozen=True, eq=False)
class DiscMask:
    """An empty mask says that there is no disc."""

    mask: Mask

    def apply(self, draft: _Draft) -> None:
        draft.set_disc(Outline.largest_in(self.mask), self.mask, SUPPLIED)


@dataclass(frozen=True)
class Stroke:
    width: Annotated[float, Interval(ge=1, le=2000)]
    points: Annotated[list[tuple[Coordinate, Coordinate]], Len(1, 20_000)]


@dataclass(frozen=True)
class Brush:
    """``paint`` gives the label to all that the strokes cover, and ``relabel`` only to vessels of the other class."""

    action: Literal["paint", "relabel"]
    label: Literal["artery", "vein", "vessel", "background"]
    strokes: Annotated[list[Stroke], Len(1, 10_000)]

    def apply(self, draft: _Draft) -> None:
        draft.has_classes |= self.label in ("artery", "vein")
        draft.origins |= {"vessels": EDITED, "artery_vein": EDITED}
        corners = np.vstack([np.add(each.points, sign * each.width) for each in self.strokes for sign in (-1, 1)])
        left, top = corners.min(axis=0).astype(int).clip(0, draft.codes.shape[::-1])
        right, bottom = (corners.max(axis=0) + 1).astype(int).clip(0, draft.codes.shape[::-1])
        window, code = draft.codes[top:bottom, left:right], _CODES[self.label]
        if not window.size:
            return
        covered = np.zeros_like(window)
        for stroke in self.strokes:
            points = np.array([*stroke.points, stroke.points[-1]]) - [left, top]  # so that one point makes a dot
            sixteenths = np.rint(16 * points).astype(np.int32)
            cv2.polylines(covered, [sixteenths], False, (1,), max(1, round(stroke.width)), shift=4)
        if draft.class_doubts:
            draft.class_doubts = draft.class_doubts.settled(covered.view(bool), complex(left, top))
        if self.action == "relabel":
            other_class = (ARTERY_BIT | VEIN_BIT) ^ code
            covered &= (window == other_class).view(np.uint8)
        window[covered.view(bool)] = code


@dataclass(frozen=True)
class Disc:
    """Moves and scales the disc's outline, or draws a circle where there is none."""

    action: Literal["disc"]
    x: Coordinate
    y: Coordinate
    diameter: Annotated[float, Interval(ge=8, le=10_000)]

    def apply(self, draft: _Draft) -> None:
        centre = np.array([self.x, self.y], float)
        old = draft.landmarks.disc or Outline.circle(centre, self.diameter)
        draft.set_disc(Outline(centre + (old.points - old.centre) * self.diameter / old.diameter), None, EDITED)


@dataclass(frozen=True)
class Fovea:
    action: Literal["fovea"]
    x: Coordinate
    y: Coordinate

    def apply(self, draft: _Draft, origin: str = EDITED) -> None:
        draft.landmarks = replace(draft.landmarks.settled("fovea"), fovea=np.array([self.x, self.y], float))
        draft.origins["fovea"] = origin


class SuppliedFovea(Fovea):
    def apply(self, draft: _Draft, origin: str = SUPPLIED) -> None:
        super().apply(draft, origin)


Edit: TypeAlias = Brush | Disc | Fovea
Override: TypeAlias = VesselMask | DiscMask | Edit


def apply_overrides(eye: Eye, overrides: Sequence[Override]) -> Eye:
    if not overrides:
        return eye
    draft = _Draft(eye)
    for override in overrides:
        override.apply(draft)
    vessels, codes = draft.codes > 0, draft.codes if draft.has_classes else None
    retina = replace(
        eye.retina,
        vessel_mask=vessels,
        codes=codes,
        landmarks=draft.landmarks,
        class_doubts=draft.class_doubts,
        has_own_vessels=draft.has_own_vessels,
    )
    return replace(
        eye,
        vessels=vessels,
        retina=retina,
        origins=draft.origins,
        doubts=tuple(draft.doubts),
        supplied_disc=draft.supplied_disc,
    )


def swap_of(segments: Sequence["Segment"]) -> Brush:
    """The edit that gives segments of one class the other."""
    strokes = []
    for segment in segments:
        junction = [segment.parent.end] if segment.parent and segment.parent in segments else []
        points = np.concatenate([junction, segment.points[::4], segment.points[-1:]]).round(1)
        strokes.append(Stroke(round(1.5 * segment.mask_width + 4, 1), [(z.real, z.imag) for z in points.tolist()]))
    return Brush("relabel", "vein" if segments[0].kind == "artery" else "artery", strokes)
