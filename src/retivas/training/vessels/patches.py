"""Draw a training patch, as another camera might have taken it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from retivas.arrays import Floats, Mask
from retivas.imaging.morphology import dilate
from retivas.methods.net.inputs import normalise
from retivas.training.camera import optics, sensor
from retivas.training.vessels.examples import OVERSAMPLING, Example


@dataclass(frozen=True)
class Variety:
    """How far patches stray from their photo."""

    log_zoom: float  # 0.42 spans cameras of 30 to 60 degrees
    lesion_chance: float
    other_camera: bool = True
    grey_chance: float = 0.0
    blur_chance: float = 0.0
    most_blur: float = 0.0
    film_chance: float = 0.0  # of green bleeding into red and blue, and of a rim that the field takes in


# A gentle patch keeps the look of its camera, from which the network learns how that camera's vessels are drawn.
GENTLE = Variety(0.15, 0.2, other_camera=False)
ORDINARY = Variety(0.42, 0.45, grey_chance=0.08, blur_chance=0.25, most_blur=1.8)
HARSH = Variety(0.5, 0.35, grey_chance=0.16, blur_chance=0.45, most_blur=3.6, film_chance=0.5)


def draw_patch(
    example: Example, lesions: Sequence[Floats], side: int, variety: Variety, rng: Generator
) -> tuple[Floats, Floats, Floats]:
    """The network's input (3, side, side), the labels (4, side, side) and the field (side, side)."""
    warp = _random_warp(example.picture.shape[:2], side, variety.log_zoom, rng)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture, labels = (cv2.warpAffine(a, warp, (side, side), flags=flags) for a in (example.picture, example.labels))
    inside = picture[..., 3] > 127
    light = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB).astype(np.float32)
    if lesions and rng.random() < variety.lesion_chance:
        _paste_lesions(light, lesions, rng)
    if variety.film_chance and rng.random() < variety.film_chance and inside.any():
        light = _bleed(light, inside, rng)
        inside = dilate(inside.view(np.uint8), int(rng.integers(5))) > 0
    is_grey = variety.other_camera and rng.random() < variety.grey_chance
    if is_grey:
        labels[..., 1:3] = 0  # arteries and veins are told apart by colour
    if variety.other_camera:
        pixels = sensor(optics(light, variety.blur_chance, variety.most_blur, rng), is_grey, rng)
    else:
        pixels = cv2.convertScaleAbs(light)
    return normalise(pixels, inside), labels.transpose(2, 0, 1) * (inside / np.float32(255)), inside.astype(np.float32)


def _bleed(light: Floats, inside: Mask, rng: Generator) -> Floats:
    """Add or take green's detail from red and blue. Film and saturated colour can even make a vessel bright in red."""
    mean = np.array(cv2.mean(light, inside.view(np.uint8))[:3])
    share = np.array([rng.uniform(-0.8, 0.3), 0, rng.uniform(-1.2, 0.5)]) * mean / (mean[1] + 1)
    mixing = np.column_stack([np.eye(3) + np.outer(share, [0, 1, 0]), -share * mean[1]])
    return np.where(inside[..., None], np.maximum(cv2.transform(light, mixing), 0), light)


def _random_warp(shape: Sequence[int], side: int, log_zoom: float, rng: Generator) -> Floats:
    """Any mirror and turn, though half stay nearly upright."""
    step = OVERSAMPLING * np.exp(rng.triangular(-log_zoom, 0, log_zoom))
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.normal(0, 0.2) + np.pi * rng.integers(2)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = step * np.array([[cos, -sin], [sin, cos]]) @ np.diag([rng.choice([-1, 1]), rng.uniform(0.92, 1.08)])
    middle, bearing = np.array(shape[::-1]) / 2, rng.uniform(0, 2 * np.pi)
    reach = np.maximum(middle - 0.36 * side * step, 0) * rng.random() ** 0.35
    centre = middle + reach * np.array([np.cos(bearing), np.sin(bearing)])
    return np.column_stack([linear, centre - linear @ [side / 2, side / 2]])


def _paste_lesions(light: Floats, lesions: Sequence[Floats], rng: Generator) -> None:
    """Haemorrhages, and their negatives as bright lesions. The labels stay, so these are hard negatives."""
    side = len(light)
    for _ in range(rng.integers(2, 16)):
        shade, zoom = np.rot90(lesions[int(rng.integers(len(lesions)))], int(rng.integers(4))), rng.uniform(0.6, 1.5)
        shade = cv2.resize(shade, None, fx=zoom, fy=zoom)[:side, :side]
        strength = rng.uniform(0.7, 1.6) if rng.random() < 0.75 else -rng.uniform(0.7, 2)
        top, left = (rng.integers(side - length + 1) for length in shade.shape[:2])
        light[top : top + shade.shape[0], left : left + shade.shape[1]] *= np.exp(np.float32(strength) * shade)
