"""Tortuosity, as the mean over vessels that are followed through their junctions.

The highest and lowest 15 % are held to those limits first. A vessel counts by its part outside the disc, or within the
zone. It begins to count at 0.75 disc diameters in length, and counts in full from 1.25. With no disc in the picture, a
seventh of the field stands for one. Zone B is too narrow for this.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from retivas.arrays import Mask, Points
from retivas.flags import Flag
from retivas.measure.curves import arc_length, arc_over_chord, squared_curvature, tortuosity_density
from retivas.measure.definition import PER_AREA, PER_LENGTH, RATIO, Measurement, Unit
from retivas.measure.retina import (
    ARTERY,
    KINDS,
    UNCLASSED,
    VEIN,
    VESSEL,
    WHOLE,
    ZONE_C,
    Retina,
    Unmeasurable,
    Zone,
    remembered,
)
from retivas.measure.verdicts import doubts_of_map

_FADING_LENGTHS = (0.75, 1.25)  # disc diameters
_HELD_SHARE = 0.15


@remembered
def _weighted_lines(retina: Retina, kind: str, zone: Zone) -> list[tuple[Points, float]]:
    disc = retina.disc if zone.radii else retina.landmarks.disc
    shortest, full = np.multiply(_FADING_LENGTHS, disc.diameter if disc else retina.field_of_view.diameter / 7).tolist()
    if zone.radii:
        lines = [run for line in _lines(retina, kind, WHOLE) for run in _runs(line, retina.within(zone, line))]
    else:
        lines = [vessel.points for vessel in retina.vessels(kind)]
    weights = (min((arc_length(line) - shortest) / (full - shortest), 1) for line in lines)
    return [(line, weight) for line, weight in zip(lines, weights, strict=True) if weight > 0 and arc_over_chord(line)]


def _runs(line: Points, is_inside: Mask) -> list[Points]:
    limits = [0, *(np.flatnonzero(is_inside[1:] != is_inside[:-1]) + 1).tolist(), len(line)]
    return [line[start:stop] for start, stop in pairwise(limits) if is_inside[start]]


def _lines(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    return [line for line, _ in _weighted_lines(retina, kind, zone)]


@remembered
def _scores(
    retina: Retina, kind: str, zone: Zone, score: Callable[[Points], float | None]
) -> list[tuple[float, float]]:
    """Each with its weight."""
    if kind == VESSEL and retina.codes is not None:
        return [value for part in (ARTERY, VEIN, UNCLASSED) for value in _scores(retina, part, zone, score)]
    return [(score(line) or 0.0, weight) for line, weight in _weighted_lines(retina, kind, zone)]


def _mean_of(score: Callable[[Points], float | None], name: str, unit: Unit, title: str, formula: str) -> Measurement:
    def value(retina: Retina, kind: str, zone: Zone) -> float:
        if not (scored := sorted(_scores(retina, kind, zone, score))):
            raise Unmeasurable(Flag.TOO_FEW_VESSELS, "no vessel is long enough")
        scores, weights = np.transpose(scored)
        limits = np.interp([_HELD_SHARE, 1 - _HELD_SHARE], np.linspace(0, 1, len(scores)), scores)
        return float(scores.clip(*limits) @ weights / weights.sum())

    meaning = f"The mean {title} of the {{kind}} in {{zone}}"
    return Measurement(f"{{kind}}_{name}", unit, meaning, formula, value, _lines, KINDS, (WHOLE, ZONE_C), doubts_of_map)


MEASUREMENTS = [
    _mean_of(arc_over_chord, "tortuosity", RATIO, "arc over chord", "L / the distance between the ends"),
    _mean_of(squared_curvature, "squared_curvature", PER_AREA, "squared curvature", "(1 / L) integral of k^2 ds"),
    _mean_of(
        tortuosity_density,
        "tortuosity_density",
        PER_LENGTH,
        "tortuosity density (Grisan et al. 2008)",
        "((n - 1) / n) (1 / L) sum over the n turns of (arc / chord - 1); "
        "a turn ends where the heading swings back by 0.15 rad",
    ),
]
