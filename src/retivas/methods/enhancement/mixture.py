"""The pixel classifier of ``--method threshold``: a weighted sum of the filters' answers, fitted to labels.

Some terms say that a vessel is near, and others where its edge lies. Each levels off, so that a deep vessel does not
come out wider than a faint one.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats
from retivas.imaging.border import nearness_to_rim
from retivas.imaging.contrast import blur, local_clutter, sample
from retivas.imaging.jit import kernel
from retivas.imaging.morphology import closing, dilate
from retivas.methods.enhancement.filters import Filtered
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class Weights(Parameters):
    offset: float = between(-15.7, -100, 100, "The constant term.")
    frangi: float = between(1.66, -100, 100, "The weight of Frangi's vesselness.")
    ridge: float = between(2.43, -100, 100, "The weight of the height above the background.")
    fine: float = between(0.631, -100, 100, "The weight of the fine Gabor response.")
    near_line: float = between(16.5, -100, 100, "The weight of its greatest value within 2 pixels, over the clutter.")
    near_strong_line: float = between(-8.68, -100, 100, "The weight of that value where it is strong.")
    wide_sign: float = between(
        1.41, -100, 100, "The weight of the wide response's sign, which changes at a vessel's edge."
    )
    wide: float = between(3.85, -100, 100, "The weight of the wide Gabor response.")
    half_depth: float = between(-2.78, -100, 100, "The weight of darkness against the deepest within 2 pixels.")
    closed_depth: float = between(5.1, -100, 100, "The same within 4 pixels, once a central light reflex is closed.")
    narrow: float = between(2.33, -100, 100, "The weight of the photo's narrowness.")
    narrow_depth: float = between(8.95, -100, 100, "The weight of narrowness times half depth.")
    narrow_wide: float = between(-7.74, -100, 100, "The weight of narrowness times the wide response's sign.")
    clutter: float = between(-0.533, -100, 100, "The weight of the roughness of the ground around.")
    crowding: float = between(2.55, -100, 100, "The weight of the mean darkness around.")
    glare: float = between(1.57, -100, 100, "The weight of lying beside a bright patch.")
    rim: float = between(-4.92, -100, 100, "The weight of lying at the edge of the field.")


@dataclass(frozen=True)
class Mixture(Parameters):
    """A knee is the value at which a term reaches half of its weight."""

    weights: Weights = Weights()
    ridge_knee: float = between(1.56, 0.01, 100, "The term 'ridge' reaches half of its weight here.")
    fine_knee: float = between(1.6, 0.01, 100, "The term 'fine' reaches half of its weight here.")
    line_knee: float = between(0.904, 0.01, 100, "The term 'near_line' reaches half of its weight here.")
    strong_line_knee: float = between(10.8, 0.01, 100, "The term 'near_strong_line' reaches half of its weight here.")
    sign_knee: float = between(1.88, 0.01, 100, "The term 'wide_sign' reaches half of its weight here.")
    wide_knee: float = between(4.42, 0.01, 100, "The term 'wide' reaches half of its weight here.")
    depth_knee: float = between(5.27, 0.01, 100, "The term 'half_depth' reaches half of its weight here.")
    glare_knee: float = between(1.1, 0.01, 100, "The term 'glare' reaches half of its weight here.")
    depth_blur: float = between(0.226, 0, 10, "The blur of the darkness before its depth is judged.")
    clutter_ceiling: float = between(1.73, 0.01, 10, "Gabor responses above this are vessels, not clutter.")
    clutter_sigma: float = between(14.5, 4, 100, "The reach over which clutter is averaged.")
    softness: float = between(1.3, 0, 100, "The sum goes through a logistic curve this wide; 0 leaves it as it is.")


def mix(filtered: Filtered, mixture: Mixture) -> Floats:
    """The classifier's answer: 0 to 1, and about one half on a vessel's edge."""
    total = evidence(filtered, mixture)
    return 0.5 + 0.5 * np.tanh(total / (2 * mixture.softness)) if mixture.softness else total


def evidence(filtered: Filtered, mixture: Mixture) -> Floats:
    """The weighted sum of the terms: positive on a vessel."""
    weights, narrow = mixture.weights, narrowness(filtered)
    clutter = local_clutter(filtered.fine, mixture.clutter_ceiling, mixture.clutter_sigma)
    line = dilate(filtered.fine, 2)
    depth = np.maximum(blur(filtered.darkness, mixture.depth_blur), 0)
    closed = closing(depth, 2)

    total = cv2.addWeighted(
        filtered.vesselness, weights.frangi, clutter, weights.clutter, weights.offset + narrow * weights.narrow
    )
    cv2.scaleAdd(nearness_to_rim(filtered.inside), weights.rim, total, total)
    even = np.ones_like(total)
    for weight, values, knee, knee_scale in (
        (weights.ridge, filtered.ridges, mixture.ridge_knee, even),
        (weights.fine, filtered.fine, mixture.fine_knee, even),
        (weights.near_line, line, mixture.line_knee, clutter),
        (weights.near_strong_line, line, mixture.strong_line_knee, even),
        (weights.wide_sign + narrow * weights.narrow_wide, filtered.wide, mixture.sign_knee, clutter),
        (weights.wide, filtered.wide, mixture.wide_knee, even),
        (weights.crowding, blur(depth, mixture.clutter_sigma), 2.0, even),
        (weights.glare, blur(filtered.glare, 4), mixture.glare_knee, even),
    ):
        _add_levelled_off(total, np.float32(weight), values, np.float32(knee), knee_scale)
    for weight, values, radius in (
        (weights.half_depth + narrow * weights.narrow_depth, depth, 2),
        (weights.closed_depth, closed, 4),
    ):
        _add_against_peak(total, np.float32(weight), values, np.float32(mixture.depth_knee), dilate(values, radius))
    return total


def narrowness(filtered: Filtered) -> float:
    """How narrow this photo's vessels are on the working frame, from 0 to 1, by the depth that a blur takes.

    Scaling by the field's diameter does not even this out: it depends on the camera's angle and sharpness.
    """
    on_vessels = filtered.inside & (filtered.fine > 1.5)
    sharp, blurred = (float(sample(blur(filtered.darkness, sigma), on_vessels).mean()) for sigma in (1, 2.5))
    return float(np.interp(sharp / max(blurred, 1e-6), [1.44, 1.62], [0, 1]))


@kernel
def _add_levelled_off(total: Floats, weight: np.float32, values: Floats, knee: np.float32, knee_scale: Floats) -> None:
    for y in range(total.shape[0]):
        for x in range(total.shape[1]):
            total[y, x] += weight * values[y, x] / (abs(values[y, x]) + knee * knee_scale[y, x])


@kernel
def _add_against_peak(total: Floats, weight: np.float32, depth: Floats, knee: np.float32, peak: Floats) -> None:
    """The term is 0 at half the depth of the deepest pixel nearby, which is where a vessel's edge is drawn."""
    for y in range(total.shape[0]):
        for x in range(total.shape[1]):
            total[y, x] += weight * (depth[y, x] - np.float32(0.5) * peak[y, x]) / (peak[y, x] + knee)
