"""Make a square picture look as another camera might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.arrays import Bytes, Floats


def optics(light: Floats, blur_chance: float, most_blur: float, rng: Generator) -> Floats:
    """Defocus or sharpening, the veil of a cataract, and uneven lighting."""
    side = len(light)
    if rng.random() < blur_chance:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.4, most_blur))
    elif rng.random() < 0.12:
        light = cv2.addWeighted(light, 1.8, cv2.GaussianBlur(light, (0, 0), rng.uniform(0.7, 2)), -0.8, 0)
    if rng.random() < 0.25:
        veil = (rng.uniform(0.1, 0.4) + 0.15 * smooth_noise(side, 3, rng)).clip(0, 0.7)
        light = cv2.blendLinear(light, cv2.resize(cv2.blur(light[::8, ::8], (7, 7)), (side, side)), 1 - veil, veil)
    if rng.random() < 0.35:
        light *= cv2.merge([np.exp(0.2 * smooth_noise(side, int(rng.integers(2, 6)), rng))] * 3)
    return light


def sensor(light: Floats, is_grey: bool, rng: Generator) -> Bytes:
    """Colour response, grain, tone curve and compression."""
    side, mixing = len(light), np.eye(3)
    if is_grey:
        mixing = np.array([[0.0, 1.0, 0.0] if rng.random() < 0.6 else [0.3, 0.59, 0.11]])
    elif rng.random() < 0.7:
        gains = np.exp(rng.normal(0, [0.15, 0.2, 0.5]) + rng.normal(-0.1, 0.2))
        mixing = (mixing + rng.uniform(-0.04, 0.12, (3, 3)) * rng.random()) * gains[:, None]
    light = cv2.transform(light, mixing)
    if rng.random() < 0.3:
        cells = int(side / rng.uniform(1, 2.4))
        grain = cv2.resize(rng.random((cells, cells, len(mixing)), np.float32) - 0.5, (side, side))
        light = light + grain * np.float32(rng.uniform(0.02, 0.1) * np.median(light[::8, ::8]) + 1)
    pixels = cv2.convertScaleAbs(np.maximum(light, 0))
    if rng.random() < 0.4:
        pixels = cv2.LUT(pixels, np.rint(255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))).astype(np.uint8))
    if rng.random() < 0.15:
        _, packed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])
        pixels = np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))
    return pixels


def exposure(light: Floats, rng: Generator) -> Floats:
    """A flash so strong that red clips, one so weak that few levels are left, or the shadow of a small pupil."""
    side, kind = len(light), rng.random()
    if kind < 0.35:
        red = float(np.median(light[::8, ::8, 0])) + 1
        return light * np.float32(np.clip(rng.uniform(200, 420) / red, 1, 4))
    if kind < 0.7:
        return light * np.float32(rng.uniform(0.15, 0.5))
    shadow = 1 - rng.uniform(0.5, 0.92) * (1.5 * smooth_noise(side, 2, rng) + 0.3).clip(0, 1)
    return light * cv2.merge([shadow] * 3)


def smooth_noise(side: int, cells: int, rng: Generator) -> Floats:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
