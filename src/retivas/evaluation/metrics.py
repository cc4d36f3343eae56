"""How well a mask or a score map agrees with the truth."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Floats, Integers, Mask
from retivas.errors import PhotoError, RetivasError
from retivas.imaging.thinning import ZHANG_SUEN, thin
from retivas.io.masks import is_graded, read_levels, to_levels, to_mask

MaskSource: TypeAlias = NDArray | str | PathLike[str]
FIELD, WHOLE_IMAGE = "field", "whole image"


@dataclass(frozen=True)
class Scores:
    """One photo's scores. One that is undefined, such as the precision of an empty mask, is NaN."""

    pixels: str  # which were counted: "field" or "whole image"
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


METRICS = tuple(field.name for field in fields(Scores))[1:]


def evaluate(mask: MaskSource, truth: MaskSource, field: MaskSource | None = None, *, threshold: float = 0.5) -> Scores:
    """Score a mask against the truth, inside ``field`` if that is given and on the whole image if not.

    Each is an array or a path, in any usual encoding. A score map in place of the mask is cut at ``threshold``, a
    share of its full scale, and also gives the ROC and precision-recall areas.
    """
    if not isinstance(threshold, int | float | np.floating) or not 0 <= threshold <= 1:
        raise RetivasError(f"the threshold is a share of the full scale, from 0 to 1, not {threshold!r}")
    levels, actual = _levels(mask), to_mask(_levels(truth))
    inside = None if field is None else to_mask(_levels(field))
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
    )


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
    limits = dict.fromkeys(METRICS, (0.0, 1.0)) | {"mcc": (-1.0, 1.0), "fragments": (0.0, math.inf)}
    columns = [
        np.clip(mean_with_interval([getattr(score, name) for score in scores]), *limits[name]).tolist()
        for name in METRICS
    ]
    return tuple(dict(zip(METRICS, row, strict=True)) for row in zip(*columns, strict=True))


def _levels(source: MaskSource) -> NDArray:
    return read_levels(source) if isinstance(source, str | PathLike) else to_levels(source)


def _size(picture: NDArray) -> str:
    return f"{picture.shape[1]} x {picture.shape[0]}"


def _ratio(part: float, whole: float, if_empty: float = math.nan) -> float:
    return part / whole if whole else if_empty
