"""Tell whether a trunk is missing from zone B, because a shadow, a lesion or a fault of the mask hides it.

Three signs add up. Their weights are those of a logistic regression on fitting photos with and without a hidden part.
"""

import numpy as np

from retivas.measure.courses import Course, courses
from retivas.measure.crossings import Crossings, crossings, reach_towards
from retivas.measure.retina import ARTERY, VEIN, ZONE_B, Retina, Unmeasurable, remembered

_BIAS, _PER_SHARE, _PER_DEGREE, _PER_TRUNK = -12.2, -15.5, 0.25, 3.8
_ARCADE_DEGREES = ((30, 130), (-130, -30))  # from the fovea's direction
_MOST_BROKEN, _BROKEN_OF_OWN = 2.5, 0.8  # trunks


@remembered
def has_hidden_trunk(retina: Retina) -> bool:
    crossed = crossings(retina, ZONE_B)
    if not crossed.courses or retina.has_unclassed_vessels:  # those are no trunks, but may be all that is missing
        return False
    broken = _broken_trunks(retina, crossed)
    if retina.has_own_vessels and broken < _BROKEN_OF_OWN:  # a user's vessels may lie as they like
        return False
    try:
        temporal = retina.temporal
    except Unmeasurable:
        temporal = 1
    share, gap = _lesser_half(crossed, temporal), _widest_gap(crossed, temporal)
    return _BIAS + _PER_SHARE * share + _PER_DEGREE * gap + _PER_TRUNK * min(broken, _MOST_BROKEN) > 0


def _lesser_half(crossed: Crossings, temporal: complex) -> float:
    """The upper or the lower arcade's share of both's cross-section, whichever is less. It is near one half."""
    degrees = np.angle(crossed.places / temporal, deg=True)
    areas = crossed.presence * crossed.widths**2 * np.interp(np.abs(degrees), [110, 150], [1, 0])
    return float(min(areas[degrees > 0].sum(), areas[degrees <= 0].sum()) / (areas.sum() + 1e-9))


def _widest_gap(crossed: Crossings, temporal: complex) -> float:
    """The widest angle within an arcade's place that has no vessel but twigs."""
    widths = crossed.widths.mean(axis=1) * (crossed.presence.mean(axis=1) > 0.5)
    places = crossed.places[widths > 0.3 * np.sort(widths)[-2:].mean(), crossed.places.shape[1] // 2]
    degrees = np.angle(places / temporal, deg=True)
    return max(float(np.diff(np.sort([*ends, *degrees.clip(*ends)])).max()) for ends in _ARCADE_DEGREES)


def _broken_trunks(retina: Retina, crossed: Crossings) -> float:
    """Vessels that start from nothing beyond the zone, or stop short of it, counted in widest trunks."""
    widths = crossed.widths.mean(axis=1) * (crossed.presence.mean(axis=1) > 0.5)
    kinds = np.array([course.kind for course in crossed.courses])
    widest = {kind: widths[kinds == kind].max(initial=0) or np.inf for kind in (ARTERY, VEIN)}
    return sum(_broken_area(retina, course) / widest[course.kind] ** 2 for course in courses(retina, ZONE_B))


def _broken_area(retina: Retina, course: Course) -> float:
    """An end at the picture's rim is no break."""
    if course.is_loose:
        end, weight = 0, min(course.length / 1.5, 1) * np.interp(course.start, [2, 2.7], [0, 1])
    else:
        end, weight = -1, course.has_tip * min(course.length / 0.4, 1) * np.interp(course.stop, [2, 2.6], [1, 0])
    place = course.places[end]
    is_at_rim = abs(place) < 3.7 and reach_towards(retina, place) - abs(place) < 0.22
    return 0.0 if is_at_rim else float(weight * course.widths[course.owners[end]] ** 2)
