"""The SQLite index of an output folder. It has one writer, and no write-ahead log, which network shares cannot hold."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from retivas.errors import RetivasError
from retivas.io.output import SEGMENTS, TABLE
from retivas.io.tables import csv_line
from retivas.store.results import Result

_SCHEMA = """
BEGIN;
-- The photos that the tables list. Their rows are kept ready, as cells and as a line of results.csv.
CREATE TABLE photos (name BLOB PRIMARY KEY, position INT, shows_corrected INT, entry TEXT, line BLOB, cells TEXT);
CREATE INDEX photos_in_order ON photos (position);
-- Results outlast the listing, and return when their photos do.
CREATE TABLE results (name BLOB, corrected INT, result TEXT, PRIMARY KEY (name, corrected));
CREATE TABLE details (name BLOB, corrected INT, segments BLOB, geometry TEXT, PRIMARY KEY (name, corrected));
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT);
COMMIT;
"""
_PAGE = 1000  # photos read at a time, so that a reader holds up the writer only briefly
_PATIENCE = 60  # seconds


@dataclass(frozen=True)
class Entry:
    """A photo that the tables list."""

    position: int
    image: str  # its name in the tables
    name: str  # under which it is stored
    cells: tuple[str, ...] | None = ()  # from the manifest; None if that has no row for it
    problem: str = ""  # why its row shows no result, even if one is stored
    is_new: bool = True  # under this name, so its review may lie under another
    has_review: bool = False  # when its row was built


class Index:
    """Threads may share it. Names are stored as bytes, as a file's name need not be valid text."""

    def __init__(self, path: Path) -> None:
        self._path, self._mutex = path, threading.RLock()
        with self._access():
            try:
                self._connect("")
            except sqlite3.OperationalError as error:
                if "LOCK" not in error.sqlite_errorname:
                    raise
                self._connect("?vfs=unix-dotfile")  # the file system has no locks, so a folder beside it serves as one

    def close(self) -> None:
        with self._mutex:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._access(), self._connection:
            yield

    def state(self, key: str, default: Any = None) -> Any:
        found = self._run("SELECT value FROM state WHERE key = ?", key)
        return json.loads(found[0][0]) if found else default

    def set_state(self, key: str, value: Any) -> None:
        self._run("REPLACE INTO state VALUES (?, ?)", key, json.dumps(value))

    def revision(self, table: str) -> int:
        """It grows whenever the content of that CSV file changes."""
        return int(self.state(f"revision of {table}", 0))

    def revise(self, *tables: str) -> None:
        for table in tables:
            self.set_state(f"revision of {table}", self.revision(table) + 1)

    def result(self, name: str, corrected: bool = False, with_geometry: bool = False) -> Result | None:
        columns = "result, geometry" if with_geometry else "result, NULL"
        tables = "results LEFT JOIN details USING (name, corrected)"
        found = self._run(f"SELECT {columns} FROM {tables} WHERE name = ? AND corrected = ?", _key(name), corrected)
        return next((Result(**json.loads(text) | {"geometry": geometry}) for text, geometry in found), None)

    def put_result(self, name: str, result: Result, corrected: bool = False) -> None:
        """Without segments, those stored stay, and the geometry too."""
        summary = json.dumps(vars(replace(result, geometry=None, segments=None)))
        self._run("REPLACE INTO results VALUES (?, ?, ?)", _key(name), corrected, summary)
        if result.segments is not None:
            self._run(
                "REPLACE INTO details VALUES (?, ?, ?, ?)", _key(name), corrected, result.segments, result.geometry
            )
            self.revise(SEGMENTS)

    def delete_result(self, name: str, corrected: bool) -> None:
        for table in ("results", "details"):
            self._run(f"DELETE FROM {table} WHERE name = ? AND corrected = ?", _key(name), corrected)

    def names_with_results(self) -> list[str]:
        found = self._run("SELECT name FROM results WHERE corrected = 0")
        return [key.decode(errors="surrogatepass") for (key,) in found]

    def entry(self, name: str) -> Entry | None:
        return next(
            (_entry(text) for (text,) in self._run("SELECT entry FROM photos WHERE name = ?", _key(name))), None
        )

    def entries(self) -> Iterator[Entry]:
        return (_entry(text) for (text,) in self._in_order("entry"))

    def put_entry(self, entry: Entry) -> None:
        """For a change that its row does not show."""
        self._run("UPDATE photos SET entry = ? WHERE name = ?", json.dumps(vars(entry)), _key(entry.name))

    def unlist(self, name: str) -> None:
        self._run("DELETE FROM photos WHERE name = ?", _key(name))
        self.revise(TABLE, SEGMENTS)

    def put_row(self, entry: Entry, cells: Sequence[Any], shows_corrected: bool | None) -> None:
        """``shows_corrected`` is None for a row with no result. What has not changed is not written."""
        new = entry.position, shows_corrected, json.dumps(vars(entry)), json.dumps(cells)
        old = self._run("SELECT position, shows_corrected, entry, cells FROM photos WHERE name = ?", _key(entry.name))
        if old != [new]:
            self._run(
                "REPLACE INTO photos VALUES (?, ?, ?, ?, ?, ?)", _key(entry.name), *new[:3], csv_line(cells), new[3]
            )
            has_same_segments = old and old[0][:2] == new[:2] and _entry(old[0][2]).image == entry.image
            self.revise(TABLE, *([] if has_same_segments else [SEGMENTS]))

    def row(self, name: str) -> dict[str, Any]:
        query = "SELECT value, cells FROM state, photos WHERE key = 'columns' AND name = ?"
        ((columns, cells),) = self._run(query, _key(name))
        return dict(zip(json.loads(columns), json.loads(cells), strict=True))

    def rows(self, columns: Iterable[str]) -> Iterator[tuple[Entry, dict[str, Any]]]:
        """Some columns of every row. SQLite picks them out many times faster than Python would."""
        known = self.state("columns")
        names = [name for name in columns if name in known]
        paths = ", ".join(f"'$[{place}]'" for place in [*map(known.index, names), 0, 0])  # one path would give no list
        for entry, cells in self._in_order(f"entry, json_extract(cells, {paths})"):
            yield _entry(entry), dict(zip(names, json.loads(cells), strict=False))

    def lines(self) -> Iterator[bytes]:
        return (line for (line,) in self._in_order("line"))

    def segments(self) -> Iterator[tuple[Entry, bytes]]:
        shown = "SELECT segments FROM details WHERE details.name = photos.name AND corrected = shows_corrected"
        return ((_entry(text), lines) for text, lines in self._in_order(f"entry, ({shown})") if lines)

    def _in_order(self, columns: str) -> Iterator[list[Any]]:
        position, query = -1, f"SELECT position, {columns} FROM photos WHERE position > ? ORDER BY position LIMIT ?"
        while page := self._run(query, position, _PAGE):
            position = page[-1][0]
            yield from (row[1:] for row in page)

    def _connect(self, options: str) -> None:
        address = "file:" + quote(os.fsencode(self._path))
        self._connection = sqlite3.connect(address + options, timeout=_PATIENCE, check_same_thread=False, uri=True)
        if not self._connection.execute("SELECT name FROM sqlite_master").fetchall():
            self._connection.executescript(_SCHEMA)

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._access():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _access(self) -> Iterator[None]:
        """One thread at a time, and errors that tell the user what to do."""
        try:
            with self._mutex:
                yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                advice = "delete it and run the command that made it again; masks are made anew, and reviews stay"
                raise RetivasError(f"{self._path} is damaged: {advice}") from error
            if code == "SQLITE_BUSY":
                advice = f"close what has it open. If nothing has, a killed run left {self._path}.lock: delete that"
                raise RetivasError(f"{self._path} is locked: {advice}") from error
            raise OSError(f"{self._path}: {error}") from error


def _key(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _entry(text: str) -> Entry:
    stored = json.loads(text)
    return Entry(**stored | {"cells": None if stored["cells"] is None else tuple(stored["cells"])})
