"""From a photo to its results, stage by stage."""

import numbers
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from retivas.anatomy.landmarks.finding import locate
from retivas.anatomy.quality import rate_quality
from retivas.errors import PhotoError, RetivasError
from retivas.eye import Eye, Segmentation
from retivas.imaging.field import Field, find_field
from retivas.io.models import LANDMARKS, ModelPath, load_model
from retivas.io.photos import Photo, PhotoSource
from retivas.measure.photo_info import PhotoInfo
from retivas.methods import DEFAULT_METHOD, ParameterSource, choose_parameters, load_method, net
from retivas.parameters import Parameters
from retivas.supplied import MaskSource, Supplied

# Freeing one large block teaches glibc's allocator to reuse blocks up to that size. Otherwise each temporary array is
# mapped and faulted in anew, which doubles the time of a photo. The block is never touched, so it costs nothing.
np.empty(32_000_000, np.uint8)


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
    if model and method != "net":
        raise RetivasError(f"the method {method} uses no model")
    photo = Photo(photo)
    return _find_vessels(photo, find_field(photo.pixels), method, chosen, seed, model)


def analyze(
    photo: PhotoSource,
    method: str = DEFAULT_METHOD,
    *,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
    model: ModelPath = None,
    landmark_model: ModelPath = None,
    pixel_size_um: float | None = None,
    eye: str | None = None,
    vessels: MaskSource = None,
    artery_vein: MaskSource = None,
    disc: MaskSource = None,
    fovea: ArrayLike | None = None,
) -> Eye:
    """Find the vessels as `segment` does, then arteries and veins, the disc, cup and fovea, and all measurements.

    ``vessels``, ``artery_vein`` and ``disc``, as arrays or paths, and ``fovea``, as (x, y), replace those stages.
    ``pixel_size_um`` and ``eye`` ("left" or "right") win over a DICOM header.
    """
    from retivas.anatomy.artery_vein import classify  # these bring in numba, which `segment` does without
    from retivas.measure.panel import measure
    from retivas.measure.retina import Retina

    chosen, network, photo = choose_parameters(method, preset, parameters), load_model(model), Photo(photo)
    supplied = Supplied.read(photo.shape, vessels, artery_vein, disc, fovea)
    field = supplied.field_of(photo)
    info = PhotoInfo.of(photo, field, pixel_size_um, eye)

    found = _find_vessels(photo, field, method, chosen, seed, model)
    opinion = found.working if method == "net" else net.run_model(network, photo, field)
    assert opinion.pixels is not None
    layout = locate(load_model(landmark_model, LANDMARKS), opinion.frame, opinion.pixels, opinion.score)
    if not (layout.is_fundus or supplied):
        raise PhotoError("not a fundus photo")
    quality = rate_quality(opinion.frame, opinion.pixels, opinion.score) if layout.is_fundus else None

    if supplied.vessels is not None:
        found = replace(found, vessels=supplied.vessels)
    classes, codes = None, supplied.codes
    if codes is None and opinion.class_logits is not None:
        classes = classify(found.vessels, opinion.frame, opinion.class_logits)
        codes = classes.codes(found.vessels)
    why_not = "the photo is grey or red-free" if network.knows_artery_vein else "the model was not trained for one"

    retina = Retina(photo.brightness, field, found.vessels, codes, supplied.laid_over(layout), why_not, quality)
    measurements, notes = measure(retina, info)
    return Eye(
        **vars(found),
        retina=retina,
        info=info,
        measurements=measurements,
        notes=notes,
        classes=classes,
        supplied=supplied,
    )


def _find_vessels(
    photo: Photo, field: Field, method: str, chosen: Parameters, seed: int, model: ModelPath
) -> Segmentation:
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise RetivasError(f"the seed must be a whole number from 0, not {seed!r}")
    if isinstance(chosen, net.NetParameters):
        found = net.run_model(load_model(model), photo, field, chosen)
    else:
        found = load_method(method).find_vessels(photo, field, chosen, np.random.default_rng(seed))
    inside = field.mask(photo.shape)
    return Segmentation(photo, (found.frame.to_photo(found.score) > 0.5) & inside, inside, method, chosen, found)
