"""How well a mask or a score map agrees with the truth."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Integers, Mask
from retivas.errors import PhotoError, RetivasError
from retivas.imaging.thinning import ZHANG_SUEN, thin
from retivas.io.masks import ARTERY_BIT, VEIN_BIT, is_graded, read_levels, to_checked_codes, to_levels, to_mask
from retivas.io.pictures import read_picture

type MaskSource = NDArray | str | PathLike[str]
FIELD, WHOLE_IMAGE = "field", "whole image"


@dataclass(frozen=True)
class ClassScores:
    """How well two artery/vein maps agree. Crossings and unknown pixels are in neither class."""

    artery_dice: float
    vein_dice: float
    mean_dice: float
    right_class: float  # among the pixels that both maps call artery or vein


@dataclass(frozen=True)
class Scores:
    """One photo's scores. One that is undefined, such as the precision of an empty mask, is NaN.

    Attributes:
        pixels: which were counted: ``"field"`` or ``"whole image"``.
        sensitivity, specificity: the shares of the true vessel pixels, and of the others, that the mask has right.
        accuracy, balanced_accuracy: the share of all pixels that are right, and the mean of the two above.
        precision: the share of the mask that is true vessel.
        dice: twice the overlap divided by the sum of the two areas, 0 to 1.
        mcc: Matthews's correlation coefficient, -1 to 1.
        cldice: the same as Dice for centrelines (Shit et al. 2021), 0 to 1.
        fragments: the number of separate parts of the mask.
        roc_auc, pr_auc: for a score map, the areas under the ROC and the precision-recall curve, 0 to 1.
        classes: if both pictures were artery/vein maps: ``artery_dice``, ``vein_dice``, ``mean_dice`` and
            ``right_class``. The other scores count vessels of any class.
    """

    pixels: str
    sensitivity: float
    specificity: float
    accuracy: float
    precision: float
    dice: float
    mcc: float
    balanced_accuracy: float
    cldice: float
    fragments: int
    roc_auc: float = math.nan
    pr_auc: float = math.nan
    classes: ClassScores | None = None

    def as_row(self) -> dict[str, Any]:
        """Every metric by name, with those of the classes if there are any."""
        return {name: getattr(self, name) for name in METRICS} | (asdict(self.classes) if self.classes else {})


METRICS = tuple(field.name for field in fields(Scores))[1:-1]


def evaluate(mask: MaskSource, truth: MaskSource, field: MaskSource | None = None, *, threshold: float = 0.5) -> Scores:
    """Score a mask against the truth, inside ``field`` if that is given and on the whole image if not.

    Parameters
    ----------
    mask, truth, field : (H, W) or (H, W, 3) array, or path
        In any usual encoding. If ``mask`` and ``truth`` are both artery/vein maps, they are also scored by class.
    threshold : float from 0 to 1
        The share of its full scale at which a score map is cut. A score map also gives the ROC and precision-recall
        areas.

    Returns
    -------
    Scores
    """
    if not isinstance(threshold, int | float | np.floating) or not 0 <= threshold <= 1:
        raise RetivasError(f"the threshold is a share of the full scale, from 0 to 1, not {threshold!r}")
    picture, true_picture = read_map(mask), read_map(truth)
    levels, actual = to_levels(picture), to_mask(true_picture)
    inside = None if field is None else to_mask(read_map(field))
    for name, other in (("mask", levels), ("field", inside)):
        if other is not None and other.shape != actual.shape:
            raise PhotoError(f"the {name} is {_size(other)} pixels but the truth is {_size(actual)}")
    if inside is not None and not inside.any():
        raise PhotoError("the field mask is empty")
    found = to_mask(levels, threshold)
    areas = math.nan, math.nan
    if is_graded(levels):
        areas = curve_areas(levels, actual) if inside is None else curve_areas(levels[inside], actual[inside])
    if inside is not None:
        found, actual = found & inside, actual & inside

    hits = int(np.count_nonzero(found & actual))
    false_alarms, misses = int(np.count_nonzero(found)) - hits, int(np.count_nonzero(actual)) - hits
    total = actual.size if inside is None else int(np.count_nonzero(inside))
    rejections = total - hits - false_alarms - misses
    sensitivity, specificity = _ratio(hits, hits + misses), _ratio(rejections, rejections + false_alarms)
    margins = (hits + false_alarms) * (hits + misses) * (rejections + false_alarms) * (rejections + misses)
    return Scores(
        pixels=WHOLE_IMAGE if inside is None else FIELD,
        sensitivity=sensitivity,
        specificity=specificity,
        accuracy=(hits + rejections) / total,
        precision=_ratio(hits, hits + false_alarms),
        dice=dice(found, actual),
        mcc=_ratio(hits * rejections - false_alarms * misses, math.sqrt(margins), if_empty=0.0),
        balanced_accuracy=(sensitivity + specificity) / 2,
        cldice=centreline_dice(found, actual),
        fragments=cv2.connectedComponents(np.ascontiguousarray(found, np.uint8), connectivity=8)[0] - 1,
        roc_auc=areas[0],
        pr_auc=areas[1],
        classes=_classes_if_any(picture, true_picture, inside),
    )


def read_map(source: MaskSource) -> NDArray:
    """A mask, a score map or an artery/vein map as an array, with its colours if they mean classes."""
    if not isinstance(source, str | PathLike):
        return np.asarray(source)
    suffix = Path(source).suffix.lower()
    if suffix == ".npy":
        levels = read_levels(source)  # it refuses what is no mask
        return picture if has_classes(picture := np.load(source)) else levels
    picture = read_picture(source)
    return read_levels(source) if suffix in (".jpg", ".jpeg") and not has_classes(picture) else picture


def has_classes(picture: NDArray) -> bool:
    """Whether a picture has both the red (or magenta) of arteries and the blue (or cyan) of veins."""
    return all(_class_colours(picture))


def _class_colours(picture: NDArray) -> tuple[bool, bool]:
    if picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
        return False, False
    half = picture[..., :3].max() / 2
    red, green, blue = (picture[..., channel] > half for channel in range(3))
    return bool((red & ~green).any()), bool((blue & ~red).any())


def _classes_if_any(picture: NDArray, truth: NDArray, inside: Mask | None) -> ClassScores | None:
    """A map that calls every vessel an artery is still judged by its classes."""
    if not (has_classes(truth) and any(_class_colours(picture))):
        return None
    codes, true_codes = to_checked_codes(picture), to_checked_codes(truth)
    return class_scores(codes, true_codes) if inside is None else class_scores(codes[inside], true_codes[inside])


def class_scores(codes: Bytes, true_codes: Bytes) -> ClassScores:
    """Score two arrays of one shape that hold the codes of `retivas.io.masks.to_codes`."""
    arteries, veins = codes == ARTERY_BIT, codes == VEIN_BIT
    true_arteries, true_veins = true_codes == ARTERY_BIT, true_codes == VEIN_BIT
    shared = int(np.count_nonzero((arteries | veins) & (true_arteries | true_veins)))
    right = int(np.count_nonzero((arteries & true_arteries) | (veins & true_veins)))
    artery_dice, vein_dice = dice(arteries, true_arteries), dice(veins, true_veins)
    return ClassScores(artery_dice, vein_dice, (artery_dice + vein_dice) / 2, _ratio(right, shared))


def dice(found: Mask, actual: Mask) -> float:
    hits, *sizes = (int(np.count_nonzero(mask)) for mask in (found & actual, found, actual))
    return _ratio(2 * hits, sum(sizes), if_empty=1.0)


def centreline_dice(found: Mask, actual: Mask) -> float:
    """clDice: the harmonic mean of the share of each mask's skeleton that lies in the other."""
    if not (found.any() and actual.any()):
        return float(found.any() == actual.any())
    of_found, of_actual = (_skeleton(np.packbits(mask).tobytes(), mask.shape) for mask in (found, actual))
    precision, recall = float(actual[of_found].mean()), float(found[of_actual].mean())
    return _ratio(2 * precision * recall, precision + recall, if_empty=0.0)


