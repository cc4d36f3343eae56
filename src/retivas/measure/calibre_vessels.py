"""The vessels behind CRAE and CRVE, as they are drawn and listed."""

from dataclasses import dataclass

import numpy as np

from retivas.measure.courses import Course
from retivas.measure.crossings import crossings
from retivas.measure.equivalents import ALL_ROUND, Sector, equivalent, kinds_behind
from retivas.measure.retina import VESSEL, ZONE_B, Retina, Zone
from retivas.measure.vasculature import Segment, Stations

_SHOWN_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class CalibreVessel:
    """A vessel behind CRAE or CRVE."""

    segment: Segment  # where it enters the zone
    stations: Stations  # those in the zone, or else the segment's
    width: float
    share: float  # how much it counts, up to 1
    course: Course


def chosen_vessels(retina: Retina, least_share: float = _SHOWN_SHARE) -> list[CalibreVessel]:
    """The vessels behind zone B's CRAE and CRVE; none if the eye has no disc or no artery/vein map."""
    has_calibres = retina.landmarks.disc and retina.codes is not None
    return vessels_behind(retina, VESSEL, ZONE_B, ALL_ROUND, least_share) if has_calibres else []


def vessels_behind(
    retina: Retina, kind: str, zone: Zone, sector: Sector, least_share: float = _SHOWN_SHARE
) -> list[CalibreVessel]:
    crossed, chosen = crossings(retina, zone), []
    for each in kinds_behind(kind):
        shares = equivalent(retina, each, zone, sector).shares
        for index in np.argsort(-crossed.widths.mean(axis=1)).tolist():
            course, share = crossed.courses[index], float(shares[index].mean())
            if course.kind == each and share >= least_share:
                weights = shares[index] if share else crossed.presence[index]
                first = int(np.bincount(crossed.owners[index], weights).argmax())
                stations = Stations.joined([course.segments[owner].stations for owner in set(crossed.owners[index])])
                is_inside = retina.within(zone, stations.places)
                width = float(np.average(crossed.widths[index], weights=weights))
                shown = stations[is_inside] if is_inside.any() else stations
                chosen.append(CalibreVessel(course.segments[first], shown, width, share, course))
    # A line that turns has two courses in one segment, and is listed by the one that crosses more rings.
    presence = dict(zip(crossed.courses, crossed.presence.sum(axis=1), strict=True))
    listed = {vessel.segment: vessel for vessel in sorted(chosen, key=lambda vessel: presence[vessel.course])}
    return [vessel for vessel in chosen if listed[vessel.segment] is vessel]
