"""Drawn photos with vessels of known width and course. Points are complex numbers."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from retivas.anatomy.landmarks.places import Landmarks
from retivas.imaging.field import whole_picture
from retivas.imaging.outlines import Outline
from retivas.io.masks import from_codes
from retivas.measure.panel import measure
from retivas.measure.photo_info import PhotoInfo
from retivas.measure.retina import Retina

ARTERY, VEIN = 1, 2
PROFILES = {  # darkness against the distance from the centreline, in half-depth widths
    "flat": lambda x, width: ((0.5 - x) * width + 0.5).clip(0, 1),
    "round": lambda x, width: np.sqrt((1 - 3 * x**2).clip(0)),
    "bell": lambda x, width: 0.5 ** (4 * x**2),
}


def line(start, stop):
    return np.linspace(start, stop, int(3 * abs(stop - start)))


def ray(centre, degrees, near, far):
    return centre + np.exp(1j * np.radians(degrees)) * line(near, far)


class Phantom:
    def __init__(self, size=600, profile="flat", reflex=0.0, blur=0.0, noise=0.0, mask_error=0.0, disc=None):
        self.size, self.profile, self.reflex, self.blur, self.noise = size, PROFILES[profile], reflex, blur, noise
        self.mask_error, self.disc = (
            mask_error,
            disc and Outline.circle(np.array([disc[0].real, disc[0].imag]), 2 * disc[1]),
        )
        self.darkness, self.codes = np.zeros((size, size)), np.zeros((size, size), np.uint8)

    def shade(self, distance, width):
        return self.profile(distance / width, width) - self.reflex * np.exp(-0.5 * (distance / (0.12 * width)) ** 2)

    def add(self, points, width, kind=ARTERY):
        xy, band = np.column_stack([points.real, points.imag]), np.zeros_like(self.codes)
        y, x = cv2.polylines(band, [xy.astype(np.int32)], False, 1, int(3.2 * width) + 4).nonzero()
        distance = cKDTree(xy).query(np.column_stack([x, y]))[0]
        self.darkness[y, x] = np.maximum(self.darkness[y, x], self.shade(distance, width))
        self.codes[y, x] |= np.uint8(kind) * (distance <= (width + self.mask_error) / 2)
        return self

    @property
    def green(self):
        light = np.linspace(105, 135, self.size) * (1 - 0.35 * self.darkness)
        light = cv2.GaussianBlur(light, (0, 0), self.blur) if self.blur else light
        return np.rint(light + np.random.default_rng(0).normal(0, self.noise, light.shape)).astype(np.uint8)

    @property
    def pixels(self):
        return (self.green[..., None] * [1.7, 1, 0.4]).clip(0, 255).astype(np.uint8)

    @property
    def artery_vein(self):
        return from_codes(self.codes)

    def retina(self, fovea=None):
        landmarks = Landmarks(self.disc, fovea=fovea and np.array([fovea.real, fovea.imag]))
        return Retina(
            self.green, whole_picture(self.codes.shape), self.codes > 0, self.codes, landmarks, has_own_vessels=True
        )

    def panel(self, **options):
        return measure(self.retina(**options), PhotoInfo())

    def measured(self, raw=False, **options):
        return self.panel(**options).raw if raw else self.panel(**options).values


def star(arteries, veins, size=1000, radius=90, **options):
    """Straight vessels that leave a disc in the middle, arteries and veins by turns."""
    centre = size / 2 * (1 + 1j) + 0.3
    phantom = Phantom(size, disc=(centre, radius), **options)
    for kind, widths, first in ((ARTERY, arteries, 7), (VEIN, veins, 31)):
        for index, width in enumerate(widths):
            phantom.add(ray(centre, first + 51 * index, 0.8 * radius, 0.47 * size), width, kind)
    return phantom
