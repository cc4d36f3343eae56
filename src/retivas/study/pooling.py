"""Combine photos into eyes, and eyes into people."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np

from retivas.arrays import Floats
from retivas.flags import flags_of
from retivas.measure.panel import COLUMNS
from retivas.store.rows import is_metric
from retivas.study.photos import StudyPhoto, cell_of

type Rule = Literal["mean", "right", "left", "better"]
RULES = {
    "mean": "the mean of both eyes, or the one eye that had a value",
    "right": "the right eye's",
    "left": "the left eye's",
    "better": "that of the eye whose photos had the higher quality",
}
_OF_PHOTO = ("quality", "blur_px", "field_diameter_px")
SAME_SCALE = 1.03  # the most by which two fields' diameters may differ, for their pixels to be taken as alike
_OTHER_SCALES = "its photos differ in scale, so their values in pixels are not combined"


@dataclass(frozen=True, eq=False)
class Level:
    """Photos, eyes or people: ``values`` has a row for each and a column for each of ``names``; NaN is no value."""

    photos: list[list[StudyPhoto]]  # behind each row
    names: list[str]
    values: Floats

    @classmethod
    def of_photos(cls, photos: Sequence[StudyPhoto]) -> Level:
        """Columns in micrometres are left out if no photo has a scale."""
        has_scale, present = any(photo.row.get("pixel_size_um") for photo in photos), photos[0].row if photos else {}
        measured = [name for each in COLUMNS if each.measurement.is_of_eye or "_se" in each.stem for name in each.units]
        names = [name for name in (*_OF_PHOTO, *measured) if name in present and (has_scale or not is_metric(name))]
        values = np.array([list(map(photo.row.get, names)) for photo in photos], float).reshape(len(photos), len(names))
        return cls([[photo] for photo in photos], names, values)

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self.photos), np.nan)

    def runs(self, key: Callable[[StudyPhoto], Hashable]) -> list[list[int]]:
        """The rows that share a key."""
        groups: dict[Hashable, list[int]] = {}
        for index, photos in enumerate(self.photos):
            groups.setdefault(key(photos[0]), []).append(index)
        return list(groups.values())

    def rows(self, labels: Sequence[str], manifest_columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """A manifest's column is passed on where all of a row's photos agree on it."""
        for photos, values in zip(self.photos, self.values.tolist(), strict=True):
            first = photos[0]
            known = {
                "id": first.person,
                "eye": first.eye,
                "visit": first.visit,
                "eyes": ";".join(sorted({photo.eye or "unknown" for photo in photos})),
                "photos": len(photos),
                "images": ";".join(photo.image for photo in photos),
                "flags": ";".join(dict.fromkeys(flag for photo in photos for flag in flags_of(photo.row))),
                "message": "" if _has_one_scale(photos) else _OTHER_SCALES,
            }
            passed = (_agreed_cell(photos, column) for column in manifest_columns)
            row = {label: known[label] for label in labels} | dict(zip(manifest_columns, passed, strict=True))
            yield row | {
                name: value if value == value else None for name, value in zip(self.names, values, strict=True)
            }


def _agreed_cell(photos: Sequence[StudyPhoto], column: str) -> str | None:
    """Letter case aside."""
    cells = [cell for photo in photos if (cell := cell_of(photo, column))]
    return cells[0] if len({cell.casefold() for cell in cells}) == 1 else None


def eyes_of(photos: Level) -> Level:
    """One row for each eye at each visit. A value with a standard error is weighted by it; the rest count alike."""
    return _combined(photos, photos.runs(lambda photo: (photo.person, photo.eye, photo.visit)), by_errors=True)


def people_of(eyes: Level, rule: Rule) -> Level:
    """One row for each person at each visit, in order. Whoever lacks the eye that the rule asks for has no row."""
    groups, qualities = eyes.runs(lambda photo: (photo.person, photo.visit)), np.nan_to_num(eyes["quality"])
    if rule == "better":
        groups = [[max(group, key=qualities.__getitem__)] for group in groups]
    elif rule != "mean":
        groups = [own for group in groups if (own := [each for each in group if eyes.photos[each][0].eye == rule])]
    by_person = groupby(groups, lambda group: eyes.photos[group[0]][0].person)
    groups = [group for _, own in by_person for group in sorted(own, key=lambda each: eyes.photos[each[0]][0].rank)]
    return _combined(eyes, groups, by_errors=False)


def error_column(name: str) -> str:
    """``crae_c_px`` has its standard error in ``crae_se_c_px``."""
    parts = name.split("_")
    parts.insert(2 if "temporal" in parts else 1, "se")
    return "_".join(parts)


def _combined(level: Level, groups: list[list[int]], by_errors: bool) -> Level:
    photos = [[photo for index in group for photo in level.photos[index]] for group in groups]
    if not groups:
        return Level([], level.names, level.values[:0])
    values, starts = level.values[np.concatenate(groups)], np.cumsum([0, *map(len, groups[:-1])])
    places = {name: index for index, name in enumerate(level.names)}
    pairs = [(index, places[error_column(name)]) for name, index in places.items() if error_column(name) in places]
    measured, errors = np.array(pairs, int).reshape(-1, 2).T

    weights = np.isfinite(values).astype(float)
    if by_errors:  # as shares of the values, or low values would count for more
        weights[:, measured] *= np.nan_to_num((values[:, measured] / values[:, errors]) ** 2, nan=1)
    # Blur and quality are those of the photos that gave a calibre, if any did.
    has_calibre = np.isfinite(level["crve_temporal_px"]) | np.isfinite(level["crve_px"])
    for name in places.keys() & _OF_PHOTO:
        weights[:, places[name]] *= has_calibre[np.concatenate(groups)] + 1e-12
    totals = np.add.reduceat(weights, starts)
    totals[totals == 0] = np.nan
    combined = np.add.reduceat(np.nan_to_num(values) * weights, starts) / totals
    variances = np.add.reduceat(np.nan_to_num(values[:, errors] * weights[:, measured]) ** 2, starts)
    combined[:, errors] = np.sqrt(variances) / totals[:, measured]
    is_mixed = np.array([not _has_one_scale(own) for own in photos])
    combined[np.ix_(is_mixed, np.array(["_px" in name for name in level.names]))] = np.nan
    return Level(photos, level.names, combined)


def _has_one_scale(photos: Sequence[StudyPhoto]) -> bool:
    if len(photos) == 1:
        return True
    fields = [photo.row.get("field_diameter_px") or 1 for photo in photos]
    return bool(max(fields) <= SAME_SCALE * min(fields))
