"""Cut a vessel mask into branches, and find how they meet."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Integers, Mask
from retivas.imaging.thinning import ZHANG_SUEN, thin

_AROUND = np.ones((3, 3), np.uint8)
_JUNCTION_RADIUS = 3  # two forks this close are one crossing
_END_LENGTH = 14  # pixels of a branch that give its direction at a junction


@dataclass(frozen=True, eq=False)
class Branches:
    """Branches are numbered from 1. A meeting is two branch ends at one junction."""

    count: int
    points: Integers  # (n, 2) the rows and columns of the centrelines
    owners: Integers  # the branch of each
    meetings: Integers  # (n, 2) branches
    places: Integers  # (n, 2) the junction's row and column
    straightness: Floats  # 1 where one runs straight on into the other, -1 where it doubles back
    arms: Integers  # how many branches end at that junction


def find_branches(vessels: Mask) -> Branches:
    skeleton = thin(vessels, ZHANG_SUEN)
    forks = skeleton & (cv2.filter2D(skeleton.view(np.uint8), -1, _AROUND, borderType=cv2.BORDER_CONSTANT) > 3)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _JUNCTION_RADIUS + 1,) * 2)
    zones = cv2.dilate(forks.view(np.uint8), disc)
    centreline = skeleton & (zones == 0)
    _, labels = cv2.connectedComponents(centreline.view(np.uint8))
    count, junctions = cv2.connectedComponents(zones)
    y, x = np.divmod(np.flatnonzero(zones.view(bool)), vessels.shape[1])
    area, *sums = (np.bincount(junctions[y, x], each, count) for each in (None, y, x))
    centres = np.column_stack(sums) / np.maximum(area, 1)[:, None]

    points = np.column_stack(np.divmod(np.flatnonzero(centreline), vessels.shape[1]))
    owners = labels[tuple(points.T)]
    near = (points[:, None] + np.argwhere(_AROUND) - 1).clip(0, np.array(vessels.shape) - 1)
    touched = junctions[near[..., 0], near[..., 1]].max(axis=1)
    ends = np.unique(np.column_stack([touched, owners])[touched > 0], axis=0)
    places = centres[ends[:, 0]]

    # Pair each end with every pixel of its branch, and average the offsets of those that are near.
    order = np.argsort(owners, kind="stable")
    first, after = (np.searchsorted(owners[order], ends[:, 1], side) for side in ("left", "right"))
    which, members = _ranges(first, after)
    offsets = points[order[members]] - places[which]
    is_near = np.hypot(*offsets.T) < _END_LENGTH + _JUNCTION_RADIUS
    directions = np.column_stack([np.bincount(which, axis * is_near, len(ends)) for axis in offsets.T])
    directions = directions / (np.hypot(*directions.T)[:, None] + 1e-9)

    one, other = _ranges(np.arange(len(ends)) + 1, np.searchsorted(ends[:, 0], ends[:, 0], "right"))
    return Branches(
        count=int(owners.max(initial=0)),
        points=points,
        owners=owners,
        meetings=np.column_stack([ends[one, 1], ends[other, 1]]),
        places=np.rint(places[one]).astype(int),
        straightness=-(directions[one] * directions[other]).sum(axis=1),
        arms=np.bincount(ends[:, 0])[ends[one, 0]],
    )


def _ranges(starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """For many ranges at once: which range each value belongs to, and the values."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) - np.repeat(np.cumsum(lengths) - lengths - starts, lengths)
