"""Haemorrhages cut out of diseased photos, to be pasted into patches as hard negatives."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from retivas.arrays import Floats
from retivas.imaging.field import find_field
from retivas.imaging.frame import Frame
from retivas.io.masks import read_mask
from retivas.io.photos import Photo
from retivas.methods.net.inputs import DIAMETER
from retivas.training.vessels.examples import in_colour


def cut_out_lesions(photo_path: Path, mask_path: Path) -> list[Floats]:
    """Each lesion's log brightness against its surroundings. Large ones are repeated, to be drawn more often."""
    photo = Photo(photo_path)
    frame = Frame(find_field(photo.pixels), photo.shape, DIAMETER)
    light = frame.to_working(in_colour(photo)) + np.float32(8)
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


def paste_lesions(light: Floats, lesions: Sequence[Floats], rng: Generator) -> None:
    """Haemorrhages, and their negatives as bright lesions, at times as many as in heavy disease."""
    side = len(light)
    for _ in range(1 + rng.integers(side * side // 10_000 + 1) * rng.choice([1, 1, 1, 3])):
        shade, zoom = np.rot90(lesions[int(rng.integers(len(lesions)))], int(rng.integers(4))), rng.uniform(0.6, 1.5)
        shade = cv2.resize(shade, None, fx=zoom, fy=zoom)[:side, :side]
        strength = rng.uniform(0.7, 1.6) if rng.random() < 0.75 else -rng.uniform(0.7, 2)
        top, left = (rng.integers(side - length + 1) for length in shade.shape[:2])
        light[top : top + shade.shape[0], left : left + shade.shape[1]] *= np.exp(np.float32(strength) * shade)
