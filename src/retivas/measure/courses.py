"""Follow each vessel away from the disc, with its width and the chance that its class is right."""

import cmath
import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from retivas.arrays import Floats, Integers, Points
from retivas.measure.curves import arc_length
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
_UNEVEN = 0.08  # vessels that are more even along their length than this need less help from beyond a fork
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
        own: list[Course] = []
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
    doubt = 0.0
    if retina.class_doubts:
        doubt = float(np.average(retina.class_doubts.at(points), weights=_fading(radii, _CLASS_RADII) + 1e-9))

    nearest = int(radii.argmin())
    is_loose = parent is None and nearest < 4 and radii[nearest] > RIM
    arms = {way: np.maximum.accumulate(radii[nearest::way]) for way in (1, -1)}
    arms = {way: reached for way, reached in arms.items() if reached[-1] - reached[0] >= _SHORTEST}
    stations = Stations.joined([segment.stations for segment in segments])
    homes = np.repeat(np.arange(len(segments)), [len(segment.stations.widths) for segment in segments])
    found = []
    for way, reached in arms.items():
        # Two trunks that meet beside the disc can be traced as one line, which turns there.
        is_own = np.ones(len(homes), bool)
        if len(arms) > 1:
            is_own = way * (np.abs(stations.places[:, None] - points).argmin(axis=1) - nearest) >= 0
        widths, errors = _widths(retina, segments, stations[is_own], homes[is_own], zone, per_mask_width)
        line, length = (places[nearest::way], reached, owners[nearest::way]), arc_length(places[nearest::way])
        ends = float(reached[0]), float(reached[-1])
        has_tip = way > 0 and not segments[-1].daughters
        found.append(Course(segments, widths, errors, *line, doubt, *ends, is_loose, has_tip, length))
    # A line that a grader ticks in is one vessel, even if it turns.
    if segments[owners[nearest]].grade.counts:
        return sorted(found, key=lambda course: course.length)[-1:]
    return found


def _as_graded(course: Course) -> Course:
    course.grade = grade = Grade.joined([course.segments[owner].grade for owner in set(course.owners.tolist())])
    if grade.is_swapped or grade.counts:
        course.doubt = 0.0
    if grade.edges:
        course.widths = np.full_like(course.widths, abs(grade.edges[1] - grade.edges[0]))
    return course


def _widths(
    retina: Retina, segments: list[Segment], stations: Stations, homes: Integers, zone: Zone, per_mask_width: float
) -> tuple[Floats, Floats]:
    """Each segment's width and its error, from all of the vessel's stations. ``homes`` has each station's segment.

    A station counts less the further it lies from the zone. One beyond a fork is scaled by Murray's law, and counts
    less the more flow leaves there. So a stretch that is short, crossed or touched gets its width from further along.
    """
    assert zone.radii
    losses = np.array([0, *accumulate(_loss_at_fork(retina, segment) for segment in segments[:-1])])
    between = losses[homes] - losses[:, None]
    need = min(retina.optics.unevenness / _UNEVEN, 1) ** 2 + 1e-3
    worth = (LEAST_ERROR / stations.errors) ** 2 * _fading(retina.disc_radii(stations.places), zone.radii)
    weights = worth * np.exp(-np.abs(between)) * np.where(between, need, 1)
    of_mask = need * _MASK_WEIGHT * (1 - weights.sum(axis=1) / _MASK_UNTIL).clip(0)
    masked = [per_mask_width * segment.mask_width + 0.1 for segment in segments]
    weights = np.column_stack([weights, of_mask])
    logs = np.log(np.column_stack([stations.widths * np.exp(between / 3), masked]))

    trust = weights
    for _ in range(3):
        means = (trust * logs).sum(axis=1) / trust.sum(axis=1)
        trust = weights / (1 + ((logs - means[:, None]) / _OUTLYING) ** 2)
    return np.exp(means), LEAST_ERROR / np.sqrt(trust.sum(axis=1).clip(0.1))


def _loss_at_fork(retina: Retina, trunk: Segment) -> float:
    """The log of a trunk's flow over its main daughter's. By Murray's law, flow goes with the cube of the width."""
    per_twig = retina.frame.field.diameter / retina.frame.diameter / (_TWIG_LENGTH * retina.disc.diameter / 2)
    side_flow = sum(
        min(branch.mask_width / (trunk.daughters[0].mask_width + 0.1), 1) ** 3
        * (1 if branch.daughters else min(len(branch.points) * per_twig, 1))
        for branch in trunk.daughters[1:]
    )
    return math.log1p(side_flow)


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
