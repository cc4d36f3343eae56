"""Read a user's table, CSV or Excel, with every cell as the text that the user sees."""

import csv
import io
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError

_MAX_BYTES = 200_000_000


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]  # each row's number in the file


def read_sheet(path: Path, *keys: str, is_needed: Callable[[str], bool] = lambda name: False) -> Sheet:
    """The header is the row with a cell named as one of ``keys``, in any letter case. Empty rows are dropped.

    So are a workbook's hidden columns, but for the keys and those that ``is_needed`` picks by name.
    """
    if not path.exists():
        raise RetivasError(f"{path} does not exist")
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise RetivasError(f"{path} is not a table of up to {_MAX_BYTES // 10**6} MB")
    grid = _excel(path, keys, is_needed) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv(path, keys)
    start = _header_index(grid, keys)
    if start is None:
        raise RetivasError(f'{path} has no column named "{keys[0]}"')
    names = [cell.strip() for cell in grid[start]]
    if twins := [name for name, count in Counter(name.lower() for name in names).items() if name and count > 1]:
        raise RetivasError(f'{path} has two columns named "{twins[0]}"')
    rows, lines = [], []
    for line, cells in enumerate(grid[start + 1 :], start + 2):
        if stray := [
            cell for index, cell in enumerate(cells) if cell.strip() and not "".join(names[index : index + 1])
        ]:
            raise RetivasError(
                f'{path}, row {line}: "{stray[0]}" stands in a column with no name. '
                "Name the column; or, if a decimal comma split a cell in two, put that cell in quotes"
            )
        if any(cell.strip() for cell in cells):
            rows.append({name: cells[index] if index < len(cells) else "" for index, name in enumerate(names) if name})
            lines.append(line)
    return Sheet([name for name in names if name], rows, lines)


def to_number(cell: str, place: str) -> float:
    """With a decimal point or a decimal comma."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise RetivasError(f'{place} is "{cell}", which is no number')
    return number


def _header_index(grid: list[list[str]], keys: tuple[str, ...]) -> int | None:
    rows = ({cell.strip().lower() for cell in row} for row in grid[:50])
    ranks = [
        (len(row - {""}) < 2, keys[0] not in row, index) for index, row in enumerate(rows) if row.intersection(keys)
    ]
    return min(ranks)[2] if ranks else None


def _csv(path: Path, keys: tuple[str, ...]) -> list[list[str]]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise RetivasError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx') from error

    def header_width(separator: str) -> int:
        top = [row for line in text[:100_000].splitlines()[:50] for row in csv.reader([line], delimiter=separator)]
        return 0 if (index := _header_index(top, keys)) is None else len(top[index])

    def split(separator: str, **options: Any) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, **options))

    try:
        grid = split(separator := max(",;\t|", key=header_width))
        header = grid[_header_index(grid, keys) or 0][1:] if grid else []
        is_spaced = bool(header) and all(cell.startswith(" ") for cell in header)  # as typed: "image, id"
        return split(separator, skipinitialspace=True) if is_spaced else grid
    except csv.Error as error:
        raise RetivasError(f"{path} is not a valid CSV file, perhaps for a quote left open: {error}") from error


def _excel(path: Path, keys: tuple[str, ...], is_needed: Callable[[str], bool]) -> list[list[str]]:
    """The first sheet that has the header."""
    from retivas.io.excel import Workbook  # openpyxl is slow to import

    book = Workbook(path)
    starts = {title: start for title, grid in book.grids.items() if (start := _header_index(grid, keys)) is not None}
    if not starts:
        return []
    title = min(starts, key=lambda title: _is_code_book(book.grids[title], starts[title]))
    grid, start = book.grids[title], starts[title]
    names = (cell.strip().lower() for cell in grid[start])
    left_out = book.hidden_columns(title) - {at for at, name in enumerate(names) if name in keys or is_needed(name)}
    book.check_formulas(title, start, left_out)
    return [[cell for index, cell in enumerate(cells) if index not in left_out] for cells in grid]


def _is_code_book(grid: list[list[str]], start: int) -> bool:
    """It names our key in a row of its own table, so a row above is as full. A title is not."""
    *above, width = (sum(bool(cell.strip()) for cell in cells) for cells in grid[: start + 1])
    return max(above, default=0) >= width
