"""An eye while overrides are laid over it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from retivas.arrays import Bytes, Mask
from retivas.eye import EDITED, Eye
from retivas.imaging.outlines import Outline
from retivas.measure.grading import UNGRADED, Grade
from retivas.overrides.swapped_map import with_swapped

if TYPE_CHECKING:
    from retivas.measure.retina import Retina
    from retivas.measure.vasculature import Segment


class Choice(Protocol):
    def mark(self, segments: Sequence[Segment], grades: list[Grade]) -> None:
        """Change the grades of the segments that lie where it was made."""


class Draft:
    """A hundred strokes need one copy of the map, and a choice about a traced vessel needs no new tracing."""

    def __init__(self, eye: Eye) -> None:
        assert eye.retina.traced is None, "all edits are laid over the automatic eye at once"
        self._eye, self._traced = eye, eye.retina
        self._codes: Bytes | None = None  # a copy of the map, once that has been changed since it was traced
        self.field, self.landmarks, self.supplied_disc = eye.field, eye.landmarks, eye.supplied_disc
        self.has_classes, self.has_own_vessels = eye.retina.codes is not None, eye.retina.has_own_vessels
        self.class_doubts = eye.retina.class_doubts
        self.origins, self.doubts = dict(eye.origins), list(eye.doubts)
        self.choices: list[Choice] = []

    @property
    def codes(self) -> Bytes:
        """The map that is traced, which may be changed in place. Swapped vessels have their first class in it."""
        if self._codes is None:
            self._codes = self._traced.any_codes.copy()
        return self._codes

    @codes.setter
    def codes(self, codes: Bytes) -> None:
        self._codes = codes

    def set_disc(self, disc: Outline | None, mask: Mask | None, origin: str) -> None:
        """The cup stays if it lies within the new disc."""
        cup = self.landmarks.cup
        self.landmarks = replace(
            self.landmarks.settled("disc"), disc=disc, cup=cup if disc and cup and disc.holds(cup) else None
        )
        self.supplied_disc, self.origins["disc"] = mask, origin

    def traced(self) -> Retina:
        """With the map and the landmarks as they now are, but without the choices."""
        if self._codes is not None:
            self._traced = replace(
                self._traced,
                vessel_mask=self._codes > 0,
                codes=self._codes if self.has_classes else None,
                class_doubts=self.class_doubts,
                has_own_vessels=self.has_own_vessels,
            )
            self._codes = None
        if self.landmarks is not self._traced.landmarks:
            self._traced = replace(self._traced, landmarks=self.landmarks)
        return self._traced

    def grades(self) -> list[Grade]:
        """One for each traced segment."""
        segments = self.traced().segments()
        grades = [UNGRADED] * len(segments)
        for choice in self.choices:
            choice.mark(segments, grades)
        return grades

    def eye(self) -> Eye:
        retina, origins = self.traced(), dict(self.origins)
        if self.choices and (codes := retina.codes) is not None:
            segments, grades = retina.segments(), self.grades()
            if swapped := [segment for segment, grade in zip(segments, grades, strict=True) if grade.is_swapped]:
                codes, origins["artery_vein"] = with_swapped(codes, segments, swapped), EDITED
            retina = replace(retina, codes=codes, known_optics=retina.optics, traced=retina, grades=grades)
        return replace(
            self._eye,
            vessels=retina.vessel_mask,
            retina=retina,
            origins=origins,
            doubts=tuple(self.doubts),
            supplied_disc=self.supplied_disc,
        )