@functools.lru_cache(maxsize=6)
def _skeleton(packed: bytes, shape: tuple[int, ...]) -> tuple[Integers, ...]:
    """Remembered, because a benchmark scores each truth, and most masks, more than once."""
    mask = np.unpackbits(np.frombuffer(packed, np.uint8), count=math.prod(shape)).reshape(shape).view(bool)
    return np.nonzero(thin(mask, ZHANG_SUEN))


def ranked_counts(scores: NDArray, actual: Mask) -> tuple[Floats, Floats]:
    """Hits and false alarms as the threshold falls, from none on, past each score that a true pixel has."""
    levels, counts = np.unique(scores[actual], return_counts=True)
    negatives = np.sort(scores[~actual], kind="stable" if scores.dtype == np.uint8 else None)
    above, from_level = (len(negatives) - np.searchsorted(negatives, levels[::-1], side) for side in ("right", "left"))
    hits = np.cumsum(counts[::-1])
    hits = np.concatenate([[0], np.column_stack([hits - counts[::-1], hits]).ravel(), [counts.sum()]])
    false_alarms = np.concatenate([[0], np.column_stack([above, from_level]).ravel(), [len(negatives)]])
    return hits.astype(float), false_alarms.astype(float)


def curve_areas(scores: NDArray, actual: Mask) -> tuple[float, float]:
    """The area under the ROC curve, and under the precision-recall curve as average precision."""
    if actual.all() or not actual.any():
        return math.nan, math.nan
    hits, false_alarms = ranked_counts(scores, actual)
    recall, precision = hits / hits[-1], hits / np.maximum(hits + false_alarms, 1)
    return float(np.trapezoid(recall, false_alarms / false_alarms[-1])), float(np.diff(recall) @ precision[1:])


def mean_with_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean of the defined values, and the ends of its 95 % Student's t interval."""
    defined = np.array([value for value in values if not math.isnan(value)], float)
    if len(defined) < 2:
        return float(defined[0]) if len(defined) else math.nan, math.nan, math.nan
    from scipy.special import stdtrit  # Student's quantile, without the slow import of scipy.stats

    half_width = stdtrit(len(defined) - 1, 0.975) * defined.std(ddof=1) / math.sqrt(len(defined))
    return float(defined.mean()), float(defined.mean() - half_width), float(defined.mean() + half_width)


def summarise(scores: Sequence[Scores]) -> tuple[dict[str, float], ...]:
    """Each metric's mean over photos, then the low and the high ends of the intervals."""
    limits = {"mcc": (-1.0, 1.0), "fragments": (0.0, math.inf)}
    rows = [score.as_row() for score in scores]
    names = list(dict.fromkeys([*METRICS, *(name for row in rows for name in row)]))
    columns = [
        np.clip(mean_with_interval([row.get(name, math.nan) for row in rows]), *limits.get(name, (0, 1))).tolist()
        for name in names
    ]
    return tuple(dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _size(picture: NDArray) -> str:
    return f"{picture.shape[1]} x {picture.shape[0]}"


def _ratio(part: float, whole: float, if_empty: float = math.nan) -> float:
    return part / whole if whole else if_empty
