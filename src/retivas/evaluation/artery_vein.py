"""How well an artery/vein map agrees with an expert's."""

import math
from collections.abc import Iterator

import numpy as np

from retivas.arrays import Bytes
from retivas.errors import PhotoError
from retivas.evaluation.metrics import ClassScores, MaskSource, class_scores, read_map
from retivas.eye import Eye
from retivas.imaging.sampling import values_at
from retivas.io.masks import ARTERY_BIT, VEIN_BIT, to_checked_codes
from retivas.measure.retina import ARTERY, ZONE_B

SURE = 0.9  # the chance above which a vessel's class counts as sure


def evaluate_classes(found: MaskSource, truth: MaskSource) -> ClassScores:
    """On the whole image. Each map is an RGB array or a path: red artery, blue vein, green crossing, white unknown."""
    codes, true_codes = (to_checked_codes(read_map(each)) for each in (found, truth))
    if codes.shape != true_codes.shape:
        raise PhotoError("the artery/vein maps differ in size")
    return class_scores(codes, true_codes)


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
