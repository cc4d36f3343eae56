"""Photos with what is known of their landmarks, held in memory at the scale from which views are drawn."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retivas.anatomy.landmarks.places import Landmarks
from retivas.anatomy.landmarks.views import Pyramid, Scene
from retivas.arrays import Floats, Mask
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.landmark_sets import LandmarkCase
from retivas.imaging.field import find_field
from retivas.imaging.frame import Frame
from retivas.imaging.outlines import Outline
from retivas.io.masks import read_mask
from retivas.io.models import load_model
from retivas.io.photos import Photo
from retivas.methods.net import run_model

_SHRINK = 0.7  # of the vessel network's frame; a disc then has about the pixels of a close-up
_TOWARDS_FOVEA: dict[str | None, Floats] = {"left": np.array([1, 0.12]), "right": np.array([-1, 0.12])}


@dataclass(frozen=True, eq=False)
class LandmarkExample:
    """In the scene's pixels. None is unknown, and adds nothing to the loss."""

    scene: Scene
    is_fundus: bool = True
    centre: Floats | None = None
    diameter: float | None = None
    fovea: Floats | None = None
    temporal: Floats | None = None
    disc: Pyramid | None = None
    cup: Pyramid | None = None


def make_scene(photo: Photo) -> tuple[Scene, Frame]:
    found = run_model(load_model(), photo, find_field(photo.pixels))
    frame = Frame(found.frame.field, photo.shape, _SHRINK * min(found.frame.diameter, 1150))
    score = frame.to_working(found.frame.to_photo(found.score)).clip(0, 1)
    return Scene.of(frame.to_working(photo.pixels), frame.inside, score, frame.diameter), frame


def make_example(case: LandmarkCase) -> LandmarkExample:
    try:
        photo = Photo(case.photo)
        scene, frame = make_scene(photo)
        disc, cup = (read_mask(path) if path else None for path in (case.disc, case.cup))
        if any(mask is not None and mask.shape != photo.shape for mask in (disc, cup)):
            raise PhotoError("the photo and its masks differ in size")
        if disc is not None and not 0 < disc.mean() < 0.6:
            raise PhotoError(f"{case.disc} is {disc.mean():.0%} white, so it is no disc mask")
    except PhotoError as error:
        raise RetivasError(f"{case.photo}: {error}") from error

    def stored(mask: Mask | None) -> Pyramid | None:
        return None if mask is None else Pyramid(frame.to_working(mask * np.uint8(255)))

    centre, diameter = case.disc_centre, case.disc_diameter
    if disc is not None:
        outline = max(Outline.all_in(disc), key=lambda each: each.diameter)
        centre, diameter = (outline.centre[0], outline.centre[1]), outline.diameter
    offset = np.subtract(case.fovea, centre) if case.fovea and centre else _TOWARDS_FOVEA.get(case.side)
    return LandmarkExample(
        scene,
        centre=frame.points_to_working(centre) if centre else None,
        diameter=diameter and diameter * frame.diameter / frame.field.diameter,
        fovea=frame.points_to_working(case.fovea) if case.fovea else None,
        temporal=None if offset is None else offset / (np.hypot(*offset) + 1e-6),
        disc=stored(disc),
        cup=stored(cup),
    )


def completed(example: LandmarkExample, found: Landmarks) -> LandmarkExample:
    """Fill in what people have not labelled from what a model found, unless it contradicts what they have."""
    disc, temporal = found.disc, found.temporal
    if (
        disc is None
        or temporal is None
        or (example.centre is not None and np.hypot(*(disc.centre - example.centre)) > 0.2 * disc.diameter)
    ):
        return example
    sureness = np.hypot(*temporal)
    agrees = example.temporal is None or example.temporal @ temporal > 0
    height, width = example.scene.vessels.picture.shape

    def stored(outline: Outline | None) -> Pyramid | None:
        return Pyramid(cv2.blur(outline.mask((height, width)) * np.uint8(255), (3, 3))) if outline else None

    return replace(
        example,
        centre=disc.centre if example.centre is None else example.centre,
        diameter=example.diameter or disc.diameter,
        temporal=temporal / sureness if example.temporal is None and sureness > 0.6 else example.temporal,
        fovea=found.fovea if example.fovea is None and agrees else example.fovea,
        disc=example.disc or stored(disc),
        cup=example.cup or stored(found.cup),
    )
