"""Drawn pictures that are no fundus: heaps of shapes, lines, text and textures, with the statistics of real scenes."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.arrays import Bytes, Floats
from retivas.training.camera import smooth_noise

_SIDE = 384


def draw_decoy(rng: Generator) -> Bytes:
    palette = _palette(rng)
    picture = _surface(palette, rng)
    is_busy = rng.random() < 0.8
    for _ in range(int(np.exp(rng.uniform(1, 4))) if is_busy else 0):
        shape = cv2.GaussianBlur(_shape(rng), (0, 0), float(rng.choice([0.5, 0.7, 1.5, 4]))) / np.float32(255)
        picture = cv2.blendLinear(_surface(palette, rng), picture, shape, 1 - shape)
    for _ in range(rng.integers(3) if rng.random() < 0.45 else 0):
        _scribble(picture, palette[rng.integers(len(palette))] * rng.uniform(0.1, 1.3), rng)
    if rng.random() < 0.5:
        bend = np.dstack([smooth_noise(_SIDE, int(rng.integers(3, 12)), rng) for _ in range(2)]) * rng.uniform(2, 14)
        places = (np.indices((_SIDE, _SIDE))[::-1].transpose(1, 2, 0) + bend).astype(np.float32)
        picture = cv2.remap(picture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    # A plain surface in a round frame is left out: a very poor photo looks like that.
    if is_busy and rng.random() < 0.3:
        frame = cv2.circle(
            np.zeros((_SIDE, _SIDE), np.uint8), (_SIDE // 2,) * 2, int(_SIDE * rng.uniform(0.4, 0.55)), (1,), -1
        )
        picture *= frame[..., None]
    return cv2.convertScaleAbs(picture.clip(0, 255))[: int(_SIDE * rng.uniform(0.65, 1.2))]


def _palette(rng: Generator) -> Floats:
    """Often warm, like skin, wood and fur, so that colour alone does not decide."""
    kind, count = rng.random(), rng.integers(2, 8)
    if kind < 0.45:
        hue = np.cumprod(np.column_stack([np.ones(count), rng.uniform(0.35, 0.95, (count, 2))]), axis=1)
    elif kind < 0.65:
        hue = np.ones((count, 3))
    else:
        hue = rng.uniform(0.2, 1, 3) * rng.uniform(0.5, 1.3, (count, 3))
    return hue * rng.uniform(20, 255, (count, 1))


def _surface(palette: Floats, rng: Generator) -> Floats:
    """One colour, shaded, with a grain that may run one way."""
    shade = rng.uniform(0, 0.3) * smooth_noise(_SIDE, int(rng.integers(2, 6)), rng)
    for _ in range(rng.integers(3)):
        cells = np.exp(rng.uniform(2, 5.3) + rng.normal(0, 0.5, 2)).astype(int).clip(2, _SIDE)
        shade += rng.uniform(0, 0.22) * cv2.resize(rng.standard_normal(cells, np.float32), (_SIDE, _SIDE))
    light = np.exp(shade)
    return cv2.merge([light * np.float32(level) for level in palette[rng.integers(len(palette))]])


def _shape(rng: Generator) -> Bytes:
    canvas, centre = np.zeros((_SIDE, _SIDE), np.uint8), rng.uniform(0, _SIDE, 2)
    size = _SIDE * np.exp(rng.uniform(-3, -0.3) + rng.normal(0, 0.35, 2))
    box = (tuple(centre), tuple(size), rng.uniform(0, 180) * rng.integers(2))
    if (kind := rng.random()) < 0.45:
        return cv2.ellipse(canvas, box, (255,), -1 if rng.random() < 0.8 else int(rng.integers(2, 12)))
    corners = cv2.boxPoints(box) if kind < 0.75 else centre + rng.normal(0, size / 2, (rng.integers(3, 7), 2))
    return cv2.fillPoly(canvas, [corners.astype(np.int32)], (255,))


def _scribble(picture: Floats, colour: Floats, rng: Generator) -> None:
    """Text, a grid, or hairs and twigs: dark lines that are no vessels."""
    kind, ink, width = rng.random(), colour.tolist(), int(rng.integers(1, 4))
    gap, heading, curl = int(rng.integers(10, 60)), rng.uniform(0, 7), rng.uniform(0, 0.3)
    if kind < 0.25:
        text = np.zeros((_SIDE, _SIDE), np.uint8)
        for top in range(gap, _SIDE, gap):
            words = "".join(rng.choice(list("etaoinshrdlu 0123 MW"), 60))
            cv2.putText(text, words, (5, top), cv2.FONT_HERSHEY_SIMPLEX, gap / 40, (255,), 1 + gap // 30)
        picture[text > 127] = colour
    elif kind < 0.4:
        for offset in range(width):
            picture[offset::gap] = picture[:, offset :: int(gap * rng.choice([1, 1, 2, 99]))] = colour
    else:
        scatter = rng.uniform(0, 2)
        for _ in range(int(np.exp(rng.uniform(1.5, 5)))):
            angles = heading + rng.normal(0, scatter) + np.cumsum(rng.normal(0, curl, rng.integers(3, 30)))
            path = rng.uniform(0, _SIDE, 2) + 8 * np.cumsum(np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)
            cv2.polylines(picture, [path.astype(np.int32)], False, ink, width)
