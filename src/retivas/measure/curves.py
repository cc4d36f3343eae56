"""How much a smooth line winds."""

import numpy as np

from retivas.arrays import Floats, Integers, Points
from retivas.imaging.jit import kernel

_CURVATURE_STEP = 6
_LEAST_TURN = 0.15  # radians by which the heading must swing back for a new turn to begin


def arc_length(points: Points) -> float:
    return float(np.abs(points[1:] - points[:-1]).sum())


def arc_over_chord(points: Points) -> float | None:
    """A line that ends about where it began has none."""
    arc, chord = arc_length(points), abs(points[-1] - points[0])
    return float(arc / chord) if chord > 0.05 * arc else None


def squared_curvature(points: Points) -> float:
    """Its mean along the line, from every sixth point: what is left of the pixel grid would add to a finer one."""
    points = points[::_CURVATURE_STEP]
    steps = points[1:] - points[:-1]
    lengths = np.abs(steps) + 1e-9
    return float((_bends(steps) ** 2 * 2 / (lengths[1:] + lengths[:-1])).sum() / lengths.sum())


def tortuosity_density(points: Points) -> float:
    """Grisan et al. 2008: (n - 1) / n / L times the sum, over the n turns, of arc over chord less 1."""
    steps = points[1:] - points[:-1]
    headings, arc = np.zeros(len(steps)), np.zeros(len(points))
    _bends(steps).cumsum(out=headings[1:])
    np.abs(steps).cumsum(out=arc[1:])
    cuts = _turn_limits(headings)
    arcs, corners = arc[cuts], points[cuts]
    excess = (arcs[1:] - arcs[:-1]) / (np.abs(corners[1:] - corners[:-1]) + 1e-9) - 1
    return float((len(excess) - 1) / len(excess) * np.maximum(excess, 0).sum() / (arc[-1] + 1e-9))


def _bends(steps: Points) -> Floats:
    return np.angle(steps[1:] * steps[:-1].conj())


@kernel
def _turn_limits(headings: Floats) -> Integers:
    """The line's ends, and where its heading peaks. With hysteresis, noise on a straight stretch starts no turn."""
    limits = np.zeros(len(headings) + 2, np.int64)
    count, low, high, way = 1, 0, 0, 0
    for index in range(len(headings)):
        low = index if headings[index] < headings[low] else low
        high = index if headings[index] > headings[high] else high
        if way <= 0 and headings[index] - headings[low] > _LEAST_TURN:
            peak, had_turned, way, high = low, way != 0, 1, index
        elif way >= 0 and headings[high] - headings[index] > _LEAST_TURN:
            peak, had_turned, way, low = high, way != 0, -1, index
        else:
            continue
        if had_turned:  # as in the paper, a straight stretch between two turns is shared equally
            limits[count] = (_turned(headings, peak, -1) + _turned(headings, peak, 1) + 1) // 2
            count += 1
    limits[count] = len(headings)
    return limits[: count + 1]


@kernel
def _turned(headings: Floats, start: int, step: int) -> int:
    """The nearest point, going one way, at which the heading has changed by half a turn's least."""
    index = start
    while abs(headings[index] - headings[start]) <= _LEAST_TURN / 2:
        index += step
    return index
