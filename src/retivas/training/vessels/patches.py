"""Draw a training patch, as another camera might have taken it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.morphology import dilate
from retivas.methods.net.inputs import STRIDE, normalise, typical_contrast
from retivas.training.camera import exposure, optics, sensor, smooth_noise
from retivas.training.vessels.examples import OVERSAMPLING, VesselExample
from retivas.training.vessels.lesions import paste_lesions

_NO_VESSEL = np.array([[[0, 255, 0, 0]]], np.uint8)  # and full trust in that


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
    exposure_chance: float = 0.0
    blank_chance: float = 0.0  # of a burnt-out or black area


# A gentle patch keeps the look of its camera, from which the network learns how that camera's vessels are drawn.
GENTLE = Variety(0.15, 0.15, other_camera=False)
HARSH = Variety(
    0.45,
    0.35,
    grey_chance=0.12,
    blur_chance=0.4,
    most_blur=3.4,
    film_chance=0.45,
    exposure_chance=0.25,
    blank_chance=0.06,
)


def draw_patch(
    example: VesselExample, lesions: Sequence[Floats], side: int, variety: Variety, rng: Generator
) -> tuple[Floats, Bytes, Bytes]:
    """The network's input; the planes vessel, trust and emphasis; and the classes on the network's coarser grid."""
    stored = example.open()
    warp = _random_warp(stored.shape[1:3], side, variety.log_zoom, rng)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture, labels, classes = (cv2.warpAffine(each, warp, (side, side), flags=flags) for each in stored)
    inside = picture[..., 3] > 127
    strength = typical_contrast(picture[..., 1], inside) / example.contrast
    light = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB).astype(np.float32)
    if lesions and rng.random() < variety.lesion_chance:
        paste_lesions(light, lesions, rng)
    if rng.random() < variety.film_chance and inside.any():
        light = _bleed(light, inside, rng)
        inside = dilate(inside.view(np.uint8), int(rng.integers(5))) > 0
    if rng.random() < variety.exposure_chance:
        light = exposure(light, rng)
    is_grey = rng.random() < variety.grey_chance
    if variety.other_camera:
        pixels = sensor(optics(light, variety.blur_chance, variety.most_blur, rng), is_grey, rng)
    else:
        pixels = cv2.convertScaleAbs(light)
    is_seen = inside
    if rng.random() < variety.blank_chance:
        pixels, is_blank = _blank_out(pixels, rng)
        is_seen = inside & ~is_blank
    # Where nothing can be seen there is no vessel. Arteries and veins are told apart by colour.
    if not is_seen.all():
        labels = cv2.copyTo(labels, is_seen.view(np.uint8), cv2.repeat(_NO_VESSEL, side, side))
        classes = cv2.copyTo(classes, is_seen.view(np.uint8))
    coarse = cv2.resize(classes, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
    return normalise(pixels, inside, strength), _to_planes(labels), _to_planes(coarse) * (not is_grey)


def _to_planes(picture: Bytes) -> Bytes:
    return np.stack(cv2.split(picture)[:3])


def _bleed(light: Floats, inside: Mask, rng: Generator) -> Floats:
    """Add or take green's detail from red and blue. Film and saturated colour can even make a vessel bright there."""
    mean = np.array(cv2.mean(light, inside.view(np.uint8))[:3])
    blue = rng.uniform(-1.2, 0.5) if rng.random() < 0.7 else rng.uniform(-4, -1)
    share = np.array([rng.uniform(-0.8, 0.3), 0, blue]) * mean / (mean[1] + 1)
    mixing = np.column_stack([np.eye(3) + np.outer(share, [0, 1, 0]), -share * mean[1]])
    mixing[2] *= rng.random() > 0.1  # no blue at all
    return np.maximum(cv2.transform(light, mixing), 0)


def _blank_out(pixels: Bytes, rng: Generator) -> tuple[Bytes, Mask]:
    """Cover a part with one level, as glare or an eyelid does; and say where the retina is gone."""
    cover = ((smooth_noise(len(pixels), 3, rng) - 0.2) * rng.uniform(2, 12)).clip(0, 1)
    level = np.full_like(pixels, rng.choice([0, 255, int(rng.integers(256))]))
    return cv2.blendLinear(level, pixels, cover, 1 - cover), cover > 0.85


def _random_warp(shape: Sequence[int], side: int, log_zoom: float, rng: Generator) -> Floats:
    """Any mirror and turn, though half stay nearly upright."""
    step = OVERSAMPLING * np.exp(rng.triangular(-log_zoom, 0, log_zoom))
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.normal(0, 0.2) + np.pi * rng.integers(2)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = step * np.array([[cos, -sin], [sin, cos]]) @ np.diag([rng.choice([-1, 1]), rng.uniform(0.92, 1.08)])
    middle, bearing = np.array(shape[::-1]) / 2, rng.uniform(0, 2 * np.pi)
    reach = np.maximum(middle - 0.36 * side * step, 0) * rng.random() ** 0.42
    centre = middle + reach * np.array([np.cos(bearing), np.sin(bearing)])
    return np.column_stack([linear, centre - linear @ [side / 2, side / 2]])
