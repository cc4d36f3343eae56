"""The box-counting dimension of the centrelines. Box sizes are shares of the field, so resolution matters little."""

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.definition import RATIO, Measurement
from retivas.measure.retina import KINDS, WHOLE, ZONE_C, Retina, Unmeasurable, Zone
from retivas.measure.verdicts import doubts_of_map

_FINEST = 128  # boxes across the field
_SIZES = 2 ** np.arange(6)


def box_dimension(points: Points, finest_box: float) -> float:
    """Each count is the least over four placings of the grid."""
    x, y = (((axis - axis.min()) / finest_box).astype(int) for axis in (points.real, points.imag))
    x, y = np.divmod(np.flatnonzero(np.bincount(x * (y.max() + 1) + y)), y.max() + 1)
    counts = [
        min(
            np.count_nonzero(np.bincount((x + shift) // size * (y.max() + 2) + (y + shift) // size))
            for shift in {size * quarter // 4 for quarter in range(4)}
        )
        for size in _SIZES.tolist()
    ]
    return float(-np.polyfit(np.log(_SIZES), np.log(counts), 1)[0])


def _points(retina: Retina, kind: str, zone: Zone) -> Points:
    points = np.concatenate([np.empty(0, complex), *(vessel.points for vessel in retina.vessels(kind))])
    return points[retina.within(zone, points)]


def _dimension(retina: Retina, kind: str, zone: Zone) -> float:
    points, box = _points(retina, kind, zone), retina.field_of_view.diameter / _FINEST
    if not len(points) or max(np.ptp(points.real), np.ptp(points.imag)) < _SIZES[-1] * box:
        raise Unmeasurable(Flag.TOO_FEW_VESSELS, "the vessels span under a quarter of the field")
    return box_dimension(points, box)


def _boxes(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    box = 4 * retina.field_of_view.diameter / _FINEST
    middles = np.unique(np.round(_points(retina, kind, zone) / box))
    return list(box * (middles[:, None] + np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]) / 2))


MEASUREMENTS = [
    Measurement(
        "{kind}_fractal_dimension",
        RATIO,
        "The fractal dimension of the {kind} in {zone}",
        "the slope of log N against log (1 / s), for N boxes of side s from 1/128 to 1/4 of the field",
        _dimension,
        _boxes,
        KINDS,
        (WHOLE, ZONE_C),
        doubts_of_map,
    )
]
