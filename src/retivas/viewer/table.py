"""The cohort as the page shows it: rows to sort, filter and plot."""

import csv
import io
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from retivas.arrays import Floats
from retivas.errors import RetivasError
from retivas.io.output import TABLE
from retivas.io.tables import csv_line

WATCHED = ("avr", "crae_px", "crve_px", "artery_tortuosity", "vein_tortuosity", "vessel_density", "disc_diameter_px")
_OUTLYING = 3.5  # robust standard deviations from the median (Iglewicz and Hoaglin 1993)
_FEWEST_FOR_OUTLIERS = 8


class Table:
    """Read from results.csv, which is many times faster than from the records. An eye's id is its row's number."""

    def __init__(self, folder: Path) -> None:
        try:
            with (folder / TABLE).open(encoding="utf-8-sig", newline="") as stream:
                lines = stream.readlines()
            reader = csv.reader(lines)
            rows = [(row, reader.line_num) for row in reader]
            self._lines = [
                "".join(lines[start:stop]).encode() for start, stop in pairwise([0, *(end for _, end in rows)])
            ]
            self.columns, *self._rows = (row for row, _ in rows)
            is_whole = "status" in self.columns and all(len(row) == len(self.columns) for row in self._rows)
        except (FileNotFoundError, ValueError, csv.Error):
            is_whole = False
        if not is_whole:
            raise RetivasError(f"{folder / TABLE} is missing or was changed; run the command that made it again")
        self._places = {name: place for place, name in enumerate(self.columns)}
        self.numbers = cache(self._numbers)
        self.outliers()  # now, as the first screen needs these numbers

    def __len__(self) -> int:
        return len(self._rows)

    def lists(self, images: Sequence[str]) -> bool:
        """Whether its rows are still those photos, in that order."""
        stored = (image.encode(errors="backslashreplace").decode().lstrip("'") for image in images)
        return [text.lstrip("'") for text in self.texts("image")] == list(stored)

    def row(self, id: int) -> dict[str, str]:
        return {name: _typed(cell) for name, cell in zip(self.columns, self._rows[id], strict=True)}

    def put(self, id: int, row: Mapping[str, Any]) -> None:
        line = csv_line(map(row.get, self.columns))
        self._rows[id : id + 1] = csv.reader(io.StringIO(line.decode(), newline=""))
        self._lines[id + 1 : id + 2] = [line]
        self.numbers.cache_clear()

    def content(self) -> bytes:
        """results.csv as it now stands. The lines are kept, as making 10,000 anew would hold up the next edit."""
        return b"".join(self._lines)

    def texts(self, name: str) -> list[str]:
        place = self._places.get(name)
        return [""] * len(self) if place is None else [_typed(row[place]) for row in self._rows]

    def _numbers(self, name: str) -> Floats:
        place = self._places.get(name)
        return np.array([np.nan if place is None or not row[place] else _number(row[place]) for row in self._rows])

    def numeric_columns(self) -> list[str]:
        some = self._rows[:: len(self) // 100 + 1]
        filled = {name: [row[place] for row in some if row[place]] for name, place in self._places.items()}
        return [
            name
            for name, cells in filled.items()
            if name not in ("id", "image") and cells and np.isfinite(list(map(_number, cells))).mean() > 0.8
        ]

    def outliers(self) -> list[str]:
        """For each eye, the watched columns in which it lies far from the others."""
        found = [""] * len(self)
        for name in WATCHED:
            values = self.numbers(name)
            if np.isfinite(values).sum() >= _FEWEST_FOR_OUTLIERS:
                distances = np.abs(values - np.nanmedian(values))
                spread = 1.4826 * np.nanmedian(distances)
                for id in np.flatnonzero((distances > _OUTLYING * spread) & (spread > 0)):
                    found[id] = f"{found[id]}, {name}".removeprefix(", ")
        return found

    def as_json(self, names: Sequence[str], numeric: Sequence[str]) -> dict[str, list[Any]]:
        return {
            name: [value if value == value else None for value in self.numbers(name).tolist()]
            if name in numeric
            else self.texts(name)
            for name in names
        }


def _number(cell: str) -> float:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return np.nan
    return number if abs(number) < np.inf else np.nan


def _typed(cell: str) -> str:
    """Without the apostrophe that guards a spreadsheet."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell
