"""An eye as the page draws it. Lines are flat lists: x, y, x, y. Segments have their numbers in segments.csv."""

from typing import Any

import numpy as np

from retivas.arrays import Points
from retivas.errors import RetivasError
from retivas.eye import Eye
from retivas.imaging.outlines import Outline
from retivas.measure.calibre_vessels import CalibreVessel, chosen_vessels
from retivas.measure.crossings import crossings
from retivas.measure.equivalents import ALL_ROUND, equivalent
from retivas.measure.retina import ARTERY, VEIN, ZONE_B, Retina
from retivas.viewer.actions import TICKED_SHARE, anchor_of, next_fork

_DOUBTFUL_EFFECT = 0.03  # the share by which a vessel's doubtful class scatters AVR
_DOUBTFUL_CHANCE = 0.1


def landmarks_of(retina: Retina) -> dict[str, Any]:
    def described(outline: Outline | None) -> dict[str, Any] | None:
        if not outline:
            return None
        return {"outline": _flat(outline.closed), "centre": outline.centre.tolist(), "diameter": outline.diameter}

    disc, cup, fovea = retina.landmarks.disc, retina.landmarks.cup, retina.landmarks.fovea
    return {"disc": described(disc), "cup": described(cup), "fovea": None if fovea is None else fovea.tolist()}


def shapes_of(retina: Retina) -> dict[str, Any]:
    numbers = {segment: number for number, segment in enumerate(retina.segments(), 1)}
    segments = [
        {
            "number": numbers[segment],
            "kind": segment.kind,
            "vessel": vessel_number,
            "parent": segment.parent and numbers[segment.parent],
            "line": _flat(np.append(segment.points[:-1:4], segment.points[-1])),
            "marks": _flat(segment.stations.edges),
            "reach": round(segment.mask_width / 2, 1),
            "anchor": anchor_of(segment),
        }
        for vessel_number, vessel in enumerate(retina.vessels(), 1)
        for segment in vessel.segments
    ]
    calibre_vessels = [
        {"number": numbers[vessel.segment], "segments": [numbers[each] for each in vessel.course.segments]}
        | _calibre_vessel(retina, vessel)
        for vessel in chosen_vessels(retina, least_share=0)
    ]
    return {"segments": segments, "calibreVessels": calibre_vessels}


def _calibre_vessel(retina: Retina, vessel: CalibreVessel) -> dict[str, Any]:
    course, grade = vessel.course, vessel.course.grade
    as_artery, as_vein = (equivalent(retina, kind, ZONE_B, ALL_ROUND).swaps for kind in (ARTERY, VEIN))
    effect = float(abs(as_artery - as_vein)[crossings(retina, ZONE_B).courses.index(course)])
    return {
        "kind": course.kind,
        "width": vessel.width,
        "share": vessel.share,
        "isTicked": vessel.share >= TICKED_SHARE,
        "doubt": course.doubt,
        "doubtEffect": effect if effect > _DOUBTFUL_EFFECT and course.doubt > _DOUBTFUL_CHANCE else 0,
        "marks": _flat(vessel.stations.edges),
        "caliper": _flat(np.array(grade.edges) if grade.edges else _caliper(retina, vessel)),
        "canDivide": grade.gives_way or next_fork(retina, vessel) is not None,
        "isSwapped": grade.is_swapped,
        "isTickedByHand": grade.counts is not None,
        "givesWay": grade.gives_way,
        "hasSetWidth": grade.edges is not None,
    }


def _caliper(retina: Retina, vessel: CalibreVessel) -> Points:
    """Two edges, the vessel's width apart, where it was measured nearest to the zone's middle."""
    if len(vessel.stations.places):
        one, other = vessel.stations.edges[np.abs(retina.disc_radii(vessel.stations.places) - 2.4).argmin()]
        middle, across = (one + other) / 2, other - one
    else:
        points = vessel.segment.points
        middle, across = points[len(points) // 2], 1j * (points[-1] - points[0]) or 1
    return middle + across / abs(across) * vessel.width * np.array([-0.5, 0.5])


def segment_details(eye: Eye, number: int, place: complex) -> dict[str, Any]:
    """A segment's row of segments.csv, and its profile nearest to a place."""
    if not 1 <= number <= len(eye.segments):
        raise RetivasError("there is no such vessel")
    row, stations = eye.segments[number - 1], eye.retina.segments()[number - 1].stations
    if not len(stations.places):
        return {"row": row, "profile": None}
    at = int(np.abs(stations.places - place).argmin())
    way = np.diff(stations.edges[at])[0] / stations.widths[at]
    profile = {
        "levels": stations.profiles[at].astype(float).round(1).tolist(),
        "step": float(stations.steps[at]),
        "edges": ((stations.edges[at] - stations.places[at]) / way).real.tolist(),
        "at": _flat(stations.edges[at]),
    }
    return {"row": row, "profile": profile}


def _flat(points: Points) -> list[float]:
    return np.ascontiguousarray(points).view(float).ravel().round(2).tolist()
