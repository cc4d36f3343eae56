"""Bifurcations: junctions outside the disc where one vessel becomes two. Crossings are not among them.

In a mean, the large ones count for more, as every photo shows them and their widths are surer.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.definition import COUNT, DEGREES, RATIO, Measurement, Unit
from retivas.measure.retina import KINDS, ZONES, Retina, Unmeasurable, Zone, remembered
from retivas.measure.vasculature import Segment, median
from retivas.measure.verdicts import doubts_of_map

_NEAR_STATIONS = 4  # of each arm give its width at the junction
_COEFFICIENTS = (0.75, 2)  # beyond these, a width is wrong
_FADING = 0.6  # in logarithms: a junction this far beyond them does not count
_STUB = 1 / 14  # of the field; a shorter daughter with no daughters counts in part


@dataclass(frozen=True, eq=False)
class Bifurcation:
    place: complex
    arms: list[complex]  # each daughter's direction and the length over which it was taken
    coefficient: float | None
    angle_weight: float
    coefficient_weight: float

    @cached_property
    def angle(self) -> float | None:
        return math.degrees(abs(cmath.phase(self.arms[0] / self.arms[1]))) if all(self.arms) else None


@remembered
def _bifurcation(retina: Retina, trunk: Segment) -> Bifurcation:
    reach = max(4 * (trunk.width or 0), retina.field_of_view.diameter / 35)
    near = [
        trunk.stations.widths[-_NEAR_STATIONS:],
        *(each.stations.widths[:_NEAR_STATIONS] for each in trunk.daughters),
    ]
    widths = [median(each) for each in near if len(each)]
    stub = _STUB * retina.frame.diameter
    size = min(each.mask_width * (1 if each.daughters else min(len(each.points) / stub, 1)) for each in trunk.daughters)
    coefficient, weight = None, 0.0
    if len(widths) == 3:
        measured = (widths[1] ** 2 + widths[2] ** 2) / widths[0] ** 2
        coefficient = min(max(measured, _COEFFICIENTS[0]), _COEFFICIENTS[1])
        trust = max(1 - abs(math.log(measured / coefficient)) / _FADING, 0)
        noise = 1 / len(near[0]) + 1 / len(near[1]) + 0.3 / len(near[2])
        weight = trust * size * widths[0] ** 3 / noise
    return Bifurcation(
        trunk.end, [_direction(each.middles, reach) for each in trunk.daughters], coefficient, size**0.5, weight
    )


def _direction(points: Points, reach: float) -> complex:
    """Of the straight line that fits the first ``reach`` pixels best; 0 if there are too few."""
    points = points[np.abs(points - points[:1]) <= reach]
    if len(points) < 5:
        return 0
    direction = complex((np.arange(len(points)) - (len(points) - 1) / 2) @ points)
    return reach * direction / (abs(direction) or 1)


@remembered
def _bifurcations(retina: Retina, kind: str, zone: Zone) -> list[Bifurcation]:
    trunks = [segment for segment in retina.segments(kind) if len(segment.daughters) == 2]
    trunks = [trunk for trunk in trunks if all(each.kind == trunk.kind for each in trunk.daughters)]  # after a swap
    inside = retina.within(zone, np.array([trunk.end for trunk in trunks], complex))
    return [_bifurcation(retina, trunks[index]) for index in np.flatnonzero(inside)]


def _marks(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    forks = _bifurcations(retina, kind, zone)
    return [fork.place + np.array([fork.arms[0], 0, fork.arms[1]]) for fork in forks]


def _mean_of(
    weighted: Callable[[Bifurcation], tuple[float | None, float]], name: str, unit: Unit, formula: str
) -> Measurement:
    def value(retina: Retina, kind: str, zone: Zone) -> float:
        if not (scored := list(filter(all, map(weighted, _bifurcations(retina, kind, zone))))):
            raise Unmeasurable(Flag.NO_BIFURCATION, "no measurable bifurcation")
        scores, weights = np.array(scored).T
        return float(scores @ weights / weights.sum())

    meaning = f"The mean {name.replace('_', ' ')} of the {{kind}} in {{zone}}"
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
    _mean_of(
        lambda fork: (fork.angle, fork.angle_weight),
        "bifurcation_angle",
        DEGREES,
        "between straight lines fitted to the daughters, over four trunk widths or 1/35 of the field if that is more",
    ),
    _mean_of(
        lambda fork: (fork.coefficient, fork.coefficient_weight),
        "branching_coefficient",
        RATIO,
        "(w1^2 + w2^2) / w0^2, of the daughters' and the trunk's widths beside the junction",
    ),
]
