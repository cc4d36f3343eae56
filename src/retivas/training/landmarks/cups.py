"""Cups of other sizes than the labelled eyes have."""

from collections.abc import Sequence

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats


def resize_cup(layers: Sequence[Bytes], disc: Bytes, shrink: float) -> list[Bytes]:
    """Draw the inside of the disc towards its centre, or away from it for a ``shrink`` under 1. Its edge stays.

    A ``shrink`` of 2, the most that does not fold the picture, takes a cup-to-disc ratio of .45 to .26.
    """
    moments = cv2.moments(disc)
    if not moments["m00"]:
        return list(layers)
    centre_x, centre_y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    radius = np.sqrt(moments["m00"] / 255 / np.pi)
    y, x = np.indices(disc.shape, np.float32)
    depth = (1 - np.hypot(x - centre_x, y - centre_y) / radius).clip(0)
    stretch = ((shrink - 1) * depth).astype(np.float32)
    source_x, source_y = x + (x - centre_x) * stretch, y + (y - centre_y) * stretch
    return [cv2.remap(layer, source_x, source_y, cv2.INTER_LINEAR) for layer in layers]


def flatten_cup(light: Floats, disc: Bytes, cup: Bytes) -> None:
    """Give the cup the rim's colour, as in a crowded disc that shows none."""
    rim = (cv2.erode(disc, np.ones((9, 9), np.uint8)) > 127) & (cv2.dilate(cup, np.ones((15, 15), np.uint8)) < 128)
    if rim.any():
        tissue = cv2.GaussianBlur(cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8)), (0, 0), 2) + 1
        cover = cv2.GaussianBlur(cv2.erode(disc, np.ones((17, 17), np.uint8)), (0, 0), 4)[..., None] / np.float32(255)
        light *= 1 + cover * (np.minimum(np.median(tissue[rim], axis=0) / tissue, 1) - 1)
