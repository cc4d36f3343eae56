"""Thin a mask to lines one pixel wide, and follow those lines."""

import numpy as np

from retivas.arrays import Bytes, Integers, Mask
from retivas.imaging.jit import kernel

_AROUND = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)  # all neighbourhoods, anticlockwise from east


def _guo_hall(x: Mask) -> Mask:
    """For each of the two sub-iterations and each neighbourhood, whether the pixel goes."""
    sides, corners, next_sides = x[::2], x[1::2], np.roll(x[::2], -1, axis=0)
    is_simple = (~sides & (corners | next_sides)).sum(axis=0) == 1
    pairs = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    facing = np.array([(x[1] | x[2] | ~x[7]) & x[0], (x[5] | x[6] | ~x[3]) & x[4]])
    return is_simple & (pairs >= 2) & (pairs <= 3) & ~facing


def _zhang_suen(x: Mask) -> Mask:
    """With the departures that make it equal scikit-image's, pixel for pixel, as published clDice figures use that."""
    (east, north, west, south), count = x[::2], x.sum(axis=0)
    has_one_arm = (~x & np.roll(x, -1, axis=0)).sum(axis=0) == 1
    facing = np.array([east & south & (north | west), north & west & (east | south)])
    rule = has_one_arm & (count >= 2) & (count <= 6) & ~facing
    rule[0, [5, 13, 20, 22, 24, 48, 52, 54, 65, 80, 88, 96, 112, 129, 192, 193]] ^= True
    rule[1, [3, 6, 7, 12, 20, 24, 28, 65, 80, 97, 99, 133, 192, 208]] ^= True
    return rule


GUO_HALL = _guo_hall(_AROUND)  # 1989; it leaves no staircase corners, so lines are easy to follow
ZHANG_SUEN = _zhang_suen(_AROUND)  # 1984


def thin(mask: Mask, rule: Mask = GUO_HALL) -> Mask:
    padded = np.pad(np.ascontiguousarray(mask), 1)
    pixels = np.flatnonzero(padded)
    _peel(padded.view(np.uint8).ravel(), pixels, np.empty_like(pixels), _neighbours(padded), rule)
    return padded[1:-1, 1:-1].copy()


def follow_lines(lines: Mask) -> tuple[Integers, Integers]:
    """For lines with no junctions: the (x, y) of all pixels in order along each line, and where each line starts."""
    padded = np.pad(np.ascontiguousarray(lines), 1)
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
            above, below = np.uint64(pixel + neighbours[2]), np.uint64(pixel + neighbours[6])
            if not (image[above] & image[below] & image[np.uint64(pixel - 1)] & image[np.uint64(pixel + 1)]):
                for bit in range(8):
                    pattern |= image[np.uint64(pixel + neighbours[bit])] << bit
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
