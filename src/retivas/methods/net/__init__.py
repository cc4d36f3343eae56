"""The learned method: a small U-Net, run with ONNX Runtime. docs/model.md is its model card."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.imaging.colour import without_tint
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.imaging.logistic import to_chance
from retivas.imaging.morphology import small_blobs
from retivas.io.devices import CPU
from retivas.io.models import Model, ModelPath, load_model
from retivas.io.photos import Photo
from retivas.methods.net.inputs import MULTIPLE, STRIDE, normalise, working_diameter
from retivas.methods.protocol import VesselMap
from retivas.parameters import Parameters, between

_SLACK = 8  # working pixels
_SURROUNDINGS = 4  # a sigma in working pixels
_LEVELS_PER_LOGIT = 16
_SCORES = np.append(0, to_chance((np.arange(1, 256) - 127.5) / _LEVELS_PER_LOGIT)).astype(np.float32)


@dataclass(frozen=True)
class NetParameters(Parameters):
    diameter: int = between(0, 0, 4000, "The field's diameter in working pixels; 0 chooses it by the photo.")
    threshold: float = between(0.5, 0.001, 0.999, "The probability above which a pixel is vessel; lower finds more.")
    smoothing: float = between(1.2, 0, 10, "The blur of the network's answer in working pixels, which steadies lines.")
    ridge_gain: float = between(0.25, 0, 10, "How much a faint line is lifted against its surroundings.")
    min_blob: int = between(240, 0, 100_000, "Blobs of fewer working pixels than this are removed.")


@dataclass(frozen=True)
class Net:
    """The method, with the shipped model or a user's."""

    model: ModelPath = None
    device: str = CPU
    PRESETS: ClassVar = {"default": NetParameters()}

    def with_model(self, model: ModelPath) -> Net:
        return replace(self, model=model)

    def on_device(self, device: str) -> Net:
        return replace(self, device=device)

    def find_vessels(
        self, photo: Photo, field: Field, parameters: NetParameters, rng: np.random.Generator
    ) -> VesselMap:
        return run_model(load_model(self.model, device=self.device), photo, field, parameters)


NET = Net()


def run_model(model: Model, photo: Photo, field: Field, parameters: NetParameters = NetParameters()) -> VesselMap:
    diameter = parameters.diameter or _snug_diameter(field.diameter)
    frame = Frame(field, photo.shape, diameter, multiple=MULTIPLE)
    pixels = without_tint(frame.to_working(photo.pixels, is_exact=True), frame.inside)
    planes = normalise(pixels, frame.inside)
    (logits,), classes = model(planes)
    score = score_of(logits, frame.inside, parameters)
    has_classes = pixels.ndim == 3 and model.knows_artery_vein
    stages = {"normalised green": planes[1], "score": score}
    return VesselMap(frame, score, stages, class_logits=classes if has_classes else None, pixels=pixels)


def _snug_diameter(field_diameter: float) -> int:
    """Just under a multiple of the grid's step, as a field a pixel over it would cost 32 more rows and columns."""
    return round(working_diameter(field_diameter) / MULTIPLE) * MULTIPLE - _SLACK


def score_of(logits: Floats, inside: Mask, parameters: NetParameters) -> Floats:
    """The logistic curve, moved so that the threshold falls on one half. Small blobs are put just below that.

    All steps work on whole numbers or short binary fractions, so every processor gets the same mask.
    """
    levels = _blurred(np.rint(logits * _LEVELS_PER_LOGIT), parameters.smoothing)
    coarse = _blurred(np.rint(cv2.resize(levels, None, fx=1 / STRIDE, fy=1 / STRIDE)), _SURROUNDINGS / STRIDE)
    shift = _LEVELS_PER_LOGIT * math.log(parameters.threshold / (1 - parameters.threshold))
    against = np.rint(8 * (parameters.ridge_gain * coarse + shift - 127.5)) / 8
    levels *= 1 + parameters.ridge_gain
    steps = cv2.subtract(levels, cv2.resize(against, logits.shape[::-1]), dtype=cv2.CV_8U)
    steps *= inside.view(np.uint8)
    steps.put(small_blobs(steps > 127, parameters.min_blob), 127)
    return cv2.LUT(steps, _SCORES)


def _blurred(levels: Floats, sigma: float) -> Floats:
    """With a Gaussian in 64ths."""
    taps = np.rint(64 * cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma)) / 64
    taps[len(taps) // 2] += 1 - taps.sum()
    return cv2.sepFilter2D(levels, -1, taps, taps)
