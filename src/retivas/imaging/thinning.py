"""Thin a mask to lines one pixel wide (Guo and Hall 1989), and follow those lines."""

import numpy as np

from retivas.arrays import Bytes, Integers, Mask
from retivas.imaging.jit import kernel


def _removable() -> Mask:
    """For each of the two sub-iterations and each of the 256 neighbourhoods, whether the pixel goes."""
    x = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)  # anticlockwise from east
    sides, corners, next_sides = x[::2], x[1::2], np.roll(x[::2], -1, axis=0)
    is_simple = (~sides & (corners | next_sides)).sum(axis=0) == 1
    pairs = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    facing = np.array([(x[1] | x[2] | ~x[7]) & x[0], (x[5] | x[6] | ~x[3]) & x[4]])
    return is_simple & (pairs >= 2) & (pairs <= 3) & ~facing


_REMOVABLE = _removable()


def thin(mask: Mask) -> Mask:
    padded = np.pad(mask, 1)
    pixels = np.flatnonzero(padded)
    _peel(padded.view(np.uint8).ravel(), pixels, np.empty_like(pixels), _neighbours(padded), _REMOVABLE)
    return padded[1:-1, 1:-1].copy()


def follow_lines(lines: Mask) -> tuple[Integers, Integers]:
    """For lines with no junctions: the (x, y) of all pixels in order along each line, and where each line starts."""
    padded = np.pad(lines, 1)
    pixels = np.flatnonzero(padded)
    order, is_first = np.empty_like(pixels), np.zeros(len(pixels), bool)
    _follow(padded.view(np.uint8).ravel(), pixels, _neighbours(padded), order, is_first)
    return np.column_stack(np.divmod(order, padded.shape[1])[::-1]) - 1, np.flatnonzero(is_first)


def _neighbours(picture: Mask) -> Integers:
    width = picture.shape[1]
    return np.array([1, 1 - width, -width, -width - 1, -1, width - 1, width, width + 1])


@kernel
def _peel(image: Bytes, pixels: Integers, doomed: Integers, neighbours: Integers, removable: Mask) -> None:
    count, turn, idle = len(pixels), 0, 0
    while idle < 2:
        kept = gone = 0
        for index in range(count):
            pixel, pattern = pixels[index], 0
            for bit in range(8):
                pattern |= image[pixel + neighbours[bit]] << bit
            if removable[turn, pattern]:
                doomed[gone] = pixel
                gone += 1
            else:
                pixels[kept] = pixel
                kept += 1
        for index in range(gone):
            image[doomed[index]] = 0
        count, turn, idle = kept, 1 - turn, 0 if gone else idle + 1


@kernel
def _follow(image: Bytes, pixels: Integers, neighbours: Integers, order: Integers, is_first: Mask) -> None:
    done = 0
    for most_neighbours in (1, 8):  # from line ends first; what is left then is loops
        for pixel in pixels:
            around = 0
            for step in neighbours:
                around += image[pixel + step]
            if image[pixel] and around <= most_neighbours:
                is_first[done] = True
                while image[pixel]:
                    order[done], image[pixel] = pixel, 0
                    done += 1
                    for step in neighbours:
                        if image[pixel + step]:
                            pixel += step
                            break
