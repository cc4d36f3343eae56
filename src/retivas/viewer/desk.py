"""An output folder under review: its table, the eyes that are open, and all writing to it."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.errors import RetivasError
from retivas.io.output import CORRECTIONS, ROSTER, TABLE, layer_path, read_record
from retivas.io.photos import Photo
from retivas.store.corrections import Corrections, is_behind, reviewed_names, write_corrected
from retivas.store.folder import locked, rewriting
from retivas.store.records import Record, signature_of
from retivas.store.roster import Entry, Roster
from retivas.store.tables import Tables
from retivas.viewer.messages import Change, Review
from retivas.viewer.table import Table

if TYPE_CHECKING:
    from retivas.viewer.open_eye import OpenEye

_QUIET = 0.4  # seconds after an edit before its files are written, which leaves the processor to the page
_EYES_IN_MEMORY = 3


class Desk:
    """Edits are stored at once. The corrected masks and the tables follow, and the folder stays locked until then."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._mutex, self._writer = threading.RLock(), threading.Lock()
        self._lock: ExitStack | None = None
        self._timer: threading.Timer | None = None
        self._unsaved: dict[int, OpenEye | None] = {}
        self._saving: dict[int, OpenEye | None] = {}
        self._seen: list[list[int]] = []
        self._open = lru_cache(_EYES_IN_MEMORY)(self._load_eye)
        self._decode = lru_cache(_EYES_IN_MEMORY)(lambda path, sha256: Photo(path))
        self._decoding = threading.Lock()
        self.trouble, self.was_shown = "", threading.Event()
        self.refresh()

    def refresh(self) -> None:
        """Take in what a run has written since."""
        with self._mutex:
            if self._lock or self._seen == (seen := self._signatures()):
                return
            self.settings, table = read_record(self.folder), Table(self.folder)
            self.has_records = self.settings["format_version"] > 1
            roster = (
                Roster.read(self.folder)
                if self.has_records
                else Roster([Entry(each, each) for each in table.texts("image")])
            )
            if not table.lists([entry.image for entry in roster.entries]):
                raise RetivasError(f"{self.folder / TABLE} was changed; run the command that made it again")
            self.table, self.roster, self._seen = table, roster, seen

    def record(self, id: int) -> Record | None:
        return Record.read(self.folder, self.roster.entries[id].name) if self.has_records else None

    def why_read_only(self, id: int) -> str:
        record = self.record(id)
        if not self.has_records or self.settings["command"] != "analyze":
            return "To correct and measure, run 'retivas analyze' on the photos, into this folder."
        if not record or record.row["status"] != "ok" or self.table.row(id)["status"] != "ok":
            return "This photo has no result."
        if not record.is_whole(self.folder):
            return "Its files in the output folder were changed. Run 'retivas analyze' again."
        return "" if self.photo_path(id) else "The photo has moved or changed. Run 'retivas analyze' on it again."

    def photo_path(self, id: int) -> Path | None:
        return record.find_photo(self.folder) if (record := self.record(id)) else None

    def photo(self, id: int) -> Photo:
        return self._photo(self.record(id))

    def eye(self, id: int) -> "OpenEye":
        with self._mutex:
            if reason := self.why_read_only(id):
                raise RetivasError(reason)
            name, record = self.roster.entries[id].name, self.record(id)
            assert record
            eye = self._open(name, record.basis, record.sha256)
            eye.adopt(Corrections.current(self.folder, name, record))
            return eye

    def change(self, id: int, change: Change) -> "OpenEye":
        with self.writing(id):
            eye = self.eye(id)
            eye.change(change)
            self._unsaved[id] = eye
            return eye

    def row(self, id: int) -> dict[str, str]:
        """With the latest edits, even if they are not yet in results.csv."""
        with self._mutex:
            if eye := self._unsaved.get(id) or self._saving.get(id):
                self._show(id, eye)
            return self.table.row(id)

    def review(self, id: int, review: Review) -> None:
        with self.writing(id):
            record, name = self.record(id), self.roster.entries[id].name
            if not (record and record.sha256 and self.settings["command"] == "analyze"):
                raise RetivasError(self.why_read_only(id))
            stored = replace(Corrections.current(self.folder, name, record), **review.model_dump(exclude_none=True))
            stored.write(self.folder, name)
            self._unsaved.setdefault(id, None)
            self.table.put(id, self.row(id) | {"review": stored.review, "review_note": stored.note})

    @contextmanager
    def writing(self, id: int | None = None) -> Iterator[None]:
        with self._mutex:
            meant = None if id is None else self.roster.entries[id].name
            self.refresh()
            if id is not None and [entry.name for entry in self.roster.entries[id : id + 1]] != [meant]:
                raise RetivasError("a run has changed the list of photos; load the page again")
            if not self._lock:
                lock = ExitStack()
                lock.enter_context(locked(self.folder))
                self._lock = lock
            try:
                yield
            finally:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(_QUIET, self.save)
                self._timer.start()

    def added(self, entry: Entry, record: Record) -> int:
        """Call it while `writing`."""
        id = len(self.roster.entries)
        self.roster.entries.append(entry)
        self.roster.write(self.folder)
        self.table.put(id, Tables(self.folder, self.roster).row(entry, record))
        self._unsaved[id] = None
        return id

    def save(self) -> None:
        """Bring the corrected masks and the tables up to date. Editing goes on meanwhile."""
        with self._writer:
            with self._mutex:
                unsaved, self._unsaved = self._unsaved, {}
                self._saving = unsaved
                states = [(eye, eye.corrections, eye.retina) for eye in unsaved.values() if eye]
            try:
                for eye, corrections, retina in states:
                    write_corrected(self.folder, eye.name, eye.record, corrections, retina, eye.facts)
                if unsaved:
                    self._write_tables(unsaved)
                self.trouble = ""
            except (OSError, RetivasError) as error:
                self.trouble = f"Your changes are stored, but results.csv could not be written: {error}"
                with self._mutex:
                    self._unsaved = unsaved | self._unsaved
            with self._mutex:
                self._saving = {}
                if self._lock and not self._unsaved:
                    self._seen = self._signatures()
                    self._lock.close()
                    self._lock = None

    def _write_tables(self, changed: Iterable[int]) -> None:
        with self._mutex:
            tables, entries = Tables(self.folder, self.roster), list(self.roster.entries)
            for id in set(changed) - self._unsaved.keys():
                self.table.put(id, tables.row(entries[id], self.record(id)))
            content, states = self.table.content(), (self.table.texts(name) for name in ("status", "corrected"))
            parts = [
                (entry, bool(mark)) for entry, status, mark in zip(entries, *states, strict=True) if status == "ok"
            ]
            is_settled = not any(self._unsaved.values())  # or a later save is due, whose files are not there yet
        with rewriting(self.folder, TABLE) as stream:
            stream.write(content)
        if is_settled:
            tables.write_segments(parts)

    def catch_up(self) -> None:
        """Finish the work of a viewer that was killed between an edit and its results."""
        names, written = reviewed_names(self.folder), signature_of(self.folder / TABLE)[1:2]
        for id, entry in enumerate(self.roster.entries):
            if entry.name in names and (record := self.record(id)):
                is_newer = signature_of(self.folder / layer_path(CORRECTIONS, entry.name))[1:2] > written
                if (is_newer or is_behind(self.folder, entry.name, record)) and not self.why_read_only(id):
                    with self.writing(id):
                        self._unsaved[id] = self.eye(id)

    def _show(self, id: int, eye: "OpenEye") -> None:
        (values, notes), corrections = eye.measured, Corrections.current(self.folder, eye.name, eye.record)
        row: dict[str, Any] = self.table.row(id) | values
        row |= {
            "review": corrections.review,
            "review_note": corrections.note,
            "corrected": "yes" * bool(corrections.edits),
        }
        self.table.put(id, row | {"message": "; ".join(filter(None, [*notes, self.roster.entries[id].note]))})

    def _signatures(self) -> list[list[int]]:
        return [signature_of(self.folder / name) for name in (TABLE, ROSTER)]

    def _load_eye(self, name: str, *_: str) -> "OpenEye":
        from retivas.viewer.open_eye import OpenEye

        record = Record.read(self.folder, name)
        assert record
        return OpenEye(self.folder, name, record, self._photo(record))

    def _photo(self, record: Record | None) -> Photo:
        if not (record and (path := record.find_photo(self.folder))):
            raise RetivasError("the photo is not where it was")
        with self._decoding:  # the page asks for the picture and the results at once
            return self._decode(path, record.sha256)
