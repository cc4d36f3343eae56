"""The green-channel enhancement that feeds the network. Ou's paper names this stage but does not define it."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.border import extend_border, nearness_to_rim
from retivas.imaging.contrast import against_peak, blur, flatten, level_off, local_clutter, sample
from retivas.imaging.directions import crests, line_opening_range, smooth_along, strongest_lines
from retivas.imaging.gabor import GaborBank, responses_by_angle
from retivas.imaging.logistic import to_chance
from retivas.imaging.morphology import closing, dilate, top_hat
from retivas.parameters import Parameters, between

_NO_STRIPES = 100  # a Gabor kernel of zero sum and so long a wavelength is a Gaussian's second derivative


@dataclass(frozen=True)
class Steering(Parameters):
    """The filters. Lengths are in working pixels."""

    background_size: int = between(30, 8, 1000, "The width of the median that darkness is measured from.")
    shadow_offset: float = between(0.0751, 0, 100, "A larger offset amplifies shadowed areas, and their noise, less.")
    bright_limit: float = between(0.9, 0, 100, "Brightness is cut off here, so that lesions make no false ridges.")
    angles: int = between(16, 2, 90, "The number of directions that are tried.")
    line_width: float = between(0.865, 0.3, 5, "The sigma, across a vessel, of the filter that finds its direction.")
    line_length: float = between(7.65, 1, 30, "That filter's sigma along the vessel.")
    direction_sigma: float = between(2.48, 0, 10, "The reach over which directions are averaged.")
    across_sigma: float = between(0.701, 0, 10, "The blur in all directions.")
    along_sigma: float = between(4.14, 0, 20, "The blur along the vessel.")
    hat_radius: int = between(6, 1, 100, "The radius of the top-hat; wider structures are dropped.")
    reflex_radius: int = between(2, 0, 50, "A central light reflex is closed up to this radius.")
    opening_length: int = between(17, 0, 101, "The length of the line that tells vessels from blobs; 0 turns it off.")
    opening_sigma: float = between(0.688, 0, 10, "The blur before the line openings and the depths.")
    crest_width: float = between(1.3, 0.1, 10, "The width of the band, along a vessel's middle, in which neurons link.")


@dataclass(frozen=True)
class Blend(Parameters):
    """How the filters' answers, each in units of its standard deviation, add up to the stimulus."""

    offset: float = between(-6.21, -100, 100, "The constant term.")
    top_hat: float = between(2.36, -100, 100, "The weight of the top-hat of the steered picture.")
    line: float = between(3.6, -100, 100, "The weight of the line filter.")
    opening: float = between(1.65, -100, 100, "The weight of the line openings.")
    body: float = between(2.45, -100, 100, "The weight of the top-hat with the light reflex closed.")
    near_line: float = between(8.14, -100, 100, "The weight of the line filter's greatest value within one pixel.")
    depth: float = between(2.0, -100, 100, "The weight of being over half as deep as the vessel's middle.")
    noise: float = between(19.5, -100, 100, "The weight against the local noise floor.")
    rim: float = between(2.1, -100, 100, "The weight against the edge of the field.")
    knee: float = between(1.06, 0, 100, "An answer of this size counts half; 0 adds the answers as they are.")
    line_knee: float = between(0.681, 0.01, 100, "The same for the line filter.")
    sharp_level: float = between(3.09, 0, 10, "That half rises by this for each octave by which the frame was refined.")
    depth_knee: float = between(6.52, 0.01, 100, "A vessel this deep has half of the weight 'depth'.")
    depth_reach: int = between(2, 1, 50, "How far a vessel's middle is looked for.")
    noise_ceiling: float = between(1.2, 0.01, 10, "Top-hats above this are vessels, not noise.")
    noise_sigma: float = between(51.3, 4, 100, "The reach over which noise is averaged.")
    softness: float = between(1.5, 0, 100, "The sum goes through a logistic curve this wide; 0 cuts it at 0 and 1.")


@dataclass(frozen=True, eq=False)
class Steered:
    """The filters' answers, in which vessels are bright."""

    inside: Mask
    darkness: Floats
    line: Floats
    smoothed: Floats
    top_hat: Floats
    body: Floats
    opening: Floats
    depth: Floats
    crest: Mask

    def pictures(self) -> dict[str, Floats]:
        """By their titles in a figure."""
        return {
            "flattened": self.darkness,
            "line filter": self.line,
            "smoothed along the lines": self.smoothed,
            "top-hat": self.top_hat,
            "line openings": self.opening,
        }


def steer(green: Bytes, inside: Mask, settings: Steering) -> Steered:
    """Find each pixel's direction in an (H, W) green channel, smooth along it, and measure what stands out."""

    def in_deviations(response: Floats) -> Floats:
        return response / np.float32(max(float(sample(response, inside).std()), 0.01))

    darkness = flatten(extend_border(green, inside), inside, settings.background_size, settings.shadow_offset)
    np.maximum(darkness, -settings.bright_limit, out=darkness)
    aspect = max(settings.line_width / settings.line_length, 0.05)
    bank = GaborBank(settings.angles, _NO_STRIPES, settings.line_width, aspect)
    line, normals = strongest_lines(responses_by_angle(darkness, bank), settings.direction_sigma)
    smoothed = smooth_along(blur(darkness, settings.across_sigma), normals, settings.along_sigma)
    hat = top_hat(smoothed, settings.hat_radius)
    body = top_hat(closing(smoothed, settings.reflex_radius), settings.hat_radius + settings.reflex_radius)
    denoised = blur(darkness, settings.opening_sigma)
    opening = line_opening_range(denoised, settings.opening_length)
    depth = closing(np.maximum(denoised, 0), settings.reflex_radius)
    crest = crests(line, normals, settings.crest_width)
    line, hat, body, opening = map(in_deviations, (line, hat, body, opening))
    return Steered(inside, darkness, line, smoothed, hat, body, opening, depth, crest)


def blended(steered: Steered, blend: Blend, refinement: float) -> Floats:
    """The weighted sum of the filters' answers, as (H, W) float32. ``refinement`` is `Framing.refinement`."""
    total = blend.offset - blend.rim * nearness_to_rim(steered.inside)
    for weight, answer, knee in (
        (blend.top_hat, steered.top_hat, blend.knee),
        (blend.body, steered.body, blend.knee),
        (blend.opening, steered.opening, blend.knee),
        (blend.line, steered.line, blend.line_knee),
        (blend.near_line, dilate(steered.line, 1), blend.line_knee),
    ):
        total += weight * (level_off(answer, knee) if blend.knee else answer)
    level = 0.5 + blend.sharp_level * refinement
    total += blend.depth * against_peak(steered.depth, blend.depth_reach, level, blend.depth_knee)
    total -= blend.noise * local_clutter(steered.top_hat, blend.noise_ceiling, blend.noise_sigma)
    return total


def to_stimulus(steered: Steered, blend: Blend, refinement: float) -> Floats:
    """Whole grey levels from 1 to 255 in the field. Outside it they are 0, so the rim never fires."""
    total = blended(steered, blend, refinement)
    brightness = to_chance(total / blend.softness) if blend.softness else total.clip(0, 1)
    return np.rint(1 + 254 * brightness) * steered.inside
