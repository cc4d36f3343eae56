"""A vessel's full width at half depth, from the photograph's own pixels. The mask only says where to look."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retivas.arrays import Bytes, Floats, Integers, Points
from retivas.imaging.jit import kernel

_SIDE = 48  # samples on either side of the centreline
_PARABOLA = np.array([-2, 3, 6, 7, 6, 3, -2]) / 21  # Savitzky and Golay's: it calms noise and keeps a dip's depth
_NARROWEST = 0.7  # of the mask's width less 3 pixels; a narrower dip is noise, or one side of a light reflex
_LEAST_DEPTH = 0.7  # grey levels


def mean_profiles(picture: Bytes, points: Points, normals: Points, runs: Integers, steps: Floats) -> Floats:
    """For each run of points (start, stop), the mean of the picture across them, at samples ``steps`` apart."""
    profiles = np.zeros((len(runs), 2 * _SIDE + 1), np.float32)
    _add_profiles(np.ascontiguousarray(picture), points, normals, np.ascontiguousarray(runs), steps, profiles)
    return profiles


def sample_steps(half_widths: Floats) -> Floats:
    """Reach the background even if the mask is much too narrow."""
    return (3.6 * half_widths + 12) / _SIDE


def find_edges(profiles: Floats, blocked: Floats, half_widths: Floats, steps: Floats) -> Floats:
    """Each profile's two half-depth edges, in pixels from its middle; NaN where they cannot be had.

    ``blocked`` is above one half where a sample lies on any vessel or outside the field. The background comes from the
    sides that have no neighbour. The depth is that of the darkest point, and the edges are the outermost crossings, so
    that a central light reflex is passed over. Where a close neighbour keeps one side from coming back to half
    depth, the other edge is mirrored.
    """
    offsets = np.arange(-_SIDE, _SIDE + 1)
    distance, pixel, rows = np.abs(offsets), 1 / steps[:, None], np.arange(len(profiles))
    masked = half_widths[:, None] * pixel
    within = distance <= masked + 0.5 * pixel
    padded = np.pad(profiles, [(0, 0), (3, 3)], "edge")
    calm = sliding_window_view(padded, len(_PARABOLA), axis=1) @ _PARABOLA
    floor = np.where(within, calm, np.inf).argmin(axis=1)
    is_neighbour = (blocked > 0.3) & (distance > 1.25 * masked + 1.5 * pixel)
    is_close = is_neighbour & (distance < 1.25 * masked + 4 * pixel)
    touches = np.column_stack([is_close[:, :_SIDE].any(axis=1), is_close[:, _SIDE:].any(axis=1)])

    width = 2 * masked
    for _ in range(2):  # the second time, the background is placed by the width that was found
        near = np.minimum(1.2 * width + pixel, _SIDE - 6)
        window = (distance >= near) & (distance <= np.maximum(1.6 * width + 3.5 * pixel, near + 1))
        is_clean, levels, places = [], [], []
        for half in (np.s_[:, :_SIDE], np.s_[:, _SIDE + 1 :]):
            count = window[half].sum(axis=1)
            is_clean.append(~(is_neighbour[half] & (distance[half[1]] <= 2 * width + 5 * pixel)).any(axis=1))
            levels.append((profiles[half] * window[half]).sum(axis=1) / count)
            places.append(window[half] @ offsets[half[1]].astype(float) / count)
        slope = (is_clean[0] & is_clean[1]) * (levels[1] - levels[0]) / (places[1] - places[0])
        hemmed_in = np.where(distance <= 2 * width + 5 * pixel, calm, 0).max(axis=1)
        level = np.select(is_clean, [levels[0] - slope * places[0], levels[1]], hemmed_in)
        darkness = level[:, None] + slope[:, None] * offsets - profiles
        depth = level + slope * offsets[floor] - calm[rows, floor]
        edges = _crossings(darkness - depth[:, None] / 2, within, floor)
        is_lost = np.abs(edges) > 1.2 * masked + 1.5 * pixel
        edges = np.where(is_lost & touches & ~is_lost[:, ::-1], -edges[:, ::-1], edges)
        is_found = (
            (depth > _LEAST_DEPTH) & (np.abs(edges) < 1.5 * masked + 3 * pixel).all(axis=1) & (np.diff(edges)[:, 0] > 1)
        )
        width = np.where(is_found[:, None], np.diff(edges), 2 * masked)
    is_found &= width[:, 0] > _NARROWEST * (2 * masked - 3 * pixel)[:, 0]
    return np.where(is_found[:, None], edges * steps[:, None], np.nan)


def _crossings(excess: Floats, within: Floats, floor: Integers) -> Floats:
    """On each side, where ``excess`` first falls below 0 past the vessel's outermost dark sample."""
    edges, index, rows = [], np.arange(excess.shape[1]), np.arange(len(excess))
    for sign in (-1, 1):
        values, start = excess[:, ::sign], floor if sign > 0 else index[-1] - floor
        start = np.maximum(start, np.where(within & (values > 0), index, 0).max(axis=1))
        is_past = (values <= 0) & (index > start[:, None])
        first = np.where(is_past.any(axis=1), is_past.argmax(axis=1), index[-1])
        before, after = values[rows, first - 1], values[rows, first]
        edges.append(sign * (first - 1 - _SIDE + (before / np.maximum(before - after, 1e-9)).clip(0, 1)))
    return np.column_stack(edges)


@kernel
def level_at(picture: Bytes, point: complex) -> float:
    """Bilinear; 0 beyond the picture."""
    x, y = point.real, point.imag
    if not (0 <= x < picture.shape[1] - 1 and 0 <= y < picture.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    across, down = x - column, y - row
    upper = picture[row, column] * (1 - across) + picture[row, column + 1] * across
    lower = picture[row + 1, column] * (1 - across) + picture[row + 1, column + 1] * across
    return upper + (lower - upper) * down


@kernel
def _add_profiles(picture: Bytes, points: Points, normals: Points, runs: Integers, steps: Floats, out: Floats) -> None:
    (height, width), flat = picture.shape, picture.reshape(-1)
    right, below, below_right = flat[1:], flat[width:], flat[width + 1 :]
    for run in range(len(runs)):
        share = np.float32(1 / (runs[run, 1] - runs[run, 0]))
        for index in range(runs[run, 0], runs[run, 1]):
            point, step = points[index], normals[index] * steps[run]
            reach = _SIDE * steps[run] + 1
            if not (reach <= point.real < width - 2 - reach and reach <= point.imag < height - 2 - reach):
                for sample in range(2 * _SIDE + 1):
                    out[run, sample] += share * level_at(picture, point + step * (sample - _SIDE))
                continue
            # Clear of the border, whole numbers with 16 bits of fraction give the same three times as fast.
            x, y = int((point.real - _SIDE * step.real) * 65536), int((point.imag - _SIDE * step.imag) * 65536)
            step_x, step_y = round(step.real * 65536), round(step.imag * 65536)
            for sample in range(2 * _SIDE + 1):
                at, across, down = np.uint64((y >> 16) * width + (x >> 16)), x & 65535, y & 65535
                upper = flat[at] * (65536 - across) + right[at] * across
                lower = below[at] * (65536 - across) + below_right[at] * across
                out[run, sample] += np.float32(upper * (65536 - down) + lower * down) * (share * np.float32(2**-32))
                x, y = x + step_x, y + step_y
