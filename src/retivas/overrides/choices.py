"""A grader's choices about traced vessels. They leave the tracing alone, so no other vessel is changed by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from annotated_types import Len

from retivas.measure.grading import Grade
from retivas.overrides.draft import Draft
from retivas.overrides.places import Coordinate, Place, Stroke, segment_at, segments_along
from retivas.overrides.swapped_map import BITS

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment


class _Choice:
    def apply(self, draft: Draft) -> None:
        draft.choices.append(self)

    def mark(self, segments: Sequence[Segment], grades: list[Grade]) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Swap(_Choice):
    """The arteries and veins that run along the strokes are of this class."""

    action: Literal["swap"]
    label: Literal["artery", "vein"]
    strokes: Annotated[list[Stroke], Len(1, 10_000)]

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> Swap:
        """Gives segments of one class the other."""
        return cls("swap", "vein" if segments[0].kind == "artery" else "artery", list(map(Stroke.along, segments)))

    def mark(self, segments: Sequence[Segment], grades: list[Grade]) -> None:
        for index in segments_along(segments, self.strokes):
            if (kind := segments[index].kind) in BITS:
                grades[index] = replace(grades[index], is_swapped=kind != self.label)


class AtPlace(_Choice):
    """Of the vessel whose centreline runs through ``x`` and ``y``. Where there is none, it does nothing."""

    x: float
    y: float

    def segment_in(self, segments: Sequence[Segment]) -> int | None:
        return segment_at(segments, complex(self.x, self.y))

    def mark(self, segments: Sequence[Segment], grades: list[Grade]) -> None:
        if (index := self.segment_in(segments)) is not None:
            grades[index] = replace(grades[index], **self._changes())

    def _changes(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class Tick(AtPlace):
    """The vessel counts in full towards CRAE or CRVE, or not at all."""

    action: Literal["tick"]
    x: Coordinate
    y: Coordinate
    counts: bool

    def _changes(self) -> dict[str, Any]:
        return {"counts": self.counts}


@dataclass(frozen=True)
class Daughters(AtPlace):
    """The daughters at the end of this segment count in place of their trunk."""

    action: Literal["daughters"]
    x: Coordinate
    y: Coordinate

    def _changes(self) -> dict[str, Any]:
        return {"gives_way": True}


@dataclass(frozen=True)
class Width(AtPlace):
    """The vessel counts with the distance between the two edges as its width."""

    action: Literal["width"]
    x: Coordinate
    y: Coordinate
    edges: tuple[Place, Place]

    def __post_init__(self) -> None:
        if abs(complex(*self.edges[0]) - complex(*self.edges[1])) < 0.5:
            raise ValueError("a width is at least half a pixel")

    def _changes(self) -> dict[str, Any]:
        return {"edges": (complex(*self.edges[0]), complex(*self.edges[1]))}
