"""The chain of filters (Memari section 2.3)."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.border import extend_border
from retivas.imaging.contrast import clahe, flatten, median_background, sample
from retivas.imaging.frangi import FrangiScales, frangi
from retivas.imaging.gabor import GaborBank, gabor_response
from retivas.imaging.morphology import combine_hats, opening, top_hat
from retivas.parameters import Parameters, between, switch


@dataclass(frozen=True)
class Filters(Parameters):
    """Lengths are in working pixels. A size, radius, clip or weight of 0 turns its stage off."""

    median_weight: float = between(0.193, 0, 1, "The share of the 3x3 median in its blend with the green channel.")
    border_erode: int = between(5, 0, 50, "This many pixels at the field's edge are replaced by the extension.")
    border_rings: int = between(50, 0, 500, "The retina is continued this many pixels past the edge.")
    flatten: bool = switch(True, "Whether CLAHE gets the flattened picture, or the green channel as it is.")
    flatten_size: int = between(36, 8, 1000, "The width of the median that gives the local brightness.")
    flatten_offset: float = between(0.159, 0, 100, "A larger offset amplifies shadowed areas, and their noise, less.")
    flatten_gain: float = between(12.0, 1, 100, "The grey levels that CLAHE gets for each unit of darkness.")
    bright_limit: float = between(
        0.157, 0, 100, "Brightness past this is squeezed, so that lesions make no false ridges."
    )
    bright_slope: float = between(0.52, 0, 1, "The share of that brightness which is kept.")
    clahe_clip: float = between(0.000197, 0, 1, "CLAHE's clip limit on MATLAB's scale; 0 turns CLAHE off.")
    opening_radius: int = between(1, 0, 50, "The radius of the opening that removes bright specks.")
    opening_weight: float = between(0.377, 0, 1, "The share of the opening in its blend with its input.")
    hat_radius: int = between(7, 0, 100, "The radius of the top-hat and the bottom-hat.")
    top_hat_weight: float = between(-0.148, -10, 10, "The weight with which the top-hat is added.")
    bottom_hat_weight: float = between(
        1.5, -10, 100, "The weight with which the bottom-hat is subtracted, which deepens vessels."
    )
    gabor: GaborBank = GaborBank()
    gabor_weight: float = between(3.81, 0, 100, "The weight with which the Gabor response is added to the picture.")
    wide_gabor: GaborBank = GaborBank(angles=8, wavelength=7.62, sigma=1.78, aspect=0.272)  # at half size
    background_size: int = between(60, 0, 1000, "The width of the median that is removed as background.")
    ridge_radius: int = between(8, 0, 100, "The radius of the top-hat that follows; wider structures are dropped.")
    ridge_percentile: float = between(
        88.0, 0, 100, "The ridges are divided by this percentile; 0 leaves them in grey levels."
    )
    ridge_level: float = between(1.0, 0.01, 1000, "They are then multiplied by this.")
    frangi: FrangiScales = FrangiScales()


@dataclass(frozen=True, eq=False)
class Filtered:
    """Every filter's answer, in order. From ``hats`` on, vessels are bright."""

    inside: Mask
    extended: Bytes
    darkness: Floats  # in units of its mean size, with bright patches squeezed
    glare: Floats  # the brightness past the limit
    equalised: Bytes
    hats: Floats
    fine: Floats  # the Gabor responses, in units of their standard deviation
    wide: Floats
    ridges: Floats
    vesselness: Floats

    def pictures(self) -> dict[str, Floats]:
        return {
            "median, border extended": self.extended,
            "flattened": -self.darkness,
            "CLAHE": self.equalised,
            "opening, top- and bottom-hat": self.hats,
            "Gabor": self.fine,
            "wide Gabor": self.wide,
            "background removed": self.ridges,
            "Frangi": self.vesselness,
        }


def apply_filters(green: Bytes, inside: Mask, settings: Filters) -> Filtered:
    """Run the chain on a working frame's green channel, (H, W) bytes, whose field is the mask ``inside``."""
    smooth = _blend(green, cv2.medianBlur(green, 3), settings.median_weight)
    extended = extend_border(smooth, inside, settings.border_erode, settings.border_rings)
    darkness = flatten(extended, inside, settings.flatten_size, settings.flatten_offset)
    glare = np.maximum(-settings.bright_limit - darkness, 0)
    darkness += (1 - settings.bright_slope) * glare
    level = cv2.addWeighted(darkness, -settings.flatten_gain, darkness, 0, 192, dtype=cv2.CV_8U)
    equalised = clahe(level if settings.flatten else extended, settings.clahe_clip)
    opened = _blend(equalised, opening(equalised, settings.opening_radius), settings.opening_weight)
    hats = 255 - combine_hats(opened, settings.hat_radius, settings.top_hat_weight, settings.bottom_hat_weight)

    fine = gabor_response(hats, settings.gabor)
    halved = cv2.resize(hats, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    wide = cv2.resize(gabor_response(halved, settings.wide_gabor), hats.shape[::-1])
    ridges = remove_background(hats + settings.gabor_weight * fine, settings.background_size, settings.ridge_radius)
    if settings.ridge_percentile:
        ridges /= max(float(np.percentile(sample(ridges, inside), settings.ridge_percentile)), 5) / settings.ridge_level
    for response in (fine, wide):
        response /= max(float(sample(response, inside).std()), 1)
    vesselness = frangi(ridges, settings.frangi)
    return Filtered(inside, extended, darkness, glare, equalised, hats, fine, wide, ridges, vesselness)


def remove_background(image: Floats, median_size: int, radius: int) -> Floats:
    """What stands above the local median and is narrower than a disc."""
    above = np.maximum(image - (median_background(image, median_size) if median_size else image.min()), 0)
    return top_hat(above, radius) if radius else above


def _blend(image: Bytes, filtered: Bytes, weight: float) -> Bytes:
    return cv2.addWeighted(image, 1 - weight, filtered, weight, 0)
