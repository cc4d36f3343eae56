"""From a photo to its results, stage by stage."""

import dataclasses
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retivas.anatomy.artery_vein import Classes, classify
from retivas.anatomy.landmarks import find_landmarks
from retivas.anatomy.landmarks.layout import Layout
from retivas.anatomy.landmarks.views import Scene
from retivas.anatomy.quality import rate_quality
from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError, RetivasError
from retivas.imaging.field import find_field
from retivas.io.models import LANDMARKS, ModelPath, load_model
from retivas.io.photos import Photo, PhotoSource
from retivas.methods import DEFAULT_METHOD, ParameterSource, choose_parameters, load_method, net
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
        (height, width), share = self.vessels.shape, self.vessels[self.field].mean()
        return f"<{type(self).__name__} by {self.method}, {width} x {height}, {share:.1%} vessel>"


@dataclass(frozen=True, eq=False, repr=False)
class Eye(Segmentation):
    """A segmentation with what was learnt from it. What could not be had is None, with the reason in ``notes``."""

    artery_vein: Bytes | None = None  # RGB: red artery, blue vein, green crossing
    notes: tuple[str, ...] = ()
    classes: Classes | None = None
    layout: Layout = Layout()
    measurements: Mapping[str, float | str | None] = dataclasses.field(default_factory=dict)

    @cached_property
    def disc(self) -> Mask | None:
        return self.layout.disc and self.layout.disc.mask(self.field.shape) & self.field

    @cached_property
    def cup(self) -> Mask | None:
        return self.layout.cup and self.layout.cup.mask(self.field.shape) & self.field

    @cached_property
    def artery_score(self) -> Floats | None:
        """On vessels, the chance of artery against vein; 0 elsewhere."""
        return None if self.classes is None else self.classes.artery_chance(self.vessels)


def segment(
    photo: PhotoSource,
    method: str = DEFAULT_METHOD,
    *,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
    model: ModelPath = None,
) -> Segmentation:
    """Find the vessels in a photo: a path, an RGB or grey array, or a `Photo`.

    ``parameters`` changes the preset: a mapping, the path of a TOML file, or a whole parameter set. ``model`` is a file
    from ``retivas train``, for the method ``net``. The same photo, parameters and seed give the same result.
    """
    chosen = choose_parameters(method, preset, parameters)
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise RetivasError(f"the seed must be a whole number from 0, not {seed!r}")
    if model and not isinstance(chosen, net.NetParameters):
        raise RetivasError(f"the method {method} uses no model")
    photo = Photo(photo)
    field = find_field(photo.pixels)
    if model and isinstance(chosen, net.NetParameters):
        found = net.run_model(net.load_model(model), photo, field, chosen)
    else:
        found = load_method(method).find_vessels(photo, field, chosen, np.random.default_rng(seed))
    inside = field.mask(photo.shape)
    vessels = (found.frame.to_photo(found.score) > 0.5) & inside
    return Segmentation(vessels, inside, method, chosen, found)


def classify_vessels(found: Segmentation) -> Bytes | None:
    """The artery/vein map of a result of the method ``net``, if its model and the photo's colour allow one."""
    logits = found.working.class_logits
    return None if logits is None else classify(found.vessels, found.working.frame, logits).picture(found.vessels)


def locate(opinion: VesselMap, landmark_model: ModelPath = None) -> tuple[Layout, bool]:
    """The landmarks, given the vessel network's work; and whether the picture is a fundus at all."""
    assert opinion.pixels is not None
    scene = Scene.of(opinion.pixels, opinion.frame.inside, opinion.score, opinion.frame.diameter)
    found = find_landmarks(load_model(landmark_model, LANDMARKS), scene)
    return Layout.of(found, opinion.frame), found.fundus_chance > 0.5


def analyze(
    photo: PhotoSource,
    method: str = DEFAULT_METHOD,
    *,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
    model: ModelPath = None,
    landmark_model: ModelPath = None,
) -> Eye:
    """Find the vessels as `segment` does, and tell arteries from veins. The classes always come from the model."""
    photo, network, is_net = Photo(photo), net.load_model(model), method == "net"
    result = segment(photo, method, preset=preset, parameters=parameters, seed=seed, model=model if is_net else None)
    opinion = result.working if is_net else net.run_model(network, photo, result.working.frame.field)
    layout, is_fundus = locate(opinion, landmark_model)
    if not is_fundus:
        raise PhotoError("not a fundus photo")
    assert opinion.pixels is not None
    disc, fovea = layout.disc, layout.fovea
    measurements = {
        "eye": layout.side,
        "quality": rate_quality(opinion.frame, opinion.pixels, opinion.score),
        "disc_x_px": disc and disc.centre[0],
        "disc_y_px": disc and disc.centre[1],
        "disc_diameter_px": disc and disc.diameter,
        "fovea_x_px": None if fovea is None else fovea[0],
        "fovea_y_px": None if fovea is None else fovea[1],
    }
    lacking = {"disc": disc, "cup": layout.cup, "fovea": fovea, "eye side": layout.side}
    notes = [f"no {name}: not seen in the picture" for name, value in lacking.items() if value is None]
    classes = None
    if opinion.class_logits is None:
        cause = "the photo is grey or red-free" if network.knows_artery_vein else "the model was not trained for one"
        notes.append(f"no artery/vein map: {cause}")
    else:
        classes = classify(result.vessels, opinion.frame, opinion.class_logits)
    picture = classes and classes.picture(result.vessels)
    return Eye(
        **vars(result),
        artery_vein=picture,
        notes=tuple(notes),
        classes=classes,
        layout=layout,
        measurements=measurements,
    )
