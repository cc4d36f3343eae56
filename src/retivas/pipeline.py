"""From a photo to its results, stage by stage."""

import numbers
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.arrays import Floats, Mask
from retivas.errors import RetivasError
from retivas.imaging.field import find_field
from retivas.io.photos import Photo, PhotoSource
from retivas.methods import DEFAULT_METHOD, ParameterSource, choose_parameters, load_method
from retivas.methods.protocol import VesselMap
from retivas.parameters import Parameters

# Freeing one large block teaches glibc's allocator to reuse blocks up to that size. Otherwise each temporary array is
# mapped and faulted in anew, which doubles the time of a photo. The block is never touched, so it costs nothing.
np.empty(32_000_000, np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """``vessels``, ``field`` and ``score`` have the upright photo's size. ``working`` has the method's own stages."""

    vessels: Mask
    field: Mask
    method: str
    parameters: Parameters
    working: VesselMap

    @cached_property
    def score(self) -> Floats:
        """0 to 1, and above one half exactly on ``vessels``."""
        return self.working.frame.to_photo(self.working.score) * self.field

    def __repr__(self) -> str:
        height, width = self.vessels.shape
        return f"<Segmentation by {self.method}, {width} x {height}, {self.vessels[self.field].mean():.1%} vessel>"


def segment(
    photo: PhotoSource,
    method: str = DEFAULT_METHOD,
    *,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
) -> Segmentation:
    """Find the vessels in a photo: a path, an RGB or grey array, or a `Photo`.

    ``parameters`` changes the preset: a mapping, the path of a TOML file, or a whole parameter set.
    The same photo, parameters and seed give the same result.
    """
    chosen = choose_parameters(method, preset, parameters)
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise RetivasError(f"the seed must be a whole number from 0, not {seed!r}")
    photo = Photo(photo)
    field = find_field(photo.pixels)
    found = load_method(method).find_vessels(photo, field, chosen, np.random.default_rng(seed))
    inside = field.mask(photo.shape)
    vessels = (found.frame.to_photo(found.score) > 0.5) & inside
    return Segmentation(vessels, inside, method, chosen, found)
