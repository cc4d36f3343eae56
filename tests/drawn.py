"""Drawn photos, whose field and vessels are known exactly."""

import cv2
import numpy as np


def disc(shape, centre, radius):
    rows, columns = np.indices(shape)
    return np.hypot(columns - centre[0], rows - centre[1]) <= radius


def eye(size=480, seed=0):
    """An RGB photo, its vessel mask and its field."""
    rng = np.random.default_rng(seed)
    field = disc((size, size), ((size - 1) / 2,) * 2, 0.47 * size)
    lines = np.zeros((size, size), np.uint8)
    along = np.linspace(0.03, 0.5, 80)
    for angle in np.linspace(0, 2 * np.pi, 14, endpoint=False):
        bend = angle + 0.15 * np.sin(along * rng.uniform(8, 16) + rng.uniform(0, 6))
        points = size * (0.5 + along[:, None] * np.column_stack([np.cos(bend), np.sin(bend)]))
        width = max(1, round(size * rng.uniform(0.005, 0.01)))
        cv2.polylines(lines, [np.rint(points).astype(np.int32)], False, 1, width)
    shade = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), size / 700)[..., None] * [0.12, 0.3, 0.1]
    light = np.linspace(0.75, 1.1, size)[None, :, None] * [200, 110, 50] * (1 - shade)
    pixels = (light + rng.normal(0, 1.2, light.shape)) * field[..., None]
    return np.rint(pixels).clip(0, 255).astype(np.uint8), (lines > 0) & field, field


def ridge(size=96, angle=0.0, sigma=1.5):
    """A bright straight line of height 1 through the middle, normal to ``angle``."""
    rows, columns = np.indices((size, size)) - size // 2
    return np.exp(-((columns * np.cos(angle) + rows * np.sin(angle)) ** 2) / (2 * sigma**2)).astype(np.float32)


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def overlap(first, second):
    return np.sum(first & second) / np.sum(first | second)
