"""Labelled photos and lesion cut-outs, held in memory at the scale from which patches are drawn."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.field import find_field
from retivas.imaging.frame import Frame
from retivas.imaging.thinning import ZHANG_SUEN, thin
from retivas.io.masks import read_mask
from retivas.io.photos import Photo
from retivas.methods.net.inputs import DIAMETER, working_diameter

OVERSAMPLING = 4 / 3  # so that a patch stays sharp after its bilinear warp


@dataclass(frozen=True, eq=False)
class Example:
    picture: Bytes  # red, green, blue, field
    labels: Bytes  # the shares of vessel, artery, vein and emphasis; a crossing is both artery and vein


def make_example(
    photo: Photo, vessels: NDArray, classes: tuple[Mask, Mask] | None, own_size: bool, lesions: Mask | None = None
) -> Example:
    """``vessels`` is a mask or chances. ``lesions`` are emphasised as no vessel. ``own_size`` is as in use."""
    field = find_field(photo.pixels)
    frame = Frame(field, photo.shape, OVERSAMPLING * (working_diameter(field.diameter) if own_size else DIAMETER))
    nothing = np.zeros(photo.shape, bool)
    lesions = nothing if lesions is None else lesions
    planes = (vessels * ~lesions, *(classes or (nothing, nothing)), lesions)
    labels = frame.to_working(np.dstack([(plane * np.uint8(255)).astype(np.uint8) for plane in planes]))
    labels[thin(labels[..., 0] > 100, ZHANG_SUEN), 3] = 255
    return Example(np.dstack([frame.to_working(_colour(photo)), frame.inside * np.uint8(255)]), labels)


def cut_out_lesions(photo_path: Path, mask_path: Path) -> list[Floats]:
    """Each lesion's log brightness against its surroundings. Large ones are repeated, to be drawn more often."""
    photo = Photo(photo_path)
    frame = Frame(find_field(photo.pixels), photo.shape, DIAMETER)
    light = frame.to_working(_colour(photo)) + np.float32(8)
    marked = frame.to_working(read_mask(mask_path) * np.uint8(255)) > 127
    grown = cv2.dilate(marked.view(np.uint8), np.ones((3, 3), np.uint8))
    clear = (grown == 0) & frame.inside
    around = cv2.GaussianBlur(light * clear[..., None], (0, 0), 8) + 1e-3 * light[clear].mean(axis=0)
    around /= cv2.GaussianBlur(clear.astype(np.float32), (0, 0), 8)[..., None] + 1e-3
    shade = np.log(light / around)

    lesions = []
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(grown)
    for number, (left, top, width, height, area) in enumerate(boxes[1:], 1):
        box = np.s_[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        if area >= 30 and frame.inside[box].all():
            feathered = cv2.GaussianBlur((regions[box] == number).astype(np.float32), (0, 0), 1)
            lesions += [shade[box] * feathered[..., None]] * int(np.clip(np.sqrt(area) / 8, 1, 6))
    return lesions


def _colour(photo: Photo) -> Bytes:
    return cv2.cvtColor(photo.pixels, cv2.COLOR_GRAY2RGB) if photo.pixels.ndim == 2 else photo.pixels
