"""A run of many photos into one output folder, which can be stopped at any moment and taken up again."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from retivas.batch.inputs import Input, find_inputs
from retivas.batch.job import Job, may_crash
from retivas.batch.manifest import Line, Manifest
from retivas.batch.own_masks import with_masks
from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.output import SEGMENTS, TABLE, UNMATCHED
from retivas.io.tables import Row, to_csv
from retivas.measure.photo_info import check_pixel_size
from retivas.methods import DEFAULT_METHOD, ParameterSource, choose_parameters
from retivas.store.corrections import is_behind, reviewed_names
from retivas.store.folder import check_folder, locked, sweep, withdraw, write_settings
from retivas.store.records import Record
from retivas.store.roster import Entry, Roster
from retivas.store.tables import Tables, dictionary

AnyPath: TypeAlias = str | PathLike[str]
NO_LINE = "the manifest has no row for this photo"


class Cohort:
    """Iterate it to do what ``retivas analyze`` does, or with ``command="segment"`` what ``retivas segment`` does.

    It yields each photo's row of results.csv once: first those of earlier runs that still hold, then the others as
    they finish. The options are the command's. A wrong call raises here, before anything is written.
    """

    def __init__(
        self,
        photos: AnyPath | Iterable[AnyPath],
        output: AnyPath,
        *,
        command: str = "analyze",
        method: str = DEFAULT_METHOD,
        preset: str = "default",
        parameters: ParameterSource = None,
        seed: int = 0,
        model: AnyPath | None = None,
        landmark_model: AnyPath | None = None,
        manifest: AnyPath | None = None,
        pixel_size_um: float | None = None,
        vessels: AnyPath | None = None,
        artery_vein: AnyPath | None = None,
        disc: AnyPath | None = None,
        save_score: bool = False,
        overlays: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        given = {"vessels": vessels, "artery_vein": artery_vein, "disc": disc}
        masks = {stage: Path(path) for stage, path in given.items() if path}
        if command != "analyze" and (command != "segment" or masks or overlays or pixel_size_um or landmark_model):
            raise RetivasError('the command is "analyze", or "segment" without the options that only "analyze" has')
        if jobs is not None and jobs < 1:
            raise RetivasError(f"jobs must be at least 1, not {jobs}")
        if pixel_size_um is not None:
            check_pixel_size(pixel_size_um)
        folder, weights, landmarks = (
            Path(output).absolute(),
            *(Path(each).absolute() if each else None for each in (model, landmark_model)),
        )
        chosen = choose_parameters(method, preset, parameters)
        self._job = Job(
            folder,
            method,
            chosen,
            command == "analyze",
            seed,
            save_score,
            overlays,
            weights,
            landmarks,
            pixel_size_um,
        )

        self.passed_over: list[Path] = []  # files with no extension that do not start as a picture
        sources = [Path(each) for each in ([photos] if isinstance(photos, str | PathLike) else photos)]
        self._inputs = with_masks(find_inputs(sources, folder, self.passed_over.append), masks, folder)
        self._spread = WorkerPool(
            self._job, jobs, scheduler, isolates=len(self) > 1 or any(map(may_crash, self._inputs))
        )
        self._roster = Roster([Entry(photo.image, photo.stored_as) for photo in self._inputs])
        self.rows_without_photo: Sequence[Line] = ()
        if manifest:
            self._join(Path(manifest))
        self.finished_before = 0
        self._check()

    def __len__(self) -> int:
        return len(self._inputs)

    def __iter__(self) -> Generator[Row, None, None]:
        job, folder = self._job, self._job.folder
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            self._check()
            write_settings(folder, job.settings)
            self._write_roster()
            tables, reviewed = Tables(folder, self._roster), reviewed_names(folder)
            entries = {entry.name: entry for entry in self._roster.entries}

            def is_finished(photo: Input) -> bool:
                record = job.finished(photo)
                return bool(record and not (photo.stored_as in reviewed and is_behind(folder, photo.stored_as, record)))

            todo = [photo for photo in self._inputs if not is_finished(photo)]
            waiting: dict[str, Record | None] = dict.fromkeys(photo.stored_as for photo in todo)
            self.finished_before = len(self) - len(todo)
            for table in (SEGMENTS, TABLE) if todo else ():  # they would describe results that this run replaces
                withdraw(folder, table)
                (folder / table).unlink(missing_ok=True)
            try:
                yield from (
                    tables.row(each, Record.read(folder, name)) for name, each in entries.items() if name not in waiting
                )
                due = time.monotonic()
                with closing(self._spread.as_finished(todo)) as outcomes:
                    for photo, outcome in outcomes:
                        record = job.settle(photo, outcome)
                        waiting[photo.stored_as] = record
                        if record.basis:  # else it is a passing failure, which may not be on disk
                            del waiting[photo.stored_as]
                        if waiting and (now := time.monotonic()) >= due:
                            with suppress(PermissionError):  # a spreadsheet may have it open
                                tables.write(waiting, with_segments=False)
                            due = now + max(1, 100 * (time.monotonic() - now))  # so the table takes 1 % of the time
                        yield tables.row(entries[photo.stored_as], record)
            finally:
                sweep(folder)
                tables.write(waiting)

    def _check(self) -> None:
        check_folder(self._job.folder, self._job.settings, (photo.stored_as for photo in self._inputs))

    def _join(self, path: Path) -> None:
        job = self._job
        ours = dictionary(replace(job, save_score=True, overlays=job.analyzes).layers, job.analyzes)
        manifest = Manifest(path, {row["column"] for row in ours if row["file"] == TABLE}, job.analyzes)
        if clashes := [column for column in manifest.columns if column.lower().startswith(f"{job.method}_")]:
            raise RetivasError(f'{path}: the column "{clashes[0]}" is named like those of the method; rename it')
        lines, self.rows_without_photo = manifest.match(self._inputs)
        self._roster.columns = manifest.columns
        for index, line in enumerate(lines):
            entry = self._roster.entries[index]
            self._roster.entries[index] = replace(entry, cells=line.cells) if line else replace(entry, note=NO_LINE)
            if line and job.analyzes:
                self._inputs[index] = replace(self._inputs[index], pixel_size_um=line.pixel_size_um, eye=line.eye)

    def _write_roster(self) -> None:
        folder = self._job.folder
        self._roster.write(folder)
        if strays := [{"row": line.number, "image": line.image} for line in self.rows_without_photo]:
            write_atomically(folder / UNMATCHED, to_csv(["row", "image"], strays))
        else:
            (folder / UNMATCHED).unlink(missing_ok=True)
