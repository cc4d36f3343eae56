"""Photos with their labels at the scale from which patches are drawn. They wait on disk, so any number fits."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Mask
from retivas.evaluation.datasets import Strokes
from retivas.imaging.field import find_field
from retivas.imaging.frame import Frame
from retivas.imaging.morphology import dilate
from retivas.imaging.thinning import ZHANG_SUEN, thin
from retivas.io.photos import Photo
from retivas.methods.net.inputs import MULTIPLE, typical_contrast, working_diameter

OVERSAMPLING = 4 / 3  # so that a patch stays sharp after its bilinear warp
_DOUBTFUL_BAND = 4  # pixels beside a stroke of untrue width, which may or may not be vessel
_CROSSING_REACH = 24  # pixels
_WIDE_STROKE_TRUST = 0.35  # such observers leave small vessels out
_WIDE_CLASS_TRUST = 0.6


@dataclass(frozen=True, eq=False)
class Labels:
    """Planes of an example's size, each 0 to 255."""

    vessel: Bytes
    trust: Bytes  # the weight of ``vessel`` in the loss
    emphasis: Bytes  # further weight, which the recipe scales
    classes: Bytes  # (height, width, 3): artery, vein and crossing; all 0 where that is unknown


@dataclass(frozen=True)
class VesselExample:
    """A file of three pictures with four channels: colour and field; vessel, trust and emphasis; and the classes."""

    path: Path
    contrast: float  # the whole photo's, which a patch cannot know

    @classmethod
    def save(cls, path: Path, photo: Photo, frame: Frame, labels: Labels) -> VesselExample:
        colour, field = frame.to_working(in_colour(photo)), frame.inside * np.uint8(255)
        parts = [colour], [labels.vessel, labels.trust, labels.emphasis], [labels.classes]
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.stack([np.dstack([*planes, field]) for planes in parts]))
        reduced = cv2.resize(colour[..., 1], None, fx=1 / OVERSAMPLING, fy=1 / OVERSAMPLING)
        return cls(path, typical_contrast(reduced, cv2.resize(field, reduced.shape[::-1]) > 127))

    def open(self) -> Bytes:
        """(3, height, width, 4). Only what is looked at is read."""
        return np.asarray(np.load(self.path, mmap_mode="r"))


def example_frame(photo: Photo) -> Frame:
    field = find_field(photo.pixels)
    return Frame(field, photo.shape, OVERSAMPLING * working_diameter(field.diameter), multiple=MULTIPLE)


def drawn_labels(frame: Frame, vessels: Mask, classes: tuple[Mask, Mask] | None, strokes: Strokes) -> Labels:
    """People's labels. Strokes of untrue width say where a vessel runs, but not where its edges are."""
    vessel = frame.to_working(vessels * np.uint8(255))
    centrelines = thin(vessel > 100, ZHANG_SUEN) * np.uint8(255)
    trust = np.full(frame.shape, 255, np.uint8)
    if strokes != "true":
        core = np.maximum((vessel > 127) * np.uint8(255), centrelines) if strokes == "thin" else dilate(centrelines, 1)
        is_doubtful = (dilate(vessel, _DOUBTFUL_BAND if strokes == "thin" else 1) > 100) & (core == 0)
        vessel, trust = dilate(core, 1), trust * ~is_doubtful
    planes = np.zeros((*frame.shape, 3), np.uint8)
    if classes:
        arteries, veins = classes
        planes = frame.to_working(np.dstack([arteries & ~veins, veins & ~arteries, arteries & veins]) * np.uint8(255))
        # Some maps give vessels of unknown class the colour of a crossing.
        near_artery, near_vein = (dilate(planes[..., index].copy(), _CROSSING_REACH) > 127 for index in (0, 1))
        planes[..., 2] *= near_artery & near_vein
    if strokes == "wide":
        return Labels(vessel, _scaled(trust, _WIDE_STROKE_TRUST), 0 * centrelines, _scaled(planes, _WIDE_CLASS_TRUST))
    return Labels(vessel, trust, centrelines, planes)


def class_planes(vessel: Bytes, artery_chance: Floats, crossing_chance: Floats) -> Bytes:
    """`Labels.classes` from a model's chances."""
    single = vessel * (1 - crossing_chance)
    return cv2.convertScaleAbs(cv2.merge([single * artery_chance, single * (1 - artery_chance), vessel - single]))


def in_colour(photo: Photo) -> Bytes:
    return cv2.cvtColor(photo.pixels, cv2.COLOR_GRAY2RGB) if photo.pixels.ndim == 2 else photo.pixels


def _scaled(planes: NDArray, factor: float) -> Bytes:
    return cv2.convertScaleAbs(planes, alpha=factor)
