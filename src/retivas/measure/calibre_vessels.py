"""Choose the vessels of a zone so that each counts once, and take their widths there."""

import cmath
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from retivas.arrays import Points
from retivas.measure.curves import arc_length
from retivas.measure.retina import Retina, Zone, remembered
from retivas.measure.vasculature import Segment, Stations, median

_SHORTEST = 0.12  # disc radii for which a trunk must run within the zone
_SHORTEST_END = 0.3  # the same for a vessel that ends there
_ROOM = 0.5  # disc radii of the zone that must be in the picture where a vessel enters it
_TWIG_SHARE = 0.5  # of its trunk's width, under which a side branch leaves the trunk as it was
_TWIG_LENGTH = 0.5  # disc radii, likewise
_FEWEST_STATIONS, _ENOUGH_STATIONS = 2, 8
_FURTHEST = 0.9  # disc radii beyond the zone
_WIDENING = 1.35  # no vessel grows this much wider downstream
_LEAST_ERROR = 0.1  # pixels


@dataclass(eq=False)
class Stretch:
    """A vessel between two real forks."""

    segments: list[Segment]
    parent: "Stretch | None" = field(repr=False)

    @cached_property
    def points(self) -> Points:
        return np.concatenate([segment.points for segment in self.segments])

    @cached_property
    def ancestors(self) -> list["Stretch"]:
        return [self.parent, *self.parent.ancestors] if self.parent else []


@dataclass(frozen=True, eq=False)
class CalibreVessel:
    """A stretch that may count towards CRAE or CRVE, with its width in the zone."""

    stretch: Stretch
    stations: Stations
    width: float

    @property
    def error(self) -> float:
        """Of a median; neighbouring stations overlap, so half of them count."""
        widths = self.stations.widths
        return max(1.25 * float(widths.std(ddof=1)) / np.sqrt(len(widths) / 2), _LEAST_ERROR)


@remembered
def calibre_vessels(retina: Retina, kind: str, zone: Zone) -> list[CalibreVessel]:
    """Widest first. Where a vessel forks in the zone, its trunk counts if it can be measured, else its daughters."""
    stretches = _stretches(retina, kind)
    is_inside = retina.within(zone, np.concatenate([np.empty(0), *(each.points for each in stretches)]))
    parts = zip(stretches, np.split(is_inside, np.cumsum([len(each.points) for each in stretches])), strict=False)
    found = {
        stretch: vessel
        for stretch, inside in parts
        if inside.any() and (vessel := _measure(retina, stretch, zone, stretch.points[inside]))
    }
    # A thin "trunk" of a wide vessel is a twig that touches it.
    for stretch, vessel in list(found.items()):
        for ancestor in stretch.ancestors:
            if ancestor in found and vessel.width > _WIDENING * found[ancestor].width:
                del found[ancestor]
    trunks = [vessel for stretch, vessel in found.items() if found.keys().isdisjoint(stretch.ancestors)]
    kept: list[CalibreVessel] = []
    for vessel in sorted(trunks, key=lambda vessel: -vessel.width):
        pairs = (pair for other in kept for pair in ((other, vessel), (vessel, other)))
        if not any(_continues(*pair, retina.disc.diameter / 2) for pair in pairs):
            kept.append(vessel)
    return kept


@remembered
def _stretches(retina: Retina, kind: str) -> list[Stretch]:
    def is_twig(branch: Segment, trunk: Segment) -> bool:
        is_short = not branch.daughters and arc_length(branch.points) < _TWIG_LENGTH * retina.disc.diameter / 2
        return is_short or bool(
            branch.width and branch.width < _TWIG_SHARE * (trunk.width or trunk.daughters[0].width or 0)
        )

    homes: dict[Segment, Stretch] = {}
    for segment in retina.segments(kind):
        trunk = segment.parent
        if trunk and segment is trunk.daughters[0] and all(is_twig(branch, trunk) for branch in trunk.daughters[1:]):
            homes[segment] = homes[trunk]
            homes[segment].segments.append(segment)
        else:
            homes[segment] = Stretch([segment], homes[trunk] if trunk else None)
    return list(dict.fromkeys(homes.values()))


def _measure(retina: Retina, stretch: Stretch, zone: Zone, inside: Points) -> CalibreVessel | None:
    """From the stations in the zone; where crossings leave few, from the stretch's nearest ones as well."""
    assert zone.radii
    spacing = retina.field_of_view.diameter / retina.frame.diameter
    shortest = _SHORTEST if _runs_on(stretch.segments[-1]) else _SHORTEST_END
    if len(inside) * spacing < shortest * retina.disc.diameter / 2:
        return None
    # Whether a vessel at the rim of the picture just reaches the zone is chance, and its width there is poor.
    further = retina.centre + (inside[:1] - retina.centre) * (zone.radii[0] + _ROOM) / retina.disc_radii(inside[:1])
    if not retina.in_picture(further).all():
        return None
    stations = Stations.joined([segment.stations for segment in stretch.segments])
    radii = retina.disc_radii(stations.places)
    beyond = np.maximum(zone.radii[0] - radii, radii - zone.radii[1]).clip(0)
    stations = stations[beyond <= min(np.sort(beyond)[:_ENOUGH_STATIONS].max(initial=0), _FURTHEST)]
    return (
        CalibreVessel(stretch, stations, median(stations.widths)) if len(stations.widths) >= _FEWEST_STATIONS else None
    )


def _runs_on(segment: Segment) -> bool:
    """Into a vessel that can be measured, as against a haemorrhage."""
    return any(each.width or any(next_one.width for next_one in each.daughters) for each in segment.daughters)


def _continues(first: CalibreVessel, then: CalibreVessel, disc_radius: float) -> bool:
    """Whether a loose piece is the same vessel, after a break in the mask or a stretch of the wrong class."""
    before, root = first.stretch.points, (then.stretch.ancestors or [then.stretch])[-1]
    gap = complex(root.points[0] - before[-1])
    if abs(gap) > disc_radius or root is first.stretch or root in first.stretch.ancestors:
        return False
    ahead = complex(before[-1] - before[max(0, len(before) - 12)])
    return abs(gap) < 0.2 * disc_radius or abs(cmath.phase(gap * ahead.conjugate())) < 0.6
