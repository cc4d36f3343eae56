"""A pixel classifier that was fitted to labelled photos, cut by a plain rule. It is from neither paper."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.errors import RetivasError
from retivas.imaging.contrast import sample
from retivas.imaging.field import Field
from retivas.imaging.morphology import remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.enhancement.filters import Filters, apply_filters
from retivas.methods.enhancement.mixture import Mixture, mix
from retivas.methods.framing import Framing, nothing_found
from retivas.methods.protocol import VesselMap, graded
from retivas.parameters import between, one_of


@dataclass(frozen=True)
class ThresholdParameters(Framing):
    """The filters, the classifier's weights, and the rule that cuts its answer."""

    filters: Filters = Filters()
    mixture: Mixture = Mixture()
    rule: str = one_of("level", "otsu", "share", "hysteresis", about="The cut: level, otsu, share or hysteresis.")
    level: float = between(0.54, 0, 1, "The rule 'level' keeps what is above this.")
    share: float = between(0.113, 0, 1, "The rule 'share' keeps this share of the field, brightest first.")
    low_level: float = between(0.52, 0, 1, "Hysteresis keeps what is above this and joined to a seed.")
    high_level: float = between(0.8, 0, 1, "The seeds of hysteresis are above this.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low_level > self.high_level:
            raise RetivasError("low_level is above high_level")


PRESETS = {"default": ThresholdParameters()}


def find_vessels(photo: Photo, field: Field, parameters: ThresholdParameters, rng: np.random.Generator) -> VesselMap:
    """Filter, classify each pixel, cut, and remove small blobs."""
    frame = parameters.frame(field, photo)
    green = frame.to_working(photo.green)
    if parameters.is_blank(green, frame):
        return nothing_found(frame, green)
    filtered = apply_filters(green, frame.inside, parameters.filters)
    feature = mix(filtered, parameters.mixture)
    stages = {"green": green, **filtered.pictures(), "feature": feature}
    vessels, level = apply_rule(feature, frame.inside, parameters)
    vessels = remove_small_blobs(vessels, parameters.min_blob)
    return VesselMap(frame, graded(vessels, 2 * (feature - level)) * frame.inside, stages, {"level": level})


def apply_rule(feature: Floats, inside: Mask, parameters: ThresholdParameters) -> tuple[Mask, float]:
    """The mask, and the level at which its edges lie."""
    level = parameters.low_level if parameters.rule == "hysteresis" else parameters.level
    if parameters.rule == "otsu":
        level = (cv2.threshold(cv2.convertScaleAbs(feature[inside], alpha=255), 0, 1, cv2.THRESH_OTSU)[0] + 0.5) / 255
    elif parameters.rule == "share":
        level = float(np.quantile(sample(feature, inside), 1 - parameters.share))
    vessels = (feature > level) & inside
    if parameters.rule == "hysteresis":
        _, regions = cv2.connectedComponents(vessels.view(np.uint8), connectivity=8)
        vessels &= np.isin(regions, regions[feature > parameters.high_level])
    return vessels, level
