"""Add the filters' answers up to one feature.

Some terms say that a vessel is near, and others where its edge lies. Each levels off, so that a deep vessel does not
come out wider than a faint one.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats
from retivas.imaging.contrast import blur, sample
from retivas.imaging.jit import kernel
from retivas.imaging.morphology import dilate, erode
from retivas.methods.enhancement.filters import Filtered
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class Weights(Parameters):
    offset: float = between(-15.7, -100, 100)
    frangi: float = between(1.66, -100, 100)
    ridge: float = between(2.43, -100, 100)  # height above the background
    fine: float = between(0.631, -100, 100)  # the fine Gabor response
    near_line: float = between(16.5, -100, 100)  # its greatest value within 2 px, over the clutter
    near_strong_line: float = between(-8.68, -100, 100)
    wide_sign: float = between(1.41, -100, 100)  # the wide response changes sign at a vessel's edge
    wide: float = between(3.85, -100, 100)
    half_depth: float = between(-2.78, -100, 100)  # darkness against the deepest within 2 px
    closed_depth: float = between(5.1, -100, 100)  # the same within 4 px, once a central light reflex is closed
    narrow: float = between(2.33, -100, 100)  # the photo's narrowness
    narrow_depth: float = between(8.95, -100, 100)  # narrowness times half depth: sharp vessels show their own edge
    narrow_wide: float = between(-7.74, -100, 100)  # narrowness times the wide response's sign
    clutter: float = between(-0.533, -100, 100)  # the roughness of the ground around
    crowding: float = between(2.55, -100, 100)  # the mean darkness around
    glare: float = between(1.57, -100, 100)  # beside a bright patch
    rim: float = between(-4.92, -100, 100)  # at the edge of the field


@dataclass(frozen=True)
class Mixture(Parameters):
    """A knee is the value at which a term reaches half of its weight."""

    weights: Weights = Weights()
    ridge_knee: float = between(1.56, 0.01, 100)
    fine_knee: float = between(1.6, 0.01, 100)
    line_knee: float = between(0.904, 0.01, 100)
    strong_line_knee: float = between(10.8, 0.01, 100)
    sign_knee: float = between(1.88, 0.01, 100)
    wide_knee: float = between(4.42, 0.01, 100)
    depth_knee: float = between(5.27, 0.01, 100)
    glare_knee: float = between(1.1, 0.01, 100)
    depth_blur: float = between(0.226, 0, 10)
    clutter_ceiling: float = between(1.73, 0.01, 10)  # responses above this are vessels, not clutter
    clutter_sigma: float = between(14.5, 4, 100)
    softness: float = between(1.3, 0, 100)  # the sum goes through a logistic curve this wide; 0 leaves it as it is


def mix(filtered: Filtered, mixture: Mixture) -> Floats:
    """The feature that a method segments: 0 to 1, and about one half on a vessel's edge."""
    total = evidence(filtered, mixture)
    return 0.5 + 0.5 * np.tanh(total / (2 * mixture.softness)) if mixture.softness else total


def evidence(filtered: Filtered, mixture: Mixture) -> Floats:
    """The weighted sum of the terms: positive on a vessel."""
    weights, narrow = mixture.weights, narrowness(filtered)
    quiet = (filtered.fine < mixture.clutter_ceiling).astype(np.float32)
    roughness = blur(np.abs(filtered.fine) * quiet, mixture.clutter_sigma)
    clutter = (roughness + 0.02) / (blur(quiet, mixture.clutter_sigma) + 0.02)
    line = dilate(filtered.fine, 2)
    depth = np.maximum(blur(filtered.darkness, mixture.depth_blur), 0)
    closed = erode(dilate(depth, 2), 2)

    total = cv2.addWeighted(
        filtered.vesselness, weights.frangi, clutter, weights.clutter, weights.offset + narrow * weights.narrow
    )
    cv2.scaleAdd(blur((~filtered.inside).astype(np.float32), 5), weights.rim, total, total)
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
