"""Lines of a given width, as a round brush draws them. Places are x + iy, with pixel centres on integers."""

from itertools import pairwise

import numpy as np

from retivas.arrays import Mask, Points

_OFF_CENTRE = 0.001 + 0.002j  # so that a brush's edge never runs through pixel centres, and 2 pixels wide gives 2


def nearest_on_line(line: Points, places: Points) -> Points:
    """For each place, the nearest point on the straight pieces between the line's points."""
    line = np.append(line, line[-1])  # so that one point is a line too
    feet = _nearest_on_piece(line[:-1], line[1:], places[:, None])
    return feet[np.arange(len(places)), np.abs(feet - places[:, None]).argmin(axis=1)]


def draw_stroke(covered: Mask, line: Points, width: float) -> None:
    """Set the pixels whose centres lie within half the width. OpenCV's thick lines are up to two pixels wider."""
    radius, limits = width / 2, covered.shape[::-1]
    for start, stop in pairwise(np.append(line, line[-1]) + _OFF_CENTRE):
        ends = np.array([[start.real, start.imag], [stop.real, stop.imag]])
        left, top = np.ceil(ends.min(axis=0) - radius).astype(int).clip(0, limits)
        right, bottom = np.ceil(ends.max(axis=0) + radius).astype(int).clip(0, limits)
        pixels = np.arange(left, right) + 1j * np.arange(top, bottom)[:, None]
        covered[top:bottom, left:right] |= np.abs(pixels - _nearest_on_piece(start, stop, pixels)) <= radius


def _nearest_on_piece(start: Points, stop: Points, places: Points) -> Points:
    step = stop - start
    along = ((places - start) * step.conjugate()).real / (np.abs(step) ** 2 + 1e-12)
    return start + step * along.clip(0, 1)
