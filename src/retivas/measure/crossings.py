"""The vessels that cross each of some rings where zone B begins. A vessel can count in part, so no rule is a cliff."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Floats, Integers, Points
from retivas.measure.courses import RIM, Course, courses
from retivas.measure.retina import ARTERY, Retina, Zone, remembered

# Distances are in disc radii.
BAND = (1.85, 2.5)
_RINGS = 10
_CLEAR_OF_RIM = 0.15  # of the picture
_SOLID_LENGTH = 0.5  # a loose piece counts in part until it is this long
_BEFORE_LOOSE_END = 0.5  # of its length, over which a loose piece fades in
_AFTER_TIP = 0.8  # over which a vessel fades out
_CUT_OFF_REACH = (1.3, 1.9)
_BEARINGS = 120


@dataclass(frozen=True, eq=False)
class Crossings:
    """Arrays are (courses, rings). Where a course does not reach a ring, they hold its nearest place."""

    courses: list[Course]
    presence: Floats  # 0 to 1
    owners: Integers  # which of the course's segments
    places: Points  # in disc radii from the disc's centre
    widths: Floats
    errors: Floats
    artery_chances: Floats  # (courses, 1)

    def chances_of(self, kind: str) -> Floats:
        return self.artery_chances if kind == ARTERY else 1 - self.artery_chances


@remembered
def crossings(retina: Retina, zone: Zone) -> Crossings:
    kept, rows = [], []
    for course in courses(retina, zone):
        rings = _rings(retina, course)
        if (presence := _presence(course, rings)).any():
            at = course.radii.searchsorted(rings).clip(0, len(course.radii) - 1)
            owners = course.owners[at]
            kept.append(course)
            rows.append((presence, owners, course.places[at], course.widths[owners], course.errors[owners]))
    arrays = (np.array([row[part] for row in rows]).reshape(-1, _RINGS) for part in range(5))
    presence, owners, places, widths, errors = arrays
    chances = np.array([1 - each.doubt if each.kind == ARTERY else each.doubt for each in kept])
    return Crossings(kept, presence, owners, places, widths, errors, chances[:, None])


@remembered
def picture_reach(retina: Retina) -> Floats:
    """How far the picture goes from the disc's centre, up to 4 radii, at bearings that run clockwise from the right."""
    radii, ways = np.arange(0.01, 4, 0.02), np.exp(2j * np.pi * np.arange(_BEARINGS) / _BEARINGS)
    points = retina.centre + retina.disc.diameter / 2 * radii[:, None] * ways
    return 0.02 * retina.in_picture(points.ravel()).reshape(points.shape).sum(axis=0)


@remembered
def cut_off_share(retina: Retina, is_temporal: bool) -> float:
    """Of the way round the disc, or round its temporal side, where the picture ends too soon to measure a trunk."""
    ways = np.exp(1j * np.radians(np.arange(-105, 106, 3) if is_temporal else np.arange(0, 360, 3)))
    reach = reach_towards(retina, ways * retina.temporal if is_temporal else ways)
    return float(np.interp(reach, _CUT_OFF_REACH, [1, 0]).mean())


def reach_towards(retina: Retina, places: Points) -> Floats:
    return picture_reach(retina)[np.rint(np.angle(places) / (2 * np.pi) * _BEARINGS).astype(int) % _BEARINGS]


def _rings(retina: Retina, course: Course) -> Floats:
    """Where the picture ends within the band, the rings move in towards the disc."""
    last = min(int(course.radii.searchsorted(BAND[1] + _CLEAR_OF_RIM)), len(course.radii) - 1)
    reach = float(reach_towards(retina, course.places[last]))
    outer = max(min(BAND[1], reach - _CLEAR_OF_RIM), RIM + 0.05)
    inner = max(outer - (BAND[1] - BAND[0]), RIM)
    return inner + (outer - inner) * (np.arange(_RINGS) + 0.5) / _RINGS


def _presence(course: Course, rings: Floats) -> Floats:
    """A real vessel neither starts from nothing nor stops short, so free ends fade."""
    if course.is_taken_whole:
        return np.ones_like(rings)
    fading_in = _BEFORE_LOOSE_END * min(course.length, 2) if course.is_loose else 0.02
    fading_out = _AFTER_TIP if course.has_tip else 0.02
    missed = np.maximum((course.start - rings) / fading_in, (rings - course.stop) / fading_out)
    return (1 - missed).clip(0, 1) * (min(course.length / _SOLID_LENGTH, 1) if course.is_loose else 1)
