"""How much a smooth line winds."""

import numpy as np

from retivas.arrays import Floats, Points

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
    cuts = [0, *_inflections(np.concatenate([[0], _bends(steps).cumsum()])), len(points) - 1]
    arc = np.concatenate([[0], np.abs(steps).cumsum()])
    excess = (arc[cuts[1:]] - arc[cuts[:-1]]) / (np.abs(points[cuts[1:]] - points[cuts[:-1]]) + 1e-9) - 1
    return float((len(excess) - 1) / len(excess) * np.maximum(excess, 0).sum() / (arc[-1] + 1e-9))


def _bends(steps: Points) -> Floats:
    return np.angle(steps[1:] * steps[:-1].conj())


def _inflections(headings: Floats) -> list[int]:
    """Where the heading peaks, with hysteresis, so that noise on a straight stretch starts no turn."""
    slopes = np.sign(headings[1:] - headings[:-1])
    peaks = [0, *(np.flatnonzero(slopes[1:] != slopes[:-1]) + 1).tolist(), len(headings) - 1]
    found, low, high, way, levels = [], 0, 0, 0, headings.tolist()
    for peak in peaks:
        low, high = (
            (peak if levels[peak] < levels[low] else low),
            (peak if levels[peak] > levels[high] else high),
        )
        if way <= 0 and levels[peak] - levels[low] > _LEAST_TURN:
            found += [low] * (way != 0)
            way, high = 1, peak
        elif way >= 0 and levels[high] - levels[peak] > _LEAST_TURN:
            found += [high] * (way != 0)
            way, low = -1, peak
    # As in the paper, a straight stretch between two turns is shared equally.
    return [(_turned(levels, peak, -1) + _turned(levels, peak, 1) + 1) // 2 for peak in found]


def _turned(headings: list[float], start: int, step: int) -> int:
    """The nearest point, going one way, at which the heading has changed by half a turn's least."""
    index = start
    while abs(headings[index] - headings[start]) <= _LEAST_TURN / 2:
        index += step
    return index
