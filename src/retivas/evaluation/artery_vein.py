"""How well an artery/vein map agrees with an expert's."""

import math
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from retivas.errors import PhotoError
from retivas.evaluation.metrics import dice
from retivas.io.masks import read_classes, to_classes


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
