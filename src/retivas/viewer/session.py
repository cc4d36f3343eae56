"""An output folder under review: its table, the eyes that are open, and all writing to it."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.errors import RetivasError
from retivas.io.files import signature_of
from retivas.io.output import TABLE
from retivas.io.photos import Photo
from retivas.io.tables import to_text
from retivas.store.eyes import restore, write_corrected
from retivas.store.migrate import open_folder
from retivas.store.results import Result, digest
from retivas.store.reviews import Review, failed_photo, review_of_failed
from retivas.viewer.bookmarks import Bookmarks
from retivas.viewer.history import History
from retivas.viewer.messages import Change, Judgement, Step
from retivas.viewer.table import Table

if TYPE_CHECKING:
    from retivas.measure.panel import Panel
    from retivas.viewer.open_eye import OpenEye

_QUIET = 0.4  # seconds after a change before the tables are written, which leaves the processor to the page
_EYES_IN_MEMORY = 3


class FolderBusy(RetivasError):
    """A run is writing, so the same change will work later."""


class ReviewSession:
    """A review is stored at once. The corrected masks and the tables follow, and the folder stays locked until then."""

    def __init__(self, path: Path, is_blind: bool = False) -> None:
        self.folder, self.is_blind = open_folder(path, needs_index=True), is_blind
        self.bookmarks = Bookmarks(self.folder.path)
        self._histories: dict[str, History] = defaultdict(History)
        self._mutex, self._exporting, self._decoding = threading.RLock(), threading.Lock(), threading.Lock()
        self._measuring = threading.RLock()  # whoever holds it must not wait for the mutex
        self._lock: ExitStack | None = None
        self._timer: threading.Timer | None = None
        self._edited: set[str] = set()  # photos whose corrected result is yet to be stored
        self._open = lru_cache(_EYES_IN_MEMORY)(self._load_eye)
        self._decode = lru_cache(_EYES_IN_MEMORY)(lambda path, signature: Photo(path))
        self.trouble, self.was_shown = "", threading.Event()
        self.table = Table(self.folder, is_blind)

    def current_table(self) -> Table:
        """With what a run has written since."""
        with self._mutex:
            if self.table.revision != self.folder.index.revision(TABLE):
                self.table = Table(self.folder, self.is_blind)
            return self.table

    def row(self, name: str) -> dict[str, str]:
        with self._mutex:
            self._store_corrected(name)
            hidden = self.folder.index.state("manifest columns", []) if self.is_blind else []
            return {column: to_text(value) for column, value in self.folder.row(name).items() if column not in hidden}

    def withheld(self, name: str) -> dict[str, Any]:
        """The values that an acceptance would put into the row."""
        with self._mutex:
            self._store_corrected(name)
            found = self.folder.sound_review(name)
            shown = (found and self.folder.corrected(name, *found)) or self.folder.get(name)
            row = self.folder.row(name)
            return {column: value for column, value in (shown.withheld if shown else {}).items() if column in row}

    def why_read_only(self, name: str) -> str:
        result = self.folder.get(name, with_geometry=True)
        if not result or self.folder.row(name)["status"] != "ok":
            return f"This photo failed: {self.folder.row(name)['message']}"
        if not result.geometry:
            return "To correct and measure, run 'retivas analyze' on the photos, into this folder."
        if not result.is_whole(self.folder.path):
            return "Its files in the output folder were changed. Run 'retivas analyze' again."
        is_there = result.find_photo(self.folder.path)
        return "" if is_there else "The photo has moved or changed. Run 'retivas analyze' on it again."

    def photo(self, name: str) -> Photo:
        result = self.folder.get(name)
        path = result and (result.find_photo(self.folder.path) or failed_photo(self.folder.path, result))
        if not path:
            raise RetivasError("the photo is not where it was")
        with self._decoding:  # the page asks for the picture and the results at once
            return self._decode(path, tuple(signature_of(path)))

    def eye(self, name: str) -> OpenEye:
        with self._mutex:
            if reason := self.why_read_only(name):
                raise RetivasError(reason)
            automatic = self.folder.get(name)
            assert automatic
            eye = self._open(name, automatic.identity)
            if (edits := self.folder.review(name, automatic).edits) != eye.edits:
                with self._measuring:
                    eye.show(edits)
            return eye

    @contextmanager
    def measuring(self, name: str) -> Iterator[OpenEye]:
        """An eye works its vessels out when first asked, and two threads at once would get two sets of them."""
        eye = self.eye(name)
        with self._measuring:
            yield eye

    def history(self, name: str) -> History:
        with self._mutex:
            found = self.folder.sound_review(name)
            return self._histories[name].follow(found[1].edits if found else [])

    def takes_note(self, name: str) -> bool:
        result, row = self.folder.get(name), self.folder.row(name)
        is_known = row["status"] == "ok" or (result and failed_photo(self.folder.path, result))
        return bool(is_known) and "review_note" in row

    def version(self, name: str) -> str:
        """Of what the page shows. It comes back with each change, so that none is made to something unseen."""
        automatic = self.folder.get(name)
        found = self.folder.sound_review(name)
        return digest(automatic and automatic.identity, found[1].edits if found else [])

    def edit(self, name: str, change: Change) -> Panel:
        """Returns the new calibres."""
        from retivas.viewer.actions import edits_after

        with self._changing(name, change.version) as (automatic, review), self.measuring(name) as eye:
            history, action = self.history(name), change.edit
            edits = history.edits_after(action.action) if isinstance(action, Step) else edits_after(eye, action)
            eye.show(edits)  # first, so that nothing is stored that cannot be applied
            self.folder.reviews.write(name, review.with_edits(edits, automatic))
            self._edited.add(name)
            history.record(action.action, edits)
            return eye.calibres

    def judge(self, name: str, judgement: Judgement) -> None:
        with self.writing():
            result = self.folder.get(name)
            if result and not result.is_ok and judgement.review is None and judgement.note is not None:
                self._note_failure(name, result, judgement.note)
            else:
                self._judge(name, judgement)

    def _note_failure(self, name: str, failure: Result, note: str) -> None:
        if not (review := review_of_failed(self.folder.path, name, failure)):
            raise RetivasError("the photo is not where it was, so a note cannot be tied to it")
        with self.changing_row(name):
            self.folder.put_review(name, replace(review, note=note))

    def _judge(self, name: str, judgement: Judgement) -> None:
        with self._changing(name, judgement.version) as (automatic, review):
            self._store_corrected(name)
            if judgement.note is not None:
                review = replace(review, note=judgement.note)
            if judgement.review == "accepted":
                shown = self.folder.corrected(name, automatic, review) if review.edits else automatic
                if not (shown and automatic.is_whole(self.folder.path)):
                    raise RetivasError(
                        "this result is not whole, so it cannot be accepted; run 'retivas analyze' again"
                    )
                review = review.accepting(automatic, shown.raw_values)
            elif judgement.review is not None:
                review = replace(review, review=judgement.review)
            with self.changing_row(name):
                self.folder.put_review(name, review)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._mutex:
            if not self._lock:
                lock = ExitStack()
                try:
                    lock.enter_context(self.folder.writing())
                except RetivasError as error:
                    raise FolderBusy(str(error)) from error
                self._lock = lock
            try:
                yield
            finally:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(_QUIET, self.save)
                self._timer.start()

    @contextmanager
    def changing_row(self, name: str) -> Iterator[None]:
        """Keeps the table in step with one row, which spares reading all of it again."""
        table = self.current_table()
        yield
        table.update(name)

    def save(self) -> None:
        """Bring the corrected masks and the tables up to date. Editing goes on while the tables are written."""
        with self._exporting:
            if not self._lock:
                return
            try:
                with self._mutex:
                    for name in list(self._edited):
                        self._store_corrected(name)
                    revision = self.folder.index.revision(TABLE)
                self.folder.exporter.write_tables()
                self.trouble = ""
            except (OSError, RetivasError) as error:
                self.trouble = f"Your changes are stored, but results.csv could not be written: {error}"
                return
            with self._mutex:
                if not self._edited and revision == self.folder.index.revision(TABLE):
                    self._lock.close()
                    self._lock = None

    def export(self) -> None:
        """Have the tables on disk up to date when this returns."""
        with self.writing():
            self.trouble = ""
        self.save()

    def catch_up(self) -> None:
        """Take in reviews that are ahead of their rows: a viewer was killed, or someone changed a file."""
        for name in self.folder.reviews.names():
            if not self.folder.index.entry(name):
                continue
            if self.folder.is_row_outdated(name):
                with self.writing(), self.changing_row(name):
                    self.folder.refresh_rows([name])
            if self.folder.lacks_corrected(name) and not self.why_read_only(name):
                with self.writing():
                    self._edited.add(name)
        if self.folder.exporter.is_behind():
            self.export()

    @contextmanager
    def _changing(self, name: str, version: str | None) -> Iterator[tuple[Result, Review]]:
        with self.writing():
            stored = self.folder.get(name, with_geometry=True)
            if not (stored and stored.geometry and self.folder.row(name)["status"] == "ok"):
                raise RetivasError(self.why_read_only(name))
            if version not in (None, self.version(name)):
                raise RetivasError("this eye was changed elsewhere since you saw it")
            automatic = self.folder.reviewable(name)
            yield automatic, self.folder.review(name, automatic)

    def _store_corrected(self, name: str) -> None:
        if name not in self._edited:
            return
        folder = self.folder
        with self.changing_row(name):
            if folder.lacks_corrected(name) and not self.why_read_only(name):
                automatic, earlier = folder.reviewable(name), folder.index.result(name, corrected=True)
                review = folder.review(name, automatic)
                with self.measuring(name) as eye:
                    result = write_corrected(folder.path, name, eye.eye, automatic, review, earlier)
                folder.put([(name, result)], corrected=True)
            else:
                folder.refresh_rows([name])
        self._edited.remove(name)

    def _load_eye(self, name: str, identity: str) -> OpenEye:
        from retivas.viewer.open_eye import OpenEye

        automatic = self.folder.get(name, with_geometry=True)
        assert automatic
        return OpenEye(restore(self.folder.path, automatic, self.photo(name)))
