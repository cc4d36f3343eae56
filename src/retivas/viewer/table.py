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

_TEXTS = ("image", "id", "status", "message", "flags", "eye", "review", "corrected")
_NUMBERS = ("quality", "crae_px", "crve_px", "avr")
_WATCHED = ("avr", "crae_px", "crve_px", "artery_tortuosity", "vein_tortuosity", "vessel_density", "disc_diameter_px")
_OUTLYING = 3.5  # robust standard deviations from the median (Iglewicz and Hoaglin 1993)
_FEWEST_FOR_OUTLIERS = 8


class Table:
    """A row's key is its number and a digest of its name, so that a page left open over a run cannot mix up eyes."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder, self.revision = folder, folder.index.revision(TABLE)
        self.names: list[str] = []
        self._keys: list[str] = []
        self._cells: dict[str, list[Any]] = {name: [] for name in (*_TEXTS, *_NUMBERS, *_WATCHED)}
        for entry, row in folder.index.rows(self._cells.keys()):
            self._put(len(self.names), entry.name, row)

    def update(self, name: str) -> None:
        """Take in the one row that has changed, or is new."""
        self._put(self._folder.entry(name).position, name, self._folder.row(name))
        self.revision = self._folder.index.revision(TABLE)

    def name_of(self, key: str) -> str | None:
        number = key.partition("-")[0]
        return (
            self.names[int(number)] if number.isdecimal() and key in self._keys[int(number) : int(number) + 1] else None
        )

    def listing(self) -> dict[str, list[Any]]:
        texts = {name: [cell or "" for cell in self._cells[name]] for name in _TEXTS}
        numbers = {name: _without_nan(_numbers(self._cells[name])) for name in _NUMBERS}
        return {**texts, **numbers, "key": self._keys, "outlier": self._outliers()}

    def column(self, name: str) -> list[float | None]:
        return _without_nan(_numbers(row.get(name) for _, row in self._folder.index.rows([name])))

    def numeric_columns(self) -> list[str]:
        some = [self._folder.row(name) for name in self.names[:: len(self.names) // 100 + 1]]
        columns = (name for name in self._folder.index.state("columns") if name not in ("id", "image"))
        filled = {name: [row[name] for row in some if row.get(name) not in (None, "")] for name in columns}
        return [name for name, cells in filled.items() if cells and np.isfinite(_numbers(cells)).mean() > 0.8]

    def _put(self, position: int, name: str, row: Row) -> None:
        place = slice(position, position + 1)
        self.names[place], self._keys[place] = [name], [f"{position}-{digest(name)[:8]}"]
        for column, cells in self._cells.items():
            is_shown = column != "message" or row["status"] != "ok"
            cells[place] = [row.get(column) if is_shown else None]

    def _outliers(self) -> list[str]:
        """For each eye, the watched columns in which it lies far from the others."""
        found = [""] * len(self.names)
        for name in _WATCHED:
            values = _numbers(self._cells[name])
            if np.isfinite(values).sum() >= _FEWEST_FOR_OUTLIERS:
                distances = np.abs(values - np.nanmedian(values))
                spread = 1.4826 * np.nanmedian(distances)
                for position in np.flatnonzero((distances > _OUTLYING * spread) & (spread > 0)):
                    found[position] = f"{found[position]}, {name}".removeprefix(", ")
        return found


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
