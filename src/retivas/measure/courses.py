"""Follow each vessel away from the disc, with its width and the chance that its class is right."""

import cmath
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from retivas.arrays import Floats, Integers, Points
from retivas.measure.grading import OTHER_CLASS, Grade, parts_of
from retivas.measure.retina import ARTERY, VEIN, Retina, Zone, remembered
from retivas.measure.vasculature import Segment, Stations, Vessel
from retivas.measure.widths import LEAST_ERROR

# Distances are in disc radii.
RIM = 1.15  # a vessel that starts within this starts at the disc
_FURTHEST_START = 4.5
_SHORTEST = 0.1
_LONGEST_GAP = 1.0
_TWIG_LENGTH = 0.5
_FADING = 0.5  # beyond the zone, a station's weight falls by e in this distance
_FORK_COST = 2  # past a fork into two equal vessels, it falls by e to this power
_MASK_WEIGHT, _MASK_UNTIL = 0.5, 8  # in good stations: the mask's weight, and how many make it needless
_OUTLYING = 0.3  # of the width, at which a station counts half
_CLASS_RADII = (1.5, 3.2)


@dataclass(eq=False)
class Course:
    """A vessel, or its part on one side of its nearest point to the disc."""

    segments: list[Segment]
    widths: Floats  # of each segment, in the zone or nearest to it
    errors: Floats  # as a share of the width
    places: Points  # in disc radii from the disc's centre
    radii: Floats  # the furthest that it has come by each place
    owners: Integers  # the segment of each place
    doubt: float  # the chance that its class is wrong
    start: float  # these two take in a share of any gap to another piece of the same vessel
    stop: float
    is_loose: bool  # it starts neither at the disc nor on another vessel
    has_tip: bool
    length: float
    grade: Grade = Grade()  # what a grader said of any of its segments

    @property
    def kind(self) -> str:
        return self.segments[0].kind

    @property
    def is_taken_whole(self) -> bool:
        """A grader has ticked it in, or taken it in place of its trunk."""
        trunk = self.segments[0].parent
        return bool(self.grade.counts or (trunk and trunk.grade.gives_way))


@remembered
def courses(retina: Retina, zone: Zone) -> list[Course]:
    found, per_mask_width = [], {}
    for kind in (ARTERY, VEIN):
        traced = (retina.traced or retina).segments(kind)  # so that a swap changes no width
        ratios = [each.width / each.mask_width for each in traced if each.width and each.mask_width]
        per_mask_width[kind] = float(np.median(ratios or [1]))
    for kind in (ARTERY, VEIN):
        vessels = [each for each in retina.vessels(kind) if retina.disc_radii(each.points[::8]).min() < _FURTHEST_START]
        own = []
        for vessel in (part for each in vessels for part in parts_of(each, lambda trunk, _: trunk.grade.gives_way)):
            traced_as = OTHER_CLASS[kind] if vessel.segments[0].grade.is_swapped else kind
            own += map(_as_graded, _courses_of(retina, vessel, zone, per_mask_width[traced_as]))
        _close_gaps(own)
        found += own
    return found


def _courses_of(retina: Retina, vessel: Vessel, zone: Zone, per_mask_width: float) -> list[Course]:
    segments, parent = vessel.segments, vessel.segments[0].parent
    lines = [np.append(segment.points[:-1:3], segment.points[-1]) for segment in segments]
    lines[0] = np.append(parent.end, lines[0]) if parent else lines[0]
    points, owners = np.concatenate(lines), np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    places = (points - retina.centre) / (retina.disc.diameter / 2)
    radii = np.abs(places)
    widths, errors = _widths(retina, segments, zone, per_mask_width)
    doubt = 0.0
    if retina.class_doubts:
        doubt = float(np.average(retina.class_doubts.at(points), weights=_fading(radii, _CLASS_RADII) + 1e-9))

    found, nearest = [], int(radii.argmin())
    is_loose = parent is None and nearest < 4 and radii[nearest] > RIM
    for way in (1, -1):
        part = slice(nearest, None, way)
        reached = np.maximum.accumulate(radii[part])
        if reached[-1] - reached[0] >= _SHORTEST:
            length = float(np.abs(np.diff(places[part])).sum())
            line, ends = (places[part], reached, owners[part]), (float(reached[0]), float(reached[-1]))
            has_tip = way > 0 and not segments[-1].daughters
            found.append(Course(segments, widths, errors, *line, doubt, *ends, is_loose, has_tip, length))
    return found


