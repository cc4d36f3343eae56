"""Draw a view to train on, as another camera with another field of view might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.anatomy.landmarks import views
from retivas.anatomy.landmarks.views import CELL, CLOSE_SPAN, SIDE, make_warp, to_planes
from retivas.arrays import Floats, Mask
from retivas.training.camera import exposure, optics, sensor, smooth_noise
from retivas.training.landmarks.cups import flatten_cup, resize_cup
from retivas.training.landmarks.examples import LandmarkExample

_CELLS = SIDE // CELL
_Y, _X = np.indices((SIDE, SIDE), np.float32) - (SIDE - 1) / 2


def draw_view(example: LandmarkExample, is_close: bool, rng: Generator) -> tuple[Floats, Floats, Floats, Floats]:
    """The input; the disc and cup masks; the other labels, in cells; and for each output whether it is known."""
    warp, window = _close_framing(example, rng) if is_close else _wide_framing(example, rng)
    # Crops about the disc are mirrored outwards at times, and whole photos cropped, so that a frame names no camera.
    border = cv2.BORDER_REFLECT if is_close and rng.random() < 0.4 else cv2.BORDER_CONSTANT
    colour, vessel_view = example.scene.colour.view(warp, border), example.scene.vessels.view(warp)
    disc, cup = (each.view(warp) if each else np.zeros((SIDE, SIDE), np.uint8) for each in (example.disc, example.cup))
    is_flat = is_close and 0 < cup.sum() < 0.3 * disc.sum() and rng.random() < 0.06
    if is_flat or (is_close and example.cup and rng.random() < 0.3):
        shrink = 2 if is_flat else rng.triangular(0.45, 1.2, 2)
        colour, vessel_view, disc, cup = resize_cup([colour, vessel_view, disc, cup], disc, shrink)
    inside = (colour[..., 3] > 250) & window
    light = cv2.cvtColor(colour, cv2.COLOR_RGBA2RGB).astype(np.float32)
    vessels = vessel_view / np.float32(255)
    if is_flat:
        flatten_cup(light, disc, cup)
    if is_close and rng.random() < 0.5:  # the vessel model cannot read a picture of the disc alone
        vessels[:] = 0
    if example.is_fundus and rng.random() < 0.3:
        _add_patches(light, 3 if is_close else 1, rng)
    if rng.random() < 0.25:  # a poor photo hides thin vessels, or all of them
        kept = cv2.GaussianBlur(vessels, (0, 0), 3 if is_close else 0.8) - rng.uniform(0, 0.7)
        vessels *= (5 * kept + 0.7 * smooth_noise(SIDE, 4, rng)).clip(0, 1)
    if rng.random() < 0.85:
        light = optics(light, 0.3, 2.5 if is_close else 1.6, rng)
        if rng.random() < 0.12:
            light = light * np.float32(rng.uniform(0.15, 1)) + rng.uniform(0, 80, 3).astype(np.float32) * rng.random()
        elif rng.random() < 0.15:  # a burnt-out disc
            light *= rng.uniform(1, 1.7)
        elif rng.random() < (0.1 if is_close else 0.3):
            light = exposure(light, rng)
        pixels = sensor(light, rng.random() < 0.08, rng)
    else:
        pixels = cv2.convertScaleAbs(light)

    known = np.zeros(len(views.OUTPUTS), np.float32)
    masks, cells = np.zeros((2, SIDE, SIDE), np.float32), np.zeros((len(known), _CELLS, _CELLS), np.float32)
    for index, mask, is_labelled in ((views.DISC, disc, example.disc), (views.CUP, cup, is_close and example.cup)):
        if is_labelled:
            masks[index], known[index] = mask / np.float32(255), 1 if is_close else 0.15
    if not is_close:
        back = cv2.invertAffineTransform(warp)
        for index, point in ((views.DISC_CENTRE, example.centre), (views.FOVEA, example.fovea)):
            if point is not None:
                cells[index], known[index] = _peak(back @ [*point, 1], inside), 1
        if example.temporal is not None:
            direction = back[:, :2] @ example.temporal
            pair = [views.TEMPORAL_X, views.TEMPORAL_Y]
            cells[pair], known[pair] = (direction / np.hypot(*direction))[:, None, None], 1
        cells[views.FUNDUS], known[views.FUNDUS] = example.is_fundus, 1
    cells[views.DISC] = cv2.resize(inside.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    # The fovea lies only a few degrees below the disc, so a wide view that is turned further hides which way is up.
    is_level = abs(warp[0, 1]) < (0.3 if is_close else 0.07) * abs(warp[1, 1])
    cells[views.UPRIGHT], known[views.UPRIGHT] = warp[1, 1] > 0, is_level and example.is_fundus
    return to_planes(pixels, inside, vessels, is_close), masks, cells, known


def _peak(point: Floats, inside: Mask) -> Floats:
    """A small bell that sums to 1, or nothing if the point is out of the picture."""
    column, row = np.rint(point).astype(int)
    if not (0 <= column < SIDE and 0 <= row < SIDE and inside[row, column]):
        return np.zeros((_CELLS, _CELLS))
    across, down = (np.exp(-((np.arange(_CELLS) - ((at + 0.5) / CELL - 0.5)) ** 2) / (2 * 0.6**2)) for at in point)
    return np.outer(down, across) / (down.sum() * across.sum())


def _turned(centre: Floats, span: float, rng: Generator) -> Floats:
    tilt = rng.normal(0, 0.025 if rng.random() < 0.6 else 0.2)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.15 else tilt + np.pi * (rng.random() < 0.5)
    return make_warp(centre, span, angle, (rng.choice([-1, 1]), np.exp(rng.normal(0, 0.05))))


def _close_framing(example: LandmarkExample, rng: Generator) -> tuple[Floats, Mask]:
    """Mostly well framed, as on the second look. The rim of the field may cut the disc."""
    assert example.centre is not None and example.diameter
    slack = 0.22 if rng.random() < 0.35 else 0.07
    stray = 0.7 if rng.random() < 0.05 else 0.8 * slack  # a first look may be wrong, and the close-up must say so
    centre = example.centre + rng.normal(0, stray * example.diameter, 2)
    bearing, rim = rng.uniform(0, 2 * np.pi), rng.uniform(0, 100) if rng.random() < 0.1 else SIDE
    window = np.hypot(_X - 300 * np.cos(bearing), _Y - 300 * np.sin(bearing)) < 300 + rim
    if rng.random() < 0.3:
        window &= np.maximum(abs(_X - rng.normal(0, 5)), abs(_Y - rng.normal(0, 5))) < rng.uniform(70, 90)
    return _turned(centre, CLOSE_SPAN * example.diameter * np.exp(rng.normal(0, slack)), rng), window


def _wide_framing(example: LandmarkExample, rng: Generator) -> tuple[Floats, Mask]:
    """The photo's own field; or a narrower one, round or cropped, about the disc or anywhere."""
    scene = example.scene
    if rng.random() < 0.55:
        centre = scene.middle + rng.normal(0, 0.015 * scene.diameter, 2)
        return _turned(centre, scene.diameter * np.exp(rng.triangular(-0.12, 0, 0.35)), rng), np.ones_like(_X, bool)
    share = rng.uniform(0.5, 0.9)
    if example.centre is not None and rng.random() < 0.35:
        centre = example.centre + rng.normal(0, 0.04 * scene.diameter, 2)
    else:
        centre = scene.middle + rng.normal(0, (1.1 - share) / 3 * scene.diameter, 2)
    corner = rng.uniform(0.55, 0.85)
    cropped = (abs(_X) < SIDE / 2 * np.cos(corner)) & (abs(_Y) < SIDE / 2 * np.sin(corner))
    rounded = (np.hypot(_X, _Y) < SIDE / 2) & (abs(_Y) < SIDE * rng.uniform(0.36, 0.7))
    return _turned(centre, share * scene.diameter, rng), cropped if rng.random() < 0.3 else rounded


def _add_patches(light: Floats, zoom: float, rng: Generator) -> None:
    """Exudates, atrophy, glare and bleeding: bright patches that are no disc, and dark ones that are no fovea."""
    for _ in range(rng.integers(1, 4)):
        (x, y), radius = rng.uniform(-0.45, 0.45, 2) * SIDE, zoom * rng.uniform(3, 20)
        if zoom > 1 and np.hypot(x, y) < 45 + radius:
            continue
        depth = 1 - np.hypot(_X - x, _Y - y) / radius + 0.25 * smooth_noise(SIDE, int(rng.integers(6, 30)), rng)
        cover = (depth * rng.uniform(1, 6)).clip(0, 1)
        gains = np.array([0.5, 1, rng.uniform(0.3, 1.4)]) * rng.uniform(0.3, 1) * rng.choice([1, 1, -0.8])
        light *= cv2.merge([1 + np.float32(np.expm1(gain)) * cover for gain in gains])
