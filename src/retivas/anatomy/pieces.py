"""Cut a vessel mask into short pieces of centreline, and give every vessel pixel to one of them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retivas.anatomy.skeleton import read_skeleton
from retivas.arrays import Floats, Integers, Mask, Points

_LONGEST = 56  # points in a piece
_SHORTEST = 4
_END_LENGTH = 12  # points that give a piece's direction at an end


@dataclass(frozen=True, eq=False)
class Pieces:
    """A branch runs from junction to junction, and has one piece or more. Places are x + iy."""

    points: Points  # of all centrelines, piece after piece
    radii: Floats  # of the mask at each point
    owners: Integers  # the piece of each point
    branches: Integers  # the branch of each piece
    ends: Points  # (pieces, 2)
    headings: Points  # (pieces, 2): the unit direction in which each end points

    def __len__(self) -> int:
        return len(self.branches)

    @cached_property
    def middles(self) -> Points:
        return self.mean(self.points.real) + 1j * self.mean(self.points.imag)

    @cached_property
    def axes(self) -> Points:
        """The unit direction from the first end to the second."""
        return unit(self.ends[:, 1] - self.ends[:, 0])

    def mean(self, values: Floats) -> Floats:
        """For each piece, of values at the points."""
        return np.bincount(self.owners, values) / np.bincount(self.owners)

    def nearest(self, shape: tuple[int, int], rows: Integers, columns: Integers) -> Integers:
        """The piece that is nearest to each of some pixels. Half the resolution is enough for that."""
        owners = np.full([(side + 1) // 2 for side in shape], -1, np.int32)
        owners[self.points.imag.astype(int) // 2, self.points.real.astype(int) // 2] = self.owners
        is_free = (owners < 0).view(np.uint8)
        _, seeds = cv2.distanceTransformWithLabels(is_free, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        return owners[owners >= 0].take(seeds.take(rows // 2 * seeds.shape[1] + columns // 2) - 1)


def cut_into_pieces(vessels: Mask) -> Pieces:
    skeleton = read_skeleton(vessels)
    is_long = skeleton.lengths >= _SHORTEST
    lengths, is_kept = skeleton.lengths[is_long], np.repeat(is_long, skeleton.lengths)
    points, radii = skeleton.points[is_kept], skeleton.radii[is_kept].clip(0, 50)

    counts = -(-lengths // _LONGEST)
    branch = np.repeat(np.arange(len(lengths)), lengths)
    along = np.arange(len(points)) - (lengths.cumsum() - lengths)[branch]
    owners = (counts.cumsum() - counts)[branch] + along * counts[branch] // lengths[branch]
    sizes = np.bincount(owners)
    first, last = sizes.cumsum() - sizes, sizes.cumsum() - 1
    # A junction bends the skeleton for about a radius, so directions are taken from further in.
    skip = np.minimum(np.column_stack([radii[first], radii[last]]), sizes[:, None] // 4).astype(int)
    reach = np.minimum(skip + _END_LENGTH, sizes[:, None] - 1)
    outer, inner = (points[np.column_stack([first, last]) + steps * [1, -1]] for steps in (skip, reach))
    ends = points[np.column_stack([first, last])]
    return Pieces(points, radii, owners, np.repeat(np.arange(len(lengths)), counts), ends, unit(outer - inner))


def unit(directions: Points) -> Points:
    return directions / (np.abs(directions) + 1e-9)
