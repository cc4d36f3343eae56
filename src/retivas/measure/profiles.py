"""The photograph's brightness across a vessel, averaged over a short stretch of it."""

from dataclasses import dataclass, replace

import numpy as np

from retivas.arrays import Bytes, Floats, Integers, Mask, Points
from retivas.imaging.jit import kernel

SIDE = 32  # samples on either side of the centreline


@dataclass(frozen=True, eq=False)
class Profiles:
    """Lengths are in the photo's pixels. Pairs are against the normal, then along it."""

    places: Points
    normals: Points
    levels: Floats  # (n, 2 * SIDE + 1)
    steps: Floats  # between samples
    half_widths: Floats  # of the mask
    neighbours: Floats  # (n, 2): how far off the next vessel begins
    rims: Floats  # (n, 2): and the field ends
    starts_segment: Mask

    @classmethod
    def joined(cls, parts: list[Profiles]) -> Profiles:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: Integers) -> Profiles:
        return Profiles(*[values[chosen] for values in vars(self).values()])

    def best_segments(self, most: int) -> list[Integers]:
        """The profiles of each of the segments that show their shape best, being long and wide."""
        limits = np.array([0, *np.flatnonzero(self.starts_segment[1:]) + 1, len(self.steps)])
        best = np.argsort(-np.add.reduceat(self.half_widths, limits[:-1]), kind="stable")[:most]
        return [np.arange(limits[index], limits[index + 1]) for index in best]

    def segment_means(self, most: int) -> Profiles:
        """The mean profiles of the best segments."""
        segments = self.best_segments(most)
        levels, steps, half_widths = (
            np.array([values[members].mean(axis=0) for members in segments])
            for values in (self.levels, self.steps, self.half_widths)
        )
        neighbours, rims = (
            np.array([np.median(values[members], axis=0) for members in segments])
            for values in (self.neighbours, self.rims)
        )
        firsts = self[np.array([members[0] for members in segments])]
        return replace(firsts, levels=levels, steps=steps, half_widths=half_widths, neighbours=neighbours, rims=rims)


def mean_profiles(picture: Bytes, points: Points, normals: Points, runs: Integers, steps: Floats) -> Floats:
    """For each run of points (start, stop), the mean of the picture across them, at samples ``steps`` apart."""
    profiles = np.zeros((len(runs), 2 * SIDE + 1), np.float32)
    _add_profiles(np.ascontiguousarray(picture), points, normals, np.ascontiguousarray(runs), steps, profiles)
    return profiles


def sample_steps(half_widths: Floats, field_diameter: float) -> Floats:
    """Reach the background even if the mask is much too narrow, or the photo blurred."""
    return (2.6 * half_widths + 6 + field_diameter / 200) / SIDE


def distances_to(is_taken: Floats, starts: Floats, steps: Floats) -> Floats:
    """(n, 2): on each side, the first sample from ``starts`` on at which profiles of a mask are taken."""
    reach = np.arange(SIDE + 1) * steps[:, None]
    sides = np.stack([is_taken[:, SIDE::-1], is_taken[:, SIDE:]], axis=1) & (reach >= starts[:, None])[:, None]
    return np.where(sides.any(axis=2), (sides.argmax(axis=2) - 0.5) * steps[:, None], np.inf)


@kernel
def level_at(picture: Bytes, point: complex) -> float:
    """Bilinear; 0 beyond the picture."""
    x, y = point.real, point.imag
    if not (0 <= x < picture.shape[1] - 1 and 0 <= y < picture.shape[0] - 1):
        return 0.0
    column, row = np.uint64(x), np.uint64(y)  # unsigned, which spares the checks for negative indices
    right, below = column + np.uint64(1), row + np.uint64(1)
    across, down = x - column, y - row
    upper = picture[row, column] * (1 - across) + picture[row, right] * across
    lower = picture[below, column] * (1 - across) + picture[below, right] * across
    return upper + (lower - upper) * down


@kernel
def _add_profiles(picture: Bytes, points: Points, normals: Points, runs: Integers, steps: Floats, out: Floats) -> None:
    (height, width), flat = picture.shape, picture.reshape(-1)
    right, below, below_right = flat[1:], flat[width:], flat[width + 1 :]
    for run in range(len(runs)):
        share = np.float32(1 / (runs[run, 1] - runs[run, 0]))
        for index in range(runs[run, 0], runs[run, 1]):
            point, step = points[index], normals[index] * steps[run]
            reach = SIDE * steps[run] + 1
            if not (reach <= point.real < width - 2 - reach and reach <= point.imag < height - 2 - reach):
                for sample in range(2 * SIDE + 1):
                    out[run, sample] += share * level_at(picture, point + step * (sample - SIDE))
                continue
            # Clear of the border, whole numbers with 16 bits of fraction give the same three times as fast.
            x, y = int((point.real - SIDE * step.real) * 65536), int((point.imag - SIDE * step.imag) * 65536)
            step_x, step_y = round(step.real * 65536), round(step.imag * 65536)
            for sample in range(2 * SIDE + 1):
                at, across, down = np.uint64((y >> 16) * width + (x >> 16)), x & 65535, y & 65535
                upper = flat[at] * (65536 - across) + right[at] * across
                lower = below[at] * (65536 - across) + below_right[at] * across
                out[run, sample] += np.float32(upper * (65536 - down) + lower * down) * (share * np.float32(2**-32))
                x, y = x + step_x, y + step_y
