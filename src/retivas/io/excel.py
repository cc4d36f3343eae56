"""Read an Excel workbook's cells as the text that the user sees."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import openpyxl

from retivas.errors import RetivasError

_MAX_UNPACKED_BYTES = 500_000_000
_FORMAT_PART = re.compile(r'"[^"]*"|\\.|[0 -]')

warnings.filterwarnings("ignore", module="openpyxl")  # of features that it drops, such as drop-down lists


class Workbook:
    """``grids`` has the rows of each sheet that is not hidden, by its title."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._book = self._load(data_only=True)
        self.grids = {sheet.title: _grid(sheet) for sheet in self._book.worksheets if sheet.sheet_state == "visible"}

    def hidden_columns(self, title: str) -> set[int]:
        """Counted from 0."""
        groups = self._book[title].column_dimensions.values()
        return {column for group in groups if group.hidden for column in range(group.min - 1, group.max)}

    def check_formulas(self, title: str, first_row: int, left_out: set[int]) -> None:
        """A program that writes a formula may store no value with it, and the cell would pass for an empty one."""
        for cell in _stored_cells(self._book[title]):
            is_unfilled = cell.value is None and cell.data_type == "n"  # a formula that gave "" has another type
            is_read = cell.row > first_row and cell.column - 1 not in left_out
            if is_unfilled and is_read and self._formulas[title].cell(cell.row, cell.column).data_type == "f":
                raise RetivasError(
                    f"{self._path}: cell {cell.coordinate} has a formula with no saved value; "
                    "open the file in Excel or LibreOffice and save it"
                )

    @cached_property
    def _formulas(self) -> Any:
        return self._load(data_only=False)

    def _load(self, data_only: bool) -> Any:
        content = io.BytesIO(self._path.read_bytes())
        try:
            if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) <= _MAX_UNPACKED_BYTES:
                return openpyxl.load_workbook(content, data_only=data_only, keep_links=False)
        except Exception as error:  # zip, XML and openpyxl's own errors share no base class
            raise RetivasError(f"{self._path} is not an Excel workbook, or it is damaged") from error
        raise RetivasError(f"{self._path} unpacks to more than {_MAX_UNPACKED_BYTES // 10**6} MB; save it as CSV")


def _stored_cells(sheet: Any) -> Iterator[Any]:
    """openpyxl's public iterators make up every cell as far as the last formatted one, which may be millions."""
    return iter(sheet._cells.values())


def _grid(sheet: Any) -> list[list[str]]:
    texts = {
        (cell.row, cell.column): _shown(cell.value, cell.number_format)
        for cell in _stored_cells(sheet)
        if cell.value is not None
    }
    for merged in sheet.merged_cells.ranges:  # such as one id beside both eyes
        if text := texts.get((merged.min_row, merged.min_col)):
            texts |= {(row, merged.min_col): text for row in range(merged.min_row, merged.max_row + 1)}
    grid: list[list[str]] = [[] for _ in range(max((row for row, _ in texts), default=0))]
    for (row, column), text in texts.items():
        cells = grid[row - 1]
        cells += [""] * (column - len(cells))
        cells[column - 1] = text
    return grid


def _shown(value: object, number_format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    parts = _FORMAT_PART.findall(number_format or "")
    if isinstance(value, int) and value >= 0 and "0" in parts and "".join(parts) == number_format:  # "P"000 shows P007
        digits = f"{value:0{parts.count('0')}d}"
        spare = len(digits) - parts.count("0")
        pieces = iter([digits[: spare + 1], *digits[spare + 1 :]])
        return "".join(next(pieces) if part == "0" else part.strip('"\\') for part in parts)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
