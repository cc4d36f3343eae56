"""The photo, the disc and the fovea."""

from collections.abc import Callable
from functools import partial

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.definition import LENGTH, PLACE, RATIO, Measurement, Unit
from retivas.measure.retina import Retina, Unmeasurable, Zone
from retivas.measure.verdicts import doubts_of_cup, doubts_of_disc


def _quality(retina: Retina, *_: object) -> float:
    if retina.quality is None:
        raise Unmeasurable(Flag.NOT_FUNDUS, "the picture does not look like a fundus photo")
    return retina.quality


def _blur(retina: Retina, *_: object) -> float:
    if retina.optics.blur is None:
        raise Unmeasurable(Flag.TOO_FEW_VESSELS, "no measurable width")
    return retina.optics.blur


def _cup_to_disc(retina: Retina, *_: object) -> float:
    disc, cup = retina.disc, retina.landmarks.cup
    if cup is None:
        raise Unmeasurable(Flag.NO_CUP, "no cup within the disc")
    if not retina.in_picture(disc.closed[[disc.points[:, 1].argmin(), disc.points[:, 1].argmax()]]).all():
        raise Unmeasurable(Flag.DOUBTFUL_DISC, "the disc's top or bottom is out of the picture")
    return cup.height / disc.height


def _marks(retina: Retina, *_: object) -> list[Points]:
    outlines = [outline.closed for outline in (retina.disc, retina.landmarks.cup) if outline]
    return [*outlines, np.array([retina.centre, retina.fovea]), np.array([retina.centre]), np.array([retina.fovea])]


def _place(name: str, title: str, formula: str, place: Callable[[Retina], complex]) -> list[Measurement]:
    def value(axis: complex, retina: Retina, kind: str, zone: Zone) -> float:
        return (place(retina) / axis).real

    return [
        Measurement(
            f"{name}_{letter}", PLACE, f"{title}, {way}", formula, partial(value, axis), _marks, is_of_eye=False
        )
        for letter, way, axis in (("x", "to the right", 1), ("y", "downwards", 1j))
    ]


MEASUREMENTS = [
    Measurement(
        "quality",
        RATIO,
        "How far the vessel map can be trusted, 0 to 1",
        "the Dice that the network's map is expected to reach",
        _quality,
        _marks,
        is_of_eye=False,
    ),
    Measurement(
        "blur",
        Unit("_px", "pixels"),
        "The photo's blur about the disc",
        "the sigma of the Gaussian that best explains the edges of the wider vessels",
        _blur,
        _marks,
        is_of_eye=False,
    ),
    Measurement(
        "field_diameter",
        Unit("_px", "pixels"),
        "The diameter of the camera's field",
        "of the uncut circle; the diagonal of a picture with no border",
        lambda eye, *_: eye.field_of_view.diameter,
        _marks,
        is_of_eye=False,
    ),
    *_place("disc", "The disc's centre", "the centroid", lambda eye: eye.centre),
    Measurement(
        "disc_diameter",
        LENGTH,
        "The disc's diameter",
        "2 sqrt(area / pi)",
        lambda eye, *_: eye.disc.diameter,
        _marks,
        doubts=doubts_of_disc,
    ),
    *_place("fovea", "The fovea", "the network's peak", lambda eye: eye.fovea),
    Measurement(
        "disc_fovea_distance",
        LENGTH,
        "From the disc's centre to the fovea",
        "the straight distance",
        lambda eye, *_: abs(eye.centre - eye.fovea),
        _marks,
        doubts=doubts_of_disc,
    ),
    Measurement(
        "cup_disc_ratio",
        RATIO,
        "The vertical cup-to-disc ratio",
        "the cup's height / the disc's height",
        _cup_to_disc,
        _marks,
        doubts=doubts_of_cup,
    ),
]
