"""The change of arc over chord between two aligned photos, between the same two places on each vessel."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from retivas.measure.curves import arc_length, arc_over_chord
from retivas.measure.retina import ARTERY, VEIN, VESSEL, Retina
from retivas.statistics import Estimate, mean_of
from retivas.study.alignment import Alignment

_NEAR, _STILL_BESIDE, _SHORTEST = 1 / 300, 1 / 60, 1 / 8  # of the field's diameter
_FEWEST_VESSELS = 3


def tortuosity_changes(first: Retina, second: Retina, alignment: Alignment) -> dict[str, Estimate]:
    """The mean over vessels, by kind."""
    stretches = list(_stretches(first, second, alignment))
    by_kind = {kind: [change for own, change in stretches if kind in (own, VESSEL)] for kind in (ARTERY, VEIN, VESSEL)}
    return {kind: mean_of(changes) for kind, changes in by_kind.items() if len(changes) >= _FEWEST_VESSELS}


def _stretches(first: Retina, second: Retina, alignment: Alignment) -> Iterator[tuple[str, float]]:
    """The first photo's vessels are moved onto the second, so that another view of the curved retina drops out."""
    others, size = second.vessels(), second.field_of_view.diameter
    points = np.concatenate([each.points for each in others])
    owners = np.repeat(np.arange(len(others)), [len(each.points) for each in others])
    tree = cKDTree(points[:, None].view(float), balanced_tree=False)
    for vessel in first.vessels():
        if len(vessel.points) < _SHORTEST * first.frame.diameter:
            continue
        moved = alignment.to_second(vessel.points)
        distances, nearest = tree.query(moved[::4, None].copy().view(float))
        if not (is_near := distances < _NEAR * size).any():
            continue
        twin = np.bincount(owners[nearest[is_near]]).argmax()
        start, stop = np.flatnonzero(is_near & (owners[nearest] == twin))[[0, -1]]
        low, high = sorted(nearest[[start, stop]])
        before, after = moved[4 * start : 4 * stop + 1], points[low : high + 1]
        if (
            arc_length(before) < _SHORTEST * size
            or np.abs(after[::8, None] - before[::8]).min(axis=1).max() > _STILL_BESIDE * size
        ):
            continue
        if (earlier := arc_over_chord(before)) and (later := arc_over_chord(after)):
            kind = vessel.segments[0].kind
            yield kind if kind == others[twin].segments[0].kind else VESSEL, later - earlier
