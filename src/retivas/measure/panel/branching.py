"""Bifurcations: junctions outside the disc where one vessel becomes two. Crossings are not among them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.definition import COUNT, DEGREES, RATIO, Measurement, Unit
from retivas.measure.retina import KINDS, ZONES, Retina, Unmeasurable, Zone, remembered
from retivas.measure.vasculature import Segment, median
from retivas.measure.verdicts import doubts_of_map

_NEAR_STATIONS = 4  # of each arm give its width at the junction


@dataclass(frozen=True, eq=False)
class Bifurcation:
    place: complex
    arms: list[complex]  # each daughter's direction and the length over which it was taken
    coefficient: float | None

    @property
    def angle(self) -> float | None:
        return float(np.degrees(abs(np.angle(self.arms[0] / self.arms[1])))) if all(self.arms) else None


@remembered
def _bifurcation(retina: Retina, trunk: Segment) -> Bifurcation:
    reach = max(4 * (trunk.width or 0), retina.field_of_view.diameter / 35)
    near = [
        trunk.stations.widths[-_NEAR_STATIONS:],
        *(each.stations.widths[:_NEAR_STATIONS] for each in trunk.daughters),
    ]
    widths = [median(each) for each in near if len(each)]
    coefficient = (widths[1] ** 2 + widths[2] ** 2) / widths[0] ** 2 if len(widths) == 3 else None
    return Bifurcation(trunk.end, [_direction(each.middles, reach) for each in trunk.daughters], coefficient)


def _direction(points: Points, reach: float) -> complex:
    """Of the straight line that fits the first ``reach`` pixels best; 0 if there are too few."""
    points = points[np.abs(points - points[:1]) <= reach]
    if len(points) < 5:
        return 0
    direction = complex((np.arange(len(points)) - (len(points) - 1) / 2) @ points)
    return reach * direction / (abs(direction) or 1)


def _bifurcations(retina: Retina, kind: str, zone: Zone) -> list[Bifurcation]:
    trunks = [segment for segment in retina.segments(kind) if len(segment.daughters) == 2]
    inside = retina.within(zone, np.array([trunk.end for trunk in trunks], complex))
    return [_bifurcation(retina, trunks[index]) for index in np.flatnonzero(inside)]


def _marks(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    forks = _bifurcations(retina, kind, zone)
    return [fork.place + np.array([fork.arms[0], 0, fork.arms[1]]) for fork in forks]


def _median_of(score: Callable[[Bifurcation], float | None], name: str, unit: Unit, formula: str) -> Measurement:
    def value(retina: Retina, kind: str, zone: Zone) -> float:
        if not (scores := list(filter(None, map(score, _bifurcations(retina, kind, zone))))):
            raise Unmeasurable(Flag.TOO_FEW_VESSELS, "no measurable bifurcation")
        return median(np.array(scores))

    meaning = f"The median {name.replace('_', ' ')} of the {{kind}} in {{zone}}"
    return Measurement(f"{{kind}}_{name}", unit, meaning, formula, value, _marks, KINDS, ZONES, doubts_of_map)


MEASUREMENTS = [
    Measurement(
        "{kind}_bifurcations",
        COUNT,
        "The bifurcations of the {kind} in {zone}",
        "the number of segments with two daughters",
        lambda *where: len(_bifurcations(*where)),
        _marks,
        KINDS,
        ZONES,
        doubts_of_map,
    ),
    _median_of(
        lambda fork: fork.angle,
        "bifurcation_angle",
        DEGREES,
        "between straight lines fitted to the daughters, over four trunk widths or 1/35 of the field if that is more",
    ),
    _median_of(
        lambda fork: fork.coefficient,
        "branching_coefficient",
        RATIO,
        "(w1^2 + w2^2) / w0^2, of the daughters' and the trunk's widths beside the junction",
    ),
]
