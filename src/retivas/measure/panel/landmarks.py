"""The photo, the disc and the fovea."""

import numpy as np

from retivas.arrays import Points
from retivas.measure.definition import LENGTH, PLACE, RATIO, Measurement
from retivas.measure.retina import Retina, Unmeasurable


def _quality(retina: Retina, *_: object) -> float:
    if retina.quality is None:
        raise Unmeasurable("the picture does not look like a fundus photo")
    return retina.quality


def _cup_to_disc(retina: Retina, *_: object) -> float:
    disc, cup = retina.disc, retina.landmarks.cup
    if cup is None:
        raise Unmeasurable("no cup within the disc")
    if not retina.in_picture(disc.closed[[disc.points[:, 1].argmin(), disc.points[:, 1].argmax()]]).all():
        raise Unmeasurable("the disc's top or bottom is out of the picture")
    return cup.height / disc.height


def _marks(retina: Retina, *_: object) -> list[Points]:
    outlines = [outline.closed for outline in (retina.disc, retina.landmarks.cup) if outline]
    return [*outlines, np.array([retina.centre, retina.fovea]), np.array([retina.centre]), np.array([retina.fovea])]


MEASUREMENTS = [
    Measurement(
        "quality",
        RATIO,
        "How far the vessel map can be trusted, 0 to 1",
        "the Dice that the network's map is expected to reach",
        _quality,
        _marks,
    ),
    Measurement(
        "disc_x", PLACE, "The disc's centre, to the right", "the centroid", lambda eye, *_: eye.centre.real, _marks
    ),
    Measurement(
        "disc_y", PLACE, "The disc's centre, downwards", "the centroid", lambda eye, *_: eye.centre.imag, _marks
    ),
    Measurement(
        "disc_diameter", LENGTH, "The disc's diameter", "2 sqrt(area / pi)", lambda eye, *_: eye.disc.diameter, _marks
    ),
    Measurement(
        "fovea_x", PLACE, "The fovea, to the right", "the network's peak", lambda eye, *_: eye.fovea.real, _marks
    ),
    Measurement("fovea_y", PLACE, "The fovea, downwards", "the network's peak", lambda eye, *_: eye.fovea.imag, _marks),
    Measurement(
        "disc_fovea_distance",
        LENGTH,
        "From the disc's centre to the fovea",
        "the straight distance",
        lambda eye, *_: abs(eye.centre - eye.fovea),
        _marks,
    ),
    Measurement(
        "cup_disc_ratio",
        RATIO,
        "The vertical cup-to-disc ratio",
        "the cup's height / the disc's height",
        _cup_to_disc,
        _marks,
    ),
]
