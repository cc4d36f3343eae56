"""The cohort as the page shows it: a few columns of every row, to sort, filter and plot."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from retivas.arrays import Floats
from retivas.io.output import TABLE
from retivas.io.tables import Row
from retivas.store.folder import OutputFolder
from retivas.store.results import digest
from retivas.viewer.doubts import NO_AVR_WEIGHT, OUTLIER_WEIGHT, describe_flag, weight_of

_TEXTS = ("image", "id", "status", "message", "flags", "eye", "review", "corrected")
_NUMBERS = ("quality", "crae_px", "crve_px", "avr")
_WATCHED = ("avr", "crae_px", "crve_px", "artery_tortuosity", "vein_tortuosity", "vessel_density", "disc_diameter_px")
_CATEGORIES = ("picture_kind", "eye", "review_note")  # our columns of text that are worth a filter
_OUTLYING = 3.5  # robust standard deviations from the median (Iglewicz and Hoaglin 1993)
_FEWEST_FOR_OUTLIERS = 8
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "missing", ".", "-", "?"}
_LEAST_NUMBERS = 0.5  # the share of its filled cells from which a column of the user's can be plotted


class Table:
    """A row's key is a digest of its name, so that a page left open over a run cannot mix up eyes.

    If it ``is_blind``, the manifest's columns are ``hidden``, and nothing that it gives holds them.
    """

    def __init__(self, folder: OutputFolder, is_blind: bool = False) -> None:
        self._folder, self.revision = folder, folder.index.revision(TABLE)
        own: list[str] = folder.index.state("manifest columns", [])
        self.hidden, self._own_columns = (own, []) if is_blind else ([], own)
        self.names: list[str] = []
        self._positions: dict[str, int] = {}  # by key
        self._cells: dict[str, list[Any]] = {name: [] for name in (*_TEXTS, *_NUMBERS, *_WATCHED, "avr_se")}
        self._own_cells: list[tuple[str, ...]] = []
        for entry, row in folder.index.rows(self._cells.keys()):
            self._put(len(self.names), entry.name, row)
            if entry.cells and self._own_columns:
                self._own_cells.append(entry.cells)

    def update(self, name: str) -> None:
        """Take in the one row that has changed, or is new."""
        self._put(self._folder.entry(name).position, name, self._folder.row(name))
        self.revision = self._folder.index.revision(TABLE)

    def name_of(self, key: str) -> str | None:
        return self.names[self._positions[key]] if key in self._positions else None

    def listing(self) -> dict[str, list[Any]]:
        texts = {name: self._texts(name, self._cells[name]) for name in _TEXTS}
        numbers = {name: _without_nan(_numbers(self._cells[name])) for name in _NUMBERS}
        outliers = self._outliers()
        return {**texts, **numbers, "key": list(self._positions), "outlier": outliers, "doubt": self._doubts(outliers)}

    def flags(self) -> dict[str, dict[str, Any]]:
        """Those that any row has."""
        found = {flag for cell in set(self._cells["flags"]) if cell for flag in cell.split(";")}
        return {flag: dict(zip(("weight", "words"), describe_flag(flag), strict=True)) for flag in sorted(found)}

    def columns(self) -> list[dict[str, Any]]:
        """The user's own, and our measurements."""
        described = (row for row in self._folder.index.state("dictionary", []) if row["file"] == TABLE)
        texts = {row["column"] for row in described if row["unit"] == "text"}
        ours = [name for name in self._folder.index.state("columns") if name not in (*self._own_columns, *self.hidden)]
        has_micrometres = any(self._folder.row(name).get("pixel_size_um") for name in self._some_names())
        measured = [name for name in ours if name not in texts and (has_micrometres or "_um" not in name)]
        own = [
            {"name": name, "isOwn": True, "isNumeric": _is_numeric({cells[place] for cells in self._own_cells})}
            for place, name in enumerate(self._own_columns)
        ]
        kinds = [name for name in _CATEGORIES if name in ours]
        return own + [{"name": name, "isOwn": False, "isNumeric": name not in kinds} for name in kinds + measured]

    def column(self, name: str) -> dict[str, list[Any]]:
        """Each cell as a text and as a number. One that says that it is missing is empty in both."""
        cells = self._texts(name, [row.get(name) for _, row in self._folder.index.rows([name])])
        texts = ["" if cell.strip().casefold() in _MISSING else cell for cell in cells]
        return {"texts": texts, "numbers": _without_nan(_numbers(texts))}

    def same_eye_as(self, name: str) -> list[str]:
        """The keys of the other photos with this one's id and side."""
        identities = list(zip(self._cells["id"], self._cells["eye"], strict=True))
        own = identities[self.names.index(name)]
        pairs = zip(self._positions, self.names, identities, strict=True)
        return [key for key, other, identity in pairs if own[0] and identity == own and other != name]

    def _some_names(self) -> list[str]:
        return self.names[:: len(self.names) // 50 + 1] + self.names[-1:]

    def _texts(self, name: str, cells: list[Any]) -> list[str]:
        return ["" if cell is None or name in self.hidden else str(cell) for cell in cells]

    def _put(self, position: int, name: str, row: Row) -> None:
        place = slice(position, position + 1)
        self.names[place], self._positions[digest(name)[:12]] = [name], position
        for column, cells in self._cells.items():
            is_shown = column != "message" or row["status"] != "ok"
            cells[place] = [row.get(column) if is_shown else None]

    def _doubts(self, outliers: list[str]) -> list[float]:
        """Higher for a more doubtful eye. Under 1 nothing is doubted, and AVR's relative error gives the order."""
        errors = (_numbers(self._cells["avr_se"]) / _numbers(self._cells["avr"]).clip(1e-3)).clip(0, 0.9)
        errors[np.isnan(errors)] = 0
        lacks_avr = np.isnan(_numbers(self._cells["avr"])) & ("avr" in self._folder.index.state("columns"))
        weights = [weight_of(cell or "") for cell in self._cells["flags"]]
        is_outlier = np.array([bool(each) for each in outliers])
        return (weights + OUTLIER_WEIGHT * is_outlier + NO_AVR_WEIGHT * lacks_avr + errors).round(3).tolist()

    def _outliers(self) -> list[str]:
        """For each eye, the watched columns in which it lies far from the others that are not excluded."""
        found = [""] * len(self.names)
        is_kept = np.array([review != "excluded" for review in self._cells["review"]], bool)
        for name in _WATCHED:
            values = _numbers(self._cells[name])
            if np.isfinite(values[is_kept]).sum() >= _FEWEST_FOR_OUTLIERS:
                distances = np.abs(values - np.nanmedian(values[is_kept]))
                spread = 1.4826 * np.nanmedian(distances[is_kept])
                for position in np.flatnonzero((distances > _OUTLYING * spread) & (spread > 0)):
                    found[position] = f"{found[position]}, {name}".removeprefix(", ")
        return found


def _is_numeric(cells: set[str]) -> bool:
    filled = [cell for cell in cells if cell.strip().casefold() not in _MISSING]
    return bool(filled and np.isfinite(_numbers(filled)).mean() >= _LEAST_NUMBERS)


def _numbers(cells: Iterable[Any]) -> Floats:
    numbers = np.array([_parse(cell) if isinstance(cell, str) else cell for cell in cells], float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _parse(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _without_nan(numbers: Floats) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]
