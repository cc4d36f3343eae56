"""Rows of named values as CSV and JSON."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO, TypeAlias

Row: TypeAlias = Mapping[str, Any]


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def columns_of(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(stream: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def to_json(document: Any) -> str:
    """Strict JSON, in which a missing number is null."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return None if is_missing(value) else value

    return json.dumps(cleaned(document), indent=2) + "\n"


def _cell(value: Any) -> Any:
    if is_missing(value):
        return ""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return f"{value:.6g}" if isinstance(value, float) else value
