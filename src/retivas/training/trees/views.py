"""A labelled photo as the shipped vessel model sees it through other cameras."""

import cv2
import numpy as np
from numpy.random import Generator

from retivas.anatomy.landmarks.finding import locate
from retivas.anatomy.tree_inputs import Evidence
from retivas.arrays import Bytes
from retivas.evaluation.datasets import Case
from retivas.imaging.field import find_field
from retivas.imaging.outlines import Outline
from retivas.io.masks import ARTERY_BIT, VEIN_BIT
from retivas.io.models import LANDMARKS, load_model
from retivas.methods.net import NetParameters, run_model, score_of
from retivas.methods.net.inputs import MULTIPLE, normalise
from retivas.training.camera import exposure, optics, sensor
from retivas.training.vessels.examples import in_colour
from retivas.training.vessels.sources import read_case


class LabelledEye:
    def __init__(self, case: Case) -> None:
        photo, _, classes = read_case(case)
        self._seen = seen = run_model(load_model(), photo, find_field(photo.pixels))
        assert classes and seen.pixels is not None
        disc = locate(load_model(task=LANDMARKS), seen.frame, seen.pixels, seen.score).disc
        self._disc = disc and Outline(seen.frame.points_to_working(disc.points))
        self._colour = seen.frame.to_working(in_colour(photo))
        arteries, veins = (seen.frame.to_working(mask * np.uint8(255)) > 100 for mask in classes)
        self._truth = (arteries & ~veins) * np.uint8(ARTERY_BIT) + (veins & ~arteries) * np.uint8(VEIN_BIT)

    def look(self, is_harsh: bool, rng: Generator) -> tuple[Evidence, Bytes]:
        """The vessel model's answer, and the codes of people's arteries and veins on the same grid."""
        frame = self._seen.frame
        zoom = np.exp(rng.triangular(-0.3, -0.05, 0.1)) if is_harsh else 1
        side = int(zoom * max(frame.shape)) // MULTIPLE * MULTIPLE
        middle = (np.array(frame.shape[::-1]) - 1) / 2
        warp = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(0, 360) if is_harsh else 0, zoom)
        warp[:, 2] += (side - 1) / 2 - middle
        pixels = cv2.warpAffine(self._colour, warp, (side, side))
        field, truth = (
            cv2.warpAffine(each, warp, (side, side), flags=cv2.INTER_NEAREST)
            for each in (frame.inside.view(np.uint8), self._truth)
        )
        if is_harsh:
            light = pixels.astype(np.float32)
            light = exposure(light, rng) if rng.random() < 0.25 else light
            pixels = sensor(optics(light, 0.4, 2.2, rng), False, rng)
        (logits,), classes = load_model()(normalise(pixels, field > 0))
        vessels = score_of(logits, field > 0, NetParameters()) > 0.5
        disc = self._disc and Outline(self._disc.points @ warp[:, :2].T + warp[:, 2])
        return Evidence.of(vessels, classes, disc, zoom * frame.diameter), truth
