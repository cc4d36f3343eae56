"""The angle at the disc between the upper and the lower temporal arcade."""

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.definition import DEGREES, Measurement
from retivas.measure.retina import KINDS, Retina, Unmeasurable, Zone, remembered
from retivas.measure.verdicts import doubts_of_map

_RINGS = (0.5, 0.6, 0.7, 0.8, 0.9)  # shares of the distance to the fovea
_BEARINGS = np.radians([15, 90])  # from the fovea's direction


@remembered
def _arcades(retina: Retina, kind: str) -> list[Points]:
    """For each ring that both arcades cross, the two crossings, with the disc at 0 and the fovea at 1."""
    axis, segments = retina.fovea - retina.centre, [each for each in retina.segments(kind) if each.width]
    if not (segments and axis):
        return []
    places = (np.concatenate([each.stations.places for each in segments]) - retina.centre) / axis
    widths = np.repeat([each.width or 0 for each in segments], [len(each.stations.places) for each in segments])
    bearings, pairs = np.angle(places), []
    is_temporal = (np.abs(bearings) > _BEARINGS[0]) & (np.abs(bearings) < _BEARINGS[1])
    for radius in _RINGS:
        miss = np.abs(np.abs(places) - radius)
        sides = [np.flatnonzero(is_temporal & (miss < 0.05) & (sign * bearings > 0)) for sign in (-1, 1)]
        if all(map(len, sides)):
            pairs.append(np.array([places[side[np.lexsort((miss[side], -widths[side]))[0]]] for side in sides]))
    return pairs


def _angle(retina: Retina, kind: str, zone: Zone) -> float:
    if len(pairs := _arcades(retina, kind)) < 3:
        raise Unmeasurable(Flag.TOO_FEW_VESSELS, "the two temporal arcades were not found")
    return float(np.degrees(np.median(np.diff(np.angle(pairs)))))


def _marks(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    return [retina.centre + (retina.fovea - retina.centre) * np.insert(pair, 1, 0) for pair in _arcades(retina, kind)]


MEASUREMENTS = [
    Measurement(
        "{kind}_arcade_angle",
        DEGREES,
        "The temporal arcade angle of the {kind}",
        "the median, over rings at 0.5 to 0.9 of the way to the fovea, of the angle "
        "between the widest vessel above the fovea and the widest below",
        _angle,
        _marks,
        KINDS,
        doubts=doubts_of_map,
    )
]
