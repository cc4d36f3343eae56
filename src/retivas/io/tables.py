"""Rows of named values as CSV and JSON."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

type Row = Mapping[str, Any]
_FORMULA = re.compile(r"[\t\r]*[=+\-@]")
_NUMBER = re.compile(r"[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)? *")


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def columns_of(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def csv_line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))  # with its own line ending, it quotes a cell that holds either half
    return text.getvalue()[:-2].encode(errors="backslashreplace") + b"\n"


def to_csv(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    return csv_line(columns) + b"".join(csv_line(map(row.get, columns)) for row in rows)


def byte_order_mark(is_ascii: bool) -> bytes:
    """What a CSV file starts with. Without the mark, Excel garbles all letters beyond ASCII."""
    return b"" if is_ascii else codecs.BOM_UTF8


def to_text(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return "" if value is None else str(value)


def to_json(document: Any) -> str:
    """Strict JSON, in which a missing number is null."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return None if is_missing(value) else value

    return json.dumps(cleaned(document), indent=2) + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"  # a spreadsheet would run it
    return to_text(value)
