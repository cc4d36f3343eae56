"""Progress and messages on standard error; reports on standard output or in a file."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from retivas.cli.options import Format
from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.output import NAMES, is_output_folder
from retivas.io.tables import Row, byte_order_mark, columns_of, is_missing, to_csv, to_json

Item = TypeVar("Item")

_SHORT_NAMES = {
    "sensitivity": "sens",
    "specificity": "spec",
    "accuracy": "acc",
    "precision": "prec",
    "balanced_accuracy": "bal_acc",
}


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def progress(items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    """A bar with the time left on a terminal; in a log, a line every half minute."""
    if sys.stderr.isatty() and total > 1:
        from rich.console import Console
        from rich.progress import track

        yield from track(items, title, total, console=Console(stderr=True), transient=True)
        return
    started = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > 30:
            last_line = time.monotonic()
            left = timedelta(seconds=round((last_line - started) / done * (total - done)))
            say(f"{title}: {done} of {total}, {left} left")


def format_table(rows: Sequence[Row]) -> str:
    """Aligned plain text, so that nothing is cut to fit a window. Columns with no values are left out."""
    columns = []
    for name in columns_of(rows):
        values = [None if is_missing(row.get(name)) or row[name] == "" else row[name] for row in rows]
        if any(value is not None for value in values):
            digits = 1 if name == "fragments" else 4
            cells = [f"{v:.{digits}f}" if isinstance(v, float) else "" if v is None else str(v) for v in values]
            cells = [_SHORT_NAMES.get(name, name), *map(_printable, cells)]
            align = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


class Report:
    """Where a command's result goes, checked before the work starts."""

    def __init__(self, chosen: Format | None, file: Path | None) -> None:
        by_suffix = {".csv": Format.CSV, ".json": Format.JSON, ".txt": Format.TABLE}
        if file and (file.is_dir() or file.suffix.lower() not in by_suffix):
            raise RetivasError(f"the report's name must end in .csv, .json or .txt, not {file}")
        if file and file.name.lower() in NAMES and is_output_folder(file.parent):
            raise RetivasError(f"{file} belongs to a run's results; give the report another name")
        self.file, self.format = file, chosen or (by_suffix[file.suffix.lower()] if file else Format.TABLE)

    def write(self, text: str, rows: Sequence[Row], document: Mapping[str, Any]) -> None:
        if self.format is Format.CSV:
            content = to_csv(columns_of(rows), rows)
        else:
            content = (to_json(document) if self.format is Format.JSON else text).encode(errors="backslashreplace")
        if self.file:
            mark = byte_order_mark(content.isascii()) if self.format is Format.CSV else b""
            write_atomically(self.file, mark + content)
        else:
            sys.stdout.buffer.write(content)


def _printable(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
