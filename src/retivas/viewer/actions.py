"""Turn what a grader does on the page into the edits that are stored, or refuse it."""

import numpy as np

from retivas.errors import RetivasError
from retivas.measure.calibre_vessels import CalibreVessel, chosen_vessels
from retivas.measure.retina import VESSEL, Retina
from retivas.measure.vasculature import Segment
from retivas.overrides import Brush, Cup, Daughters, Disc, Edit, Fovea, Swap, Tick, Width
from retivas.overrides.choices import AtPlace
from retivas.overrides.places import segment_at, segments_along
from retivas.viewer.messages import Toggle
from retivas.viewer.open_eye import OpenEye

TICKED_SHARE = 0.5  # from which a vessel shows as ticked
_TRUE_DAUGHTER = 0.4  # of its trunk's width; a narrower one is a twig
_FURTHEST_FORK = 4  # disc radii


def edits_after(eye: OpenEye, action: Brush | Disc | Cup | Fovea | Width | Toggle) -> list[Edit]:
    if isinstance(action, Toggle):
        segment = _segment(eye.retina, action)
        if action.action in ("swap", "swap_segment"):
            return _swapped(eye, segment, with_branches=action.action == "swap")
        vessel = _calibre_vessel(eye.retina, segment)
        return _ticked(eye, vessel) if action.action == "tick" else _with_daughters(eye, vessel)
    if isinstance(action, Width):
        return [*_without(eye, Width, _calibre_vessel(eye.retina, _segment(eye.retina, action))), action]
    if not isinstance(action, Brush):
        _check_landmark(eye, action)
    return [*eye.edits, action]


def _check_landmark(eye: OpenEye, edit: Disc | Cup | Fovea) -> None:
    (height, width), column, row = eye.eye.photo.shape, round(edit.x), round(edit.y)
    # The rim may cut a disc through its centre, but a fovea must be seen to be placed.
    if not (0 <= column < width and 0 <= row < height) or (isinstance(edit, Fovea) and not eye.eye.field[row, column]):
        raise RetivasError(f"the {edit.action} cannot lie outside the photo")
    if isinstance(edit, Cup) and edit.diameter and not edit.outline_in(eye.retina.landmarks):
        raise RetivasError("the cup must lie within the disc")


def _segment(retina: Retina, place: Toggle | Width) -> Segment:
    if (index := segment_at(retina.segments(), complex(place.x, place.y))) is None:
        raise RetivasError("there is no traced vessel at that place")
    return retina.segments()[index]


def _swapped(eye: OpenEye, segment: Segment, with_branches: bool) -> list[Edit]:
    if segment.kind == VESSEL:
        raise RetivasError("this vessel has no class; paint it as an artery or a vein with the brush")
    chosen = [segment]
    if with_branches:
        chosen = next(vessel for vessel in eye.retina.vessels() if segment in vessel.segments).segments[:1]
        for each in chosen:
            chosen += [daughter for daughter in each.daughters if daughter.kind == segment.kind]
    swap = Swap.of(chosen)

    # If this undoes an earlier swap, that one goes. Swapping anew would take along branches that were swapped apart.
    segments = eye.retina.segments()
    for position, edit in reversed(list(enumerate(eye.edits))):
        if isinstance(edit, Swap) and segments.index(segment) in (covered := segments_along(segments, edit.strokes)):
            is_same = segments[covered[0]] is chosen[0] and (with_branches or len(covered) == 1)
            if not is_same or any(isinstance(later, Brush) for later in eye.edits[position:]):
                break
            return eye.edits[:position] + eye.edits[position + 1 :]
    return [*eye.edits, swap]


def _calibre_vessel(retina: Retina, segment: Segment) -> CalibreVessel:
    vessels = [each for each in chosen_vessels(retina, least_share=0) if segment in each.course.segments]
    if not vessels:
        raise RetivasError("this is no artery or vein that enters zone B")
    return max(vessels, key=lambda each: each.segment is segment)


def _without(eye: OpenEye, kind: type[AtPlace], vessel: CalibreVessel) -> list[Edit]:
    """The edits, less those of one kind that lie on a vessel."""
    segments = eye.retina.segments()

    def lies_on_it(edit: AtPlace) -> bool:
        return (index := edit.segment_in(segments)) is not None and segments[index] in vessel.course.segments

    return [edit for edit in eye.edits if not (isinstance(edit, kind) and lies_on_it(edit))]


def _ticked(eye: OpenEye, vessel: CalibreVessel) -> list[Edit]:
    """A second tick takes the first back, which restores the automatic share."""
    if vessel.course.grade.gives_way:
        return _without(eye, Daughters, vessel)
    if vessel.course.grade.counts is not None:
        return _without(eye, Tick, vessel)
    return [*eye.edits, Tick("tick", *anchor_of(vessel.segment), vessel.share < TICKED_SHARE)]


def _with_daughters(eye: OpenEye, vessel: CalibreVessel) -> list[Edit]:
    if vessel.course.grade.gives_way:
        return _without(eye, Daughters, vessel)
    if not (trunk := next_fork(eye.retina, vessel)):
        raise RetivasError("this vessel does not divide near zone B")
    return [*eye.edits, Daughters("daughters", *anchor_of(trunk))]


def next_fork(retina: Retina, vessel: CalibreVessel) -> Segment | None:
    """The segment at whose end the vessel next divides into daughters that could be measured."""

    def is_measured(daughter: Segment) -> bool:
        is_long = bool(daughter.daughters) or len(daughter.stations.widths) > 1
        return daughter.kind == vessel.segment.kind and is_long

    segments = vessel.course.segments
    for trunk in segments[segments.index(vessel.segment) :]:
        daughters = [each for each in trunk.daughters if each.mask_width >= _TRUE_DAUGHTER * trunk.mask_width]
        if retina.disc_radii(trunk.end) < _FURTHEST_FORK and sum(map(is_measured, daughters)) > 1:
            return trunk
    return None


def anchor_of(segment: Segment) -> tuple[float, float]:
    """A place that lies on this segment alone. Widths are measured clear of crossings and junctions."""
    places = segment.stations.places if len(segment.stations.places) else segment.points
    middle = complex(np.round(places[len(places) // 2], 1))
    return middle.real, middle.imag
