"""How well each measurement repeats on several photos of one eye."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from retivas.errors import PhotoError
from retivas.io.models import ModelPath
from retivas.io.sheets import read_sheet
from retivas.io.tables import Row
from retivas.measure.panel import COLUMNS
from retivas.pipeline import analyze
from retivas.statistics import one_way_icc


@dataclass(frozen=True)
class RepeatScorer:
    model: ModelPath = None
    landmark_model: ModelPath = None
    tree_model: ModelPath = None

    def __call__(self, photo: Path) -> dict[str, Any]:
        try:
            return analyze(photo, **vars(self)).measurements
        except PhotoError:
            return {}


def find_repeats(folder: Path) -> dict[str, list[list[Path]]]:
    """Each set's eyes, each with its photos. A set is ``repeats/NAME/`` with the manifest ``repeats/NAME.csv``."""
    sets = {}
    for manifest in sorted(folder.glob("*.csv" if folder.resolve().name == "repeats" else "**/repeats/*.csv")):
        eyes = defaultdict(list)
        for row in read_sheet(manifest, "image").rows:
            eyes[row.get("id"), row.get("eye")].append(manifest.with_suffix("") / row["image"])
        sets[manifest.stem] = list(eyes.values())
    return sets


def repeatability_rows(name: str, eyes: Sequence[Sequence[Mapping[str, Any]]]) -> Iterator[Row]:
    """``eyes`` has each eye's photos' measurements. A row for each column that describes the eye, not the photo."""
    photos = sum(map(len, eyes))
    errors = {column.stem.replace("_se", ""): next(iter(column.units)) for column in COLUMNS if "_se" in column.stem}
    for column in (each for each in COLUMNS if each.measurement.is_of_eye):
        title = next(iter(column.units))
        measured = [[photo for photo in eye if photo.get(title) is not None] for eye in eyes]
        agreement = one_way_icc([[photo[title] for photo in eye] for eye in measured])
        row = {"dataset": name, "measurement": title, "with_value": sum(map(len, measured)) / photos}
        if agreement:
            row |= {"icc": agreement.icc, "within_eye_sd": agreement.within_sd, "mean": agreement.mean}
        if agreement and (error := errors.get(column.stem)):
            pairs = (pair for eye in measured for pair in combinations(eye, 2))
            covered = [
                abs(one[title] - other[title]) <= 1.96 * np.hypot(one[error], other[error]) for one, other in pairs
            ]
            row["within_errors"] = float(np.mean(covered))
        yield row
