"""Filters that follow the direction of the lines in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.imaging.contrast import blur


@dataclass(frozen=True, eq=False)
class Normals:
    """For each pixel, the unit vector across the line that it lies on, with x to the right and y down."""

    x: Floats
    y: Floats


def strongest_lines(responses: Iterable[tuple[float, Floats]], sigma: float) -> tuple[Floats, Normals]:
    """From oriented filters' (angle across the line, response) pairs: the greatest response, and the lines' normals.

    The angles are doubled, as a line has no sense, and averaged over ``sigma`` pixels by their squared responses.
    """
    responses = iter(responses)
    angle, first = next(responses)
    best, energy = first.copy(), np.square(np.maximum(first, 0))
    cosines, sines = energy * np.float32(np.cos(2 * angle)), energy * np.float32(np.sin(2 * angle))
    for angle, response in responses:
        np.maximum(best, response, out=best)
        np.square(np.maximum(response, 0, out=energy), out=energy)
        cv2.scaleAdd(energy, np.cos(2 * angle), cosines, cosines)
        cv2.scaleAdd(energy, np.sin(2 * angle), sines, sines)
    across = cv2.phase(blur(cosines, sigma), blur(sines, sigma)) / 2
    return best, Normals(np.cos(across), np.sin(across))


def smooth_along(image: Floats, normals: Normals, sigma: float) -> Floats:
    """Blur an (H, W) picture along its lines and not across them, which removes noise and keeps thin vessels."""
    total, weights = image.copy(), 1.0
    for sigmas in (0.4, 0.8, 1.3, 1.9) if sigma else ():
        weight = float(np.exp(-(sigmas**2) / 2))
        for side in (-1, 1):
            cv2.scaleAdd(_sampled(image, -normals.y, normals.x, side * sigmas * sigma), weight, total, total)
        weights += 2 * weight
    return total / np.float32(weights)


def crests(image: Floats, normals: Normals, width: float) -> Mask:
    """The bands, about ``width`` pixels wide, along the tops of the bright lines."""
    one_side, other_side = (_sampled(image, normals.x, normals.y, side * width) for side in (-1, 1))
    return (image > one_side) & (image > other_side)


def line_opening_range(image: Floats, length: int, angles: int = 12) -> Floats:
    """The greatest opening by a line of any direction, less the least: high on a bright line, and 0 on a blob."""
    reach = length // 2
    most, least = np.full_like(image, -np.inf), np.full_like(image, np.inf)
    for angle in np.arange(angles) * np.pi / angles:
        direction = np.array([np.sin(angle), np.cos(angle)])
        longest = round(reach * np.abs(direction).max())
        offsets = np.rint(np.arange(-longest, longest + 1)[:, None] * direction / np.abs(direction).max()).astype(int)
        line = np.zeros((2 * reach + 1,) * 2, np.uint8)
        line[tuple((reach + offsets).T)] = 1
        opened = cv2.morphologyEx(image, cv2.MORPH_OPEN, line)
        np.maximum(most, opened, out=most)
        np.minimum(least, opened, out=least)
    return most - least


def _sampled(image: Floats, x: Floats, y: Floats, distance: float) -> Floats:
    """The picture as seen from each pixel at a distance along its own vector."""
    columns, rows = np.arange(image.shape[1], dtype=np.float32), np.arange(image.shape[0], dtype=np.float32)[:, None]
    step = np.float32(distance)
    return cv2.remap(image, columns + step * x, rows + step * y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
