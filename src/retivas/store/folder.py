"""`OutputFolder`: the listed photos with their results, reviews and rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock

from retivas.errors import RetivasError
from retivas.flags import Doubt, Flag, with_doubts
from retivas.io.files import PARTIAL, write_atomically
from retivas.io.output import FORMAT_VERSION, INDEX, NAMES, SEGMENTS, SETTINGS, TABLE, is_output_folder, read_settings
from retivas.io.tables import Row, to_json
from retivas.store.export import Exporter
from retivas.store.eyes import fingerprint, read_codes
from retivas.store.index import Entry, Index
from retivas.store.results import Result
from retivas.store.review_files import ReviewFiles
from retivas.store.reviews import Review, checksums_of, review_of_failed
from retivas.store.rows import WAITING, build_row, dictionary, table_columns

_OF_OTHER_PHOTO = Doubt(
    Flag.REVIEW_OF_OTHER_PHOTO, "the review under this name is of a different picture, and was not applied"
)


class OutputFolder:
    """Get one from `retivas.store.migrate.open_folder`. Whatever changes it must be inside `writing`."""

    def __init__(self, path: Path) -> None:
        self.path, self.reviews = path.absolute(), ReviewFiles(path.absolute())

    @cached_property
    def index(self) -> Index:
        return Index(self.path / INDEX)

    @property
    def exporter(self) -> Exporter:
        return Exporter(self.path, self.index)

    @property
    def has_index(self) -> bool:
        return is_output_folder(self.path) and (self.path / INDEX).is_file()

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the last run, if there was one."""
        return read_settings(self.path) if is_output_folder(self.path) else {}

    def write_settings(self, settings: Mapping[str, Any]) -> None:
        write_atomically(self.path / SETTINGS, to_json({"format_version": FORMAT_VERSION, **settings}).encode())

    def close(self) -> None:
        if index := vars(self).pop("index", None):
            index.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The system frees the lock when its process dies, unless the file system has no locks."""
        lock = self.path / ".retivas.lock"
        with ExitStack() as stack:
            try:
                stack.enter_context(filelock.FileLock(lock, thread_local=False).acquire(blocking=False))
            except filelock.Timeout as error:
                raise RetivasError(
                    f"another run is writing to {self.path}; wait for it, or choose another folder. "
                    f"If no run or viewer is at work on any machine, one was killed: delete {lock}"
                ) from error
            self.reviews.forget()
            yield

    def list_photos(
        self,
        entries: Sequence[Entry],
        settings: Mapping[str, Any],
        manifest_columns: Sequence[str],
        raw: bool = False,
    ) -> None:
        """Make these the photos of the tables. With ``raw``, their rows show withheld values too."""
        index, described = self.index, dictionary(settings["layers"], settings["command"] == "analyze")
        with index.transaction():
            columns, earlier = table_columns(described, manifest_columns), index.state("columns")
            is_raw_new = raw != index.state("raw", False)
            index.set_state("raw", raw)
            index.set_state("dictionary", described)
            index.set_state("manifest columns", manifest_columns)
            # What a method chose for each photo gets columns too, and any finished photo shows which.
            finished = (row for row in map(self._build_row, entries) if row["status"] == "ok")
            index.set_state("columns", columns := list(dict.fromkeys([*columns, *next(finished, ())])))
            index.revise(*([] if columns == earlier else [TABLE, SEGMENTS]))
            listed = {entry.name: entry for entry in index.entries()}
            for name in listed.keys() - {entry.name for entry in entries}:
                index.unlist(name)
            reviewed = set(self.reviews.names())
            for entry in entries:
                old = listed.get(entry.name)
                new = replace(entry, is_new=old.is_new if old else True, has_review=entry.name in reviewed)
                # Someone may have changed a review's file.
                if new != old or new.has_review or columns != earlier or is_raw_new:
                    self._put_row(new, columns)
            # Such a review may be that of a listed photo's copy, whose row must then say so.
            unlisted = sorted(reviewed - {entry.name for entry in entries})
            if unlisted != index.state("unlisted reviews", []):
                index.set_state("unlisted reviews", unlisted)
                for entry in list(index.entries()):
                    if (result := self.get(entry.name)) and self.reviews.elsewhere(entry.name, result):
                        self._put_row(entry, columns)

    def get(self, name: str, with_geometry: bool = False) -> Result | None:
        """A photo's automatic result."""
        return self.index.result(name, with_geometry=with_geometry)

    def put(self, outcomes: Iterable[tuple[str, Result | str]], corrected: bool = False) -> None:
        """Store listed photos' results. A text in place of one is the row's problem, and leaves what is stored."""
        with self.index.transaction():
            for name, outcome in outcomes:
                entry = replace(self.entry(name), problem=outcome if isinstance(outcome, str) else "")
                if isinstance(outcome, Result):
                    earlier = None if corrected else self.get(name)
                    if earlier and not checksums_of(earlier) & checksums_of(outcome):
                        entry = replace(entry, is_new=True)
                    self.index.put_result(name, outcome, corrected)
                    if not corrected and self.awaits_review(entry):
                        entry = replace(entry, problem=WAITING)
                self._put_row(entry)

    def add(self, entry: Entry, result: Result) -> None:
        """List one more photo."""
        with self.index.transaction():
            self.index.put_result(entry.name, result)
            self._put_row(entry)

    def discard(self, name: str, keeps_files: bool = False, only_corrected: bool = False) -> None:
        """Remove a photo's results. Call it in a transaction."""
        for corrected in (True,) if only_corrected else (True, False):
            if result := self.index.result(name, corrected):
                result.remove_files(self.path, keeps_files)
                self.index.delete_result(name, corrected)

    def entry(self, name: str) -> Entry:
        if not (entry := self.index.entry(name)):
            raise RetivasError("a run has changed the list of photos; load the page again")
        return entry

    def row(self, name: str) -> Row:
        """As results.csv has it. An empty cell is None or an empty text."""
        return self.index.row(name)

    def review(self, name: str, automatic: Result) -> Review:
        """That of this photo, which may be blank. A damaged one raises."""
        stored = self.reviews.of(name, automatic)
        return replace(stored or Review(""), photo_sha256=automatic.photo_sha256, pixels_sha256=automatic.pixels_sha256)

    def reviewable(self, name: str) -> Result:
        """The automatic result, with the fingerprint that a converted one may lack until now."""
        automatic = self.get(name)
        assert automatic
        if not automatic.fingerprint and automatic.is_whole(self.path):
            automatic = replace(
                automatic, fingerprint=fingerprint(read_codes(self.path, automatic.values), automatic.values)
            )
            with self.index.transaction():
                self.index.put_result(name, automatic)
        return automatic

    def put_review(self, name: str, review: Review) -> None:
        """Store a review, and bring its row up to date. The result of any new edits is yet to be `put`."""
        self.reviews.write(name, review)
        self.refresh_rows([name])

    def corrected(self, name: str, automatic: Result, review: Review) -> Result | None:
        """The corrected result, if it has been made from these edits and this automatic result."""
        result = self.index.result(name, corrected=True) if review.edits else None
        return result if result and result.recipe == review.recipe(automatic) and result.is_whole(self.path) else None

    def sound_review(self, name: str) -> tuple[Result, Review] | None:
        """A photo's automatic result and its review, if it has both and the review is not damaged."""
        with suppress(RetivasError):
            if name in self.reviews and (automatic := self.get(name)) and (review := self.reviews.of(name, automatic)):
                return automatic, review
        return None

    def lacks_corrected(self, name: str) -> bool:
        """Whether there are edits whose result has yet to be made."""
        found = self.sound_review(name)
        return bool(found and found[1].edits and not self.corrected(name, *found))

    def awaits_review(self, entry: Entry) -> bool:
        """Whether its row depends on `match_reviews`, or on edits that are not yet applied."""
        automatic = self.get(entry.name) if entry.is_new and self.reviews.by_checksum else None
        return bool(automatic and self.reviews.elsewhere(entry.name, automatic)) or self.lacks_corrected(entry.name)

    def match_reviews(self) -> None:
        """Let reviews follow their photos to new names. All listed photos must have their results by now."""
        index = self.index
        new = [entry for entry in index.entries() if entry.is_new and self.get(entry.name)]
        names = [entry.name for entry in new]
        moves = self.reviews.follow_photos(names, is_listed=lambda name: bool(index.entry(name)), get=self.get)
        for old, name in moves.items():
            automatic, corrected = self.reviewable(name), index.result(old, corrected=True)
            if self.sound_review(name):  # it may have known the photo by one checksum only
                self.reviews.write(name, self.review(name, automatic))
            with index.transaction():
                can_be_made_again = corrected and corrected.fingerprint == automatic.fingerprint
                self.discard(old, keeps_files=not can_be_made_again, only_corrected=True)
        with index.transaction():
            for entry in new:
                index.put_entry(replace(entry, is_new=False))
        self.refresh_rows(name for name in [*moves, *moves.values()] if index.entry(name))

    def refresh_rows(self, names: Iterable[str]) -> None:
        with self.index.transaction():
            for name in names:
                self._put_row(self.entry(name))

    def is_row_outdated(self, name: str) -> bool:
        stored, built = self.row(name), self._build_row(self.entry(name))
        return any(stored.get(column) != value for column, value in built.items())

    def sweep(self) -> None:
        """Remove the half-written files of killed processes."""
        for parent, folders, files in os.walk(self.path):
            if parent == str(self.path):
                folders[:] = set(folders) & set(NAMES)
            for name in filter(PARTIAL.fullmatch, files):
                Path(parent, name).unlink(missing_ok=True)

    def _put_row(self, entry: Entry, columns: list[str] | None = None) -> None:
        row, columns = self._build_row(entry), columns or self.index.state("columns")
        if more := row.keys() - set(columns):
            columns += sorted(more, key=list(row).index)
            self.index.set_state("columns", columns)
            for other in self.index.entries():
                self._put_row(other, columns)
        entry, is_ok = replace(entry, has_review=entry.name in self.reviews), row["status"] == "ok"
        if is_ok and not row.get("corrected") and Flag.EDITS_PENDING not in row["flags"]:
            self.discard(entry.name, only_corrected=True)
        self.index.put_row(entry, [row.get(name) for name in columns], bool(row.get("corrected")) if is_ok else None)

    def _build_row(self, entry: Entry) -> dict[str, Any]:
        name, review, of_failed = entry.name, None, None
        automatic = (None if entry.problem else self.get(name)) or Result.failure(entry.problem or WAITING)
        is_noted_failure = not automatic.is_ok and name in self.reviews
        try:
            review = self.reviews.of(name, automatic)
            of_failed = review_of_failed(self.path, name, automatic) if is_noted_failure else None
        except RetivasError as error:
            automatic = Result.failure(str(error))
        corrected = self.corrected(name, automatic, review) if review else None
        row = build_row(
            entry, self.index.state("manifest columns"), automatic, review, corrected, self.index.state("raw", False)
        )
        row |= {"review_note": of_failed.note} if of_failed else {}
        return with_doubts(row, self._reviews_not_applied(name, automatic)) if automatic.is_ok and not review else row

    def _reviews_not_applied(self, name: str, automatic: Result) -> Iterator[Doubt]:
        """A copy may have been excluded for being a copy, or for its eye, so its review is only pointed out."""
        if automatic.photo_sha256 and name in self.reviews:
            yield _OF_OTHER_PHOTO
        if copy := next((each for each in self.reviews.elsewhere(name, automatic) if not self.index.entry(each)), None):
            yield Doubt(Flag.REVIEW_OF_COPY, f"look again: its copy {copy} was reviewed, and is no longer listed")
