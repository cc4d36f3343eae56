"""How an edit says where it lies, and which traced segments lie there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Interval, Len

from retivas.arrays import Points
from retivas.imaging.strokes import nearest_on_line

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment

type Coordinate = Annotated[float, Interval(ge=-100_000, le=100_000)]
type Place = tuple[Coordinate, Coordinate]

_LEEWAY = 2  # pixels beyond a vessel's mask within which a place is still on it
_SAMPLES, _MOST_OF_THEM = 9, 0.6  # of a segment's points


@dataclass(frozen=True)
class Stroke:
    width: Annotated[float, Interval(ge=1, le=2000)]
    points: Annotated[list[Place], Len(1, 20_000)]

    @classmethod
    def along(cls, segment: Segment) -> Stroke:
        points = np.append(segment.points[:-1:4], segment.points[-1]).round(1).tolist()
        return cls(round(max(segment.mask_width, 1), 1), [(point.real, point.imag) for point in points])

    @property
    def line(self) -> Points:
        return np.array(self.points) @ np.array([1, 1j])


def segment_at(segments: Sequence[Segment], place: complex) -> int | None:
    """The index of the segment with the nearest centreline, if the place is on its vessel."""
    if not segments:
        return None
    distances = [float(np.abs(segment.points - place).min()) for segment in segments]
    nearest = int(np.argmin(distances))
    return nearest if distances[nearest] <= segments[nearest].mask_width / 2 + _LEEWAY else None


def segments_along(segments: Sequence[Segment], strokes: Sequence[Stroke]) -> list[int]:
    """The indices of the segments that mostly run within the strokes. One that only crosses or touches them is not."""
    if not segments:
        return []
    middles = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples = np.concatenate([segment.points[(middles * len(segment.points)).astype(int)] for segment in segments])
    is_within = np.zeros(len(samples), bool)
    for stroke in strokes:
        line = stroke.line
        near = np.flatnonzero(np.abs(samples - line.mean()) <= np.abs(line - line.mean()).max() + stroke.width)
        feet = nearest_on_line(line, samples[near])
        # A stroke has flat ends here, or it would take in a short segment that follows it.
        is_beyond = np.abs(feet[:, None] - line[[0, -1]]).min(axis=1) < 1e-6
        is_within[near] |= np.abs(samples[near] - feet) <= np.where(is_beyond, 0.2, stroke.width / 2)
    return np.flatnonzero(is_within.reshape(-1, _SAMPLES).mean(axis=1) > _MOST_OF_THEM).tolist()
