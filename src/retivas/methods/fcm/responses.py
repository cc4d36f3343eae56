"""The filter responses that the fuzzy method clusters, each on a common scale."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Floats
from retivas.errors import RetivasError
from retivas.imaging.border import nearness_to_rim
from retivas.imaging.contrast import level_off, local_clutter
from retivas.imaging.morphology import dilate
from retivas.methods.enhancement.filters import Filtered
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class Responses(Parameters):
    """Each response is one axis of the space in which c-means measures distances."""

    frangi: float = between(0.377, 0, 100, "The length of the Frangi axis; 0 leaves it out.")
    ridge: float = between(0.365, 0, 100, "The length of the axis of the height above the background.")
    gabor: float = between(1.73, 0, 100, "The length of the Gabor axis.")
    wide_gabor: float = between(1.21, 0, 100, "The length of the wide Gabor bank's axis.")
    frangi_power: float = between(1.0, 0.05, 10, "Vesselness is raised to this power; less lifts faint vessels.")
    ridge_knee: float = between(8.61, 0.01, 100, "The height at which its axis is half used.")
    gabor_knee: float = between(12.0, 0.01, 100, "The same for the Gabor response, in units of the local clutter.")
    wide_knee: float = between(8.68, 0.01, 100, "The same for the wide response.")
    gabor_reach: int = between(1, 0, 20, "The Gabor axis holds the greatest response within this radius.")
    clutter_ceiling: float = between(1.7, 0.01, 10, "Gabor responses above this are vessels, not clutter.")
    clutter_sigma: float = between(16.0, 4, 100, "The reach over which clutter is averaged.")
    rim_fade: float = between(0.949, 0, 10, "How strongly the responses are faded towards the edge of the field.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.frangi or self.ridge or self.gabor or self.wide_gabor):
            raise RetivasError("one of frangi, ridge, gabor and wide_gabor must be above 0")


def stack_responses(filtered: Filtered, settings: Responses) -> Floats:
    """The responses whose axis has a length, as (responses, H, W). Each is larger on a vessel."""
    clutter = local_clutter(filtered.fine, settings.clutter_ceiling, settings.clutter_sigma)
    axes = (
        (settings.frangi, filtered.vesselness**settings.frangi_power),
        (settings.ridge, level_off(filtered.ridges, settings.ridge_knee)),
        (settings.gabor, level_off(dilate(filtered.fine, settings.gabor_reach), settings.gabor_knee * clutter)),
        (settings.wide_gabor, level_off(filtered.wide, settings.wide_knee * clutter)),
    )
    stack = np.array([length * response for length, response in axes if length])
    stack *= np.maximum(1 - settings.rim_fade * nearness_to_rim(filtered.inside), 0)
    return stack
