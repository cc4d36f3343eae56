"""Tortuosity, as the median over vessels that are followed through their junctions.

A vessel counts by its part outside the disc, or within the zone, if that is at least one disc diameter long. With no
disc in the picture, the least length is a seventh of the field. Zone B is too narrow for this.
"""

from collections.abc import Callable

import numpy as np

from retivas.arrays import Points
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


@remembered
def _lines(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    disc = retina.disc if zone.radii else retina.landmarks.disc
    shortest = disc.diameter if disc else retina.field_of_view.diameter / 7
    lines = [vessel.points for vessel in retina.vessels(kind)]
    if zone.radii:
        runs = (
            np.split(line, np.flatnonzero(np.diff(retina.within(zone, line))) + 1)
            for line in _lines(retina, kind, WHOLE)
        )
        lines = [run for each in runs for run in each if retina.within(zone, run[:1])[0]]
    return [line for line in lines if arc_length(line) >= shortest and arc_over_chord(line)]


@remembered
def _scores(retina: Retina, kind: str, zone: Zone, score: Callable[[Points], float | None]) -> list[float]:
    if kind == VESSEL and retina.codes is not None:
        return [value for part in (ARTERY, VEIN, UNCLASSED) for value in _scores(retina, part, zone, score)]
    return [score(line) or 0.0 for line in _lines(retina, kind, zone)]


def _median_of(score: Callable[[Points], float | None], name: str, unit: Unit, title: str, formula: str) -> Measurement:
    def value(retina: Retina, kind: str, zone: Zone) -> float:
        if not (scores := _scores(retina, kind, zone, score)):
            raise Unmeasurable(Flag.TOO_FEW_VESSELS, "no vessel is long enough")
        return float(np.median(scores))

    meaning = f"The median {title} of the {{kind}} in {{zone}}"
    return Measurement(f"{{kind}}_{name}", unit, meaning, formula, value, _lines, KINDS, (WHOLE, ZONE_C), doubts_of_map)


MEASUREMENTS = [
    _median_of(arc_over_chord, "tortuosity", RATIO, "arc over chord", "L / the distance between the ends"),
    _median_of(squared_curvature, "squared_curvature", PER_AREA, "squared curvature", "(1 / L) integral of k^2 ds"),
    _median_of(
        tortuosity_density,
        "tortuosity_density",
        PER_LENGTH,
        "tortuosity density (Grisan et al. 2008)",
        "((n - 1) / n) (1 / L) sum over the n turns of (arc / chord - 1); "
        "a turn ends where the heading swings back by 0.15 rad",
    ),
]