def _as_graded(course: Course) -> Course:
    course.grade = grade = Grade.joined([course.segments[owner].grade for owner in set(course.owners.tolist())])
    if grade.is_swapped or grade.counts:
        course.doubt = 0.0
    if grade.edges:
        course.widths = np.full_like(course.widths, abs(grade.edges[1] - grade.edges[0]))
    return course


def _widths(retina: Retina, segments: list[Segment], zone: Zone, per_mask_width: float) -> tuple[Floats, Floats]:
    """Each segment's width and its error, from all of the vessel's stations.

    A station counts less the further it lies from the zone, and the larger the branches that leave in between. So a
    stretch that is crossed or touched gets its width from further along. The mask helps where there are few stations.
    """
    assert zone.radii
    parts = [segment.stations for segment in segments]
    stations = Stations.joined(parts)
    forks = np.array([0, *accumulate(_fork_size(retina, segment) for segment in segments[:-1])])
    between = np.abs(forks[:, None] - np.repeat(forks, [len(part.widths) for part in parts]))
    worth = (LEAST_ERROR / stations.errors) ** 2 * _fading(retina.disc_radii(stations.places), zone.radii)
    weights = worth * np.exp(-_FORK_COST * between)
    of_mask = _MASK_WEIGHT * (1 - weights.sum(axis=1) / _MASK_UNTIL).clip(0)
    masked = [per_mask_width * segment.mask_width + 0.1 for segment in segments]
    weights = np.column_stack([weights, of_mask])
    logs = np.log(np.column_stack([np.broadcast_to(stations.widths, between.shape), masked]))

    trust = weights
    for _ in range(3):
        means = (trust * logs).sum(axis=1) / trust.sum(axis=1)
        trust = weights / (1 + ((logs - means[:, None]) / _OUTLYING) ** 2)
    return np.exp(means), LEAST_ERROR / np.sqrt(trust.sum(axis=1))


def _fork_size(retina: Retina, trunk: Segment) -> float:
    """The share of a trunk's flow that its side branches take, by Murray's law. A stub takes less."""
    per_twig = retina.frame.field.diameter / retina.frame.diameter / (_TWIG_LENGTH * retina.disc.diameter / 2)
    return sum(
        min(branch.mask_width / (trunk.mask_width + 0.1), 1) ** 3
        * (1 if branch.daughters else min(len(branch.points) * per_twig, 1))
        for branch in trunk.daughters[1:]
    )


def _fading(radii: Floats, limits: tuple[float, float]) -> Floats:
    return np.exp(-np.maximum(limits[0] - radii, radii - limits[1]).clip(0) / _FADING)


def _close_gaps(own: list[Course]) -> None:
    """A loose piece may be a vessel going on, after a break in the mask or a stretch of the wrong class."""
    for after in (each for each in own if each.is_loose):
        fitting = [each for each in own if each.has_tip and _runs_on(each, after)]
        if before := min(fitting, key=lambda each: abs(after.places[0] - each.places[-1]), default=None):
            after.start = before.stop = (after.start + before.stop) / 2
            after.length = before.length = after.length + before.length
            after.is_loose = before.has_tip = False


def _runs_on(before: Course, after: Course) -> bool:
    end, start = complex(before.places[-1]), complex(after.places[0])
    if before.radii[0] >= after.radii[0] or abs(start - end) > _LONGEST_GAP:
        return False
    sideways, outwards = abs(cmath.phase(start / end)) * abs(start), max(after.radii[0] - before.radii[-1], 0)
    widening = after.widths[after.owners[0]] / before.widths[before.owners[-1]]
    return bool(sideways < 0.15 + 0.6 * outwards and 0.6 < widening < 1.6)
