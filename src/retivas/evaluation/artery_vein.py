"""How well an artery/vein map agrees with an expert's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes
from retivas.errors import PhotoError
from retivas.evaluation.metrics import dice
from retivas.eye import Eye
from retivas.imaging.sampling import values_at
from retivas.io.masks import ARTERY_BIT, VEIN_BIT, read_classes, to_classes
from retivas.measure.retina import ARTERY, ZONE_B

SURE = 0.9  # the chance above which a vessel's class counts as sure


@dataclass(frozen=True)
class ClassScores:
    """On the whole image. Crossings and unknown pixels are in neither class."""

    artery_dice: float
    vein_dice: float
    mean_dice: float
    right_class: float  # among the pixels that both maps call artery or vein


def evaluate_classes(found: NDArray | str | PathLike[str], truth: NDArray | str | PathLike[str]) -> ClassScores:
    """Each map is an RGB array or a path: red artery, blue vein, green crossing, white unknown."""
    maps = [read_classes(each) if isinstance(each, str | PathLike) else to_classes(each) for each in (found, truth)]
    if maps[0][0].shape != maps[1][0].shape:
        raise PhotoError("the artery/vein maps differ in size")
    (arteries, veins), (true_arteries, true_veins) = ((artery & ~vein, vein & ~artery) for artery, vein in maps)
    shared = int(np.count_nonzero((arteries | veins) & (true_arteries | true_veins)))
    right = int(np.count_nonzero((arteries & true_arteries) | (veins & true_veins)))
    artery_dice, vein_dice = dice(arteries, true_arteries), dice(veins, true_veins)
    return ClassScores(artery_dice, vein_dice, (artery_dice + vein_dice) / 2, right / shared if shared else math.nan)


def right_class_in_zone_b(eye: Eye, true_codes: Bytes) -> float:
    """As `ClassScores.right_class`, where the calibres are measured. The zone lies about the automatic disc."""
    codes, single = eye.retina.any_codes, (ARTERY_BIT, VEIN_BIT)
    rows, columns = np.nonzero(eye.vessels)
    found, truth = codes[rows, columns], true_codes[rows, columns]
    counts = np.isin(found, single) & np.isin(truth, single)
    counts &= eye.retina.within(ZONE_B, columns + 1j * rows) if eye.landmarks.disc else False
    return float(np.mean(found[counts] == truth[counts])) if counts.any() else math.nan


def judged_vessels(eye: Eye, true_codes: Bytes) -> Iterator[tuple[float, bool]]:
    """Each traced vessel's chance of having the class that it was given, and whether most of it has that class.

    A vessel is passed over unless the expert gave a class to half of its centreline.
    """
    for vessel, artery_chance in zip(eye.retina.vessels(), eye.artery_chances, strict=True):
        truth = values_at(true_codes, vessel.points)
        arteries, veins = np.mean(truth == ARTERY_BIT), np.mean(truth == VEIN_BIT)
        if artery_chance is not None and arteries + veins >= 0.5:
            is_artery = vessel.segments[0].kind == ARTERY
            yield artery_chance if is_artery else 1 - artery_chance, is_artery == bool(arteries > veins)
