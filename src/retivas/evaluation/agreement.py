"""How well automatic calibres agree with those measured on an expert's artery/vein map."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from retivas.arrays import Floats
from retivas.eye import Eye
from retivas.io.masks import to_codes
from retivas.io.pictures import read_picture
from retivas.io.tables import Row
from retivas.measure.panel import measure
from retivas.measure.photo_info import PhotoInfo
from retivas.statistics import limits_of_agreement as limits_of_differences

CALIBRES = ("crae_px", "crve_px", "avr")
type Pairs = Mapping[str, tuple[float | None, float | None]]  # by column: automatic, and on the expert's map


def calibre_pairs(eye: Eye, expert_map: Path) -> Pairs:
    """Both use the same photo and the same automatic disc. A photo whose automatic value is withheld is left out."""
    codes = to_codes(read_picture(expert_map))
    drawn = replace(eye.retina, vessel_mask=codes > 0, codes=codes, class_doubts=None, has_own_vessels=True)
    expert = measure(drawn, PhotoInfo(), ("crae", "crve", "avr")).raw
    return {name: (eye.measurements[name], expert[name]) for name in CALIBRES}  # type: ignore[misc]


def complete(pairs: Sequence[Pairs], name: str) -> Floats:
    """(photos, 2), for the photos that have both values."""
    return np.array([each[name] for each in pairs if None not in each[name]], float).reshape(-1, 2)


def icc(values: Floats) -> float:
    """ICC(A,1) of McGraw and Wong 1996, for (subjects, raters): absolute agreement of single ratings."""
    subjects, raters = values.shape
    between_subjects, between_raters = raters * values.mean(1).var(ddof=1), subjects * values.mean(0).var(ddof=1)
    residuals = values - values.mean(1, keepdims=True) - values.mean(0) + values.mean()
    error = (residuals**2).sum() / ((subjects - 1) * (raters - 1))
    total = between_subjects + (raters - 1) * error + raters * (between_raters - error) / subjects
    return float((between_subjects - error) / total) if total else np.nan


def limits_of_agreement(values: Floats) -> tuple[float, ...]:
    return astuple(limits_of_differences(values[:, 0] - values[:, 1]))


def agreement_rows(pairs: Sequence[Pairs]) -> Iterator[Row]:
    for name in CALIBRES:
        values = complete(pairs, name)
        row: dict[str, object] = {"measurement": name, "photos": len(values), "left_out": len(pairs) - len(values)}
        if len(values) > 2:
            row |= {"icc": icc(values), **dict(zip(("bias", "low", "high"), limits_of_agreement(values), strict=True))}
        yield row
