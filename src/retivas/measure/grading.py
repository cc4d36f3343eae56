"""What a grader has said of traced segments. The tracing and the measured widths stay as they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment, Vessel

OTHER_CLASS = {"artery": "vein", "vein": "artery"}


@dataclass(frozen=True)
class Grade:
    """All but the first are for CRAE and CRVE alone, and hold for the segment's whole vessel."""

    is_swapped: bool = False  # it has the other class than it was traced with
    counts: bool | None = None  # ticked in or out
    gives_way: bool = False  # to its daughters
    edges: tuple[complex, complex] | None = None  # of a width that was set

    @classmethod
    def joined(cls, grades: Sequence[Grade]) -> Grade:
        if not (grades := [each for each in grades if each is not UNGRADED]):
            return UNGRADED
        return cls(
            any(each.is_swapped for each in grades),
            next((each.counts for each in grades if each.counts is not None), None),
            any(each.gives_way for each in grades),
            next((each.edges for each in grades if each.edges), None),
        )


UNGRADED = Grade()


def graded(vessels: Sequence[Vessel], grades: Sequence[Grade]) -> list[Vessel]:
    """Copies, with a grade for each segment in order. A vessel ends where its class changes."""
    segments = [segment for vessel in vessels for segment in vessel.segments]
    copies = {
        segment: replace(segment, grade=grade, kind=OTHER_CLASS[segment.kind] if grade.is_swapped else segment.kind)
        for segment, grade in zip(segments, grades, strict=True)
    }
    for copy in copies.values():
        copy.parent, copy.daughters = copy.parent and copies[copy.parent], [copies[each] for each in copy.daughters]
    whole = (replace(vessel, segments=[copies[segment] for segment in vessel.segments]) for vessel in vessels)
    return [part for vessel in whole for part in parts_of(vessel, lambda before, after: before.kind != after.kind)]


def parts_of(vessel: Vessel, is_cut: Callable[[Segment, Segment], bool]) -> list[Vessel]:
    segments = vessel.segments
    if not (cuts := [index for index, pair in enumerate(pairwise(segments), 1) if is_cut(*pair)]):
        return [vessel]
    parts = [segments[start:stop] for start, stop in pairwise([0, *cuts, len(segments)])]
    # A segment's first point is the last of the one before it.
    lines = [np.concatenate([part[0].points, *(each.points[1:] for each in part[1:])]) for part in parts]
    return [replace(vessel, segments=part, points=line) for part, line in zip(parts, lines, strict=True)]
