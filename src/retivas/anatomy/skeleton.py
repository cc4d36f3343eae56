"""A mask's skeleton as junctions and the lines between them. The classes and the measuring both start from this."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Integers, Mask, Points
from retivas.imaging.thinning import follow_lines, thin

_AROUND = np.ones((3, 3), np.uint8)
_STEPS = np.argwhere(_AROUND) - 1
_LARGEST_RADIUS = 999  # a mask with no background has no finite one


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Places are x + iy. A radius is the distance to the mask's edge."""

    points: Points  # of all lines, one after the other
    radii: Floats
    lengths: Integers  # the points in each line
    joins: Integers  # (lines, 2): the junction at each end, or -1 at a free end
    junctions: Points
    junction_radii: Floats


def read_skeleton(mask: Mask, left_out: Mask | None = None) -> Skeleton:
    """Lines end where they enter ``left_out``. Touching pixels with three neighbours or more are one junction."""
    skeleton = thin(mask) if left_out is None else thin(mask) & ~left_out
    radii = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    forks = skeleton & (cv2.filter2D(skeleton.view(np.uint8), -1, _AROUND, borderType=cv2.BORDER_CONSTANT) > 3)
    count, labels = cv2.connectedComponents(forks.view(np.uint8))
    y, x = np.divmod(np.flatnonzero(forks), mask.shape[1])
    summed = (None, x, y, radii[y, x].clip(0, _LARGEST_RADIUS))
    sizes, across, down, fork_radii = (np.bincount(labels[y, x], each, count)[1:] for each in summed)

    pixels, starts = follow_lines(skeleton & ~forks)
    lengths = np.diff(starts, append=len(pixels))
    near = pixels[np.column_stack([starts, starts + lengths - 1])][:, :, None] + _STEPS
    near = labels[near[..., 1].clip(0, mask.shape[0] - 1), near[..., 0].clip(0, mask.shape[1] - 1)]
    first = near[:, 0].max(axis=1)
    is_taken = (lengths == 1)[:, None] & (near[:, 1] == first[:, None])  # one pixel is both ends of its line
    joins = np.column_stack([first, np.where(is_taken, 0, near[:, 1]).max(axis=1)]) - 1
    along = radii[pixels[:, 1], pixels[:, 0]].clip(0, _LARGEST_RADIUS)
    return Skeleton(pixels @ np.array([1, 1j]), along, lengths, joins, (across + 1j * down) / sizes, fork_radii / sizes)
