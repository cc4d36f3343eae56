"""A run of many photos into one output folder, which can be stopped at any moment and taken up again."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from retivas.batch.checks import check_folder, check_for_namesakes, find_leftovers
from retivas.batch.inputs import Input, find_inputs
from retivas.batch.job import DIED, Job, Task
from retivas.batch.manifest import Line, Manifest
from retivas.batch.mask_folders import with_masks
from retivas.batch.workers import WorkerDied, WorkerPool
from retivas.errors import RetivasError
from retivas.io.devices import CPU
from retivas.io.models import load_model
from retivas.io.output import LAYERS, SEGMENTS, TABLE, UNMATCHED
from retivas.io.tables import Row, to_csv
from retivas.measure.photo_info import check_pixel_size
from retivas.measure.scale import Assumptions
from retivas.methods import DEFAULT_METHOD, ParameterSource, choose_parameters, load_method
from retivas.store.index import Entry
from retivas.store.migrate import open_folder
from retivas.store.rows import WAITING, dictionary, table_columns
from retivas.store.supplied import ASSUMPTIONS, STAGES, Supplied, keep_manifest, read_kept_manifest

type AnyPath = str | PathLike[str]


class Cohort:
    """Iterate it to do what ``retivas analyze`` does, or with ``command="segment"`` what ``retivas segment`` does.

    It yields each photo's row of results.csv once: first those of earlier runs that still hold, then the others as
    they finish. A wrong call raises here, before any result is touched.

    Args:
        photos: a photo's path or a folder's, or several of them. Folders are searched with their subfolders.
        output: the output folder. It is made if it does not exist, and resumed if it does.
        command: ``"analyze"``, or ``"segment"`` for vessel masks alone.
        method, preset, parameters, seed, model, device: as for `segment`.
        landmark_model, tree_model, pixel_size_um, disc_diameter_um, field_angle: as for `analyze`.
        manifest: a CSV or Excel file with a row for each photo.
        vessels, artery_vein, disc: folders of your own masks, which are paired with the photos by name.
        forget: the names of remembered options to clear, such as ``"manifest"``, or ``"all"``.
        save_score: also write each photo's score map.
        overlays: also write each photo with its results drawn on it.
        raw: put the withheld values into the table.
        jobs: the number of processes, from 1; by default all cores that help.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        notify: is told what the folder remembered, and when a cluster has no workers.

    Raises:
        RetivasError: if an option, the manifest or the output folder cannot be used.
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
        tree_model: AnyPath | None = None,
        manifest: AnyPath | None = None,
        pixel_size_um: float | None = None,
        disc_diameter_um: float | None = None,
        field_angle: float | None = None,
        vessels: AnyPath | None = None,
        artery_vein: AnyPath | None = None,
        disc: AnyPath | None = None,
        forget: str | Iterable[str] | None = None,
        save_score: bool = False,
        overlays: bool = False,
        raw: bool = False,
        device: str = CPU,
        jobs: int | None = None,
        scheduler: str | None = None,
        notify: Callable[[str], None] = logging.getLogger("retivas").warning,
    ) -> None:
        analyzes = command == "analyze"
        of_analyze = vessels, artery_vein, disc, overlays, landmark_model, tree_model, raw
        numbers = {"pixel_size_um": pixel_size_um, "disc_diameter_um": disc_diameter_um, "field_angle": field_angle}
        if not analyzes and (command != "segment" or any(of_analyze) or any(numbers.values())):
            raise RetivasError('the command is "analyze", or "segment" without the options that only "analyze" has')
        if jobs is not None and jobs < 1:
            raise RetivasError(f"jobs must be at least 1, not {jobs}")
        if pixel_size_um is not None:
            check_pixel_size(pixel_size_um)
        Assumptions(disc_diameter_um, field_angle)
        path, chosen = Path(output).absolute(), choose_parameters(method, preset, parameters)
        if device != CPU:
            load_method(DEFAULT_METHOD if analyzes else method, device=device)  # it refuses a device that it cannot use
            if not scheduler:  # a cluster's GPUs are on its workers
                load_model(device=device)
        named_models = {"model": model, "landmark_model": landmark_model, "tree_model": tree_model}
        models: dict[str, Any] = {name: Path(file).absolute() for name, file in named_models.items() if file}
        self.passed_over: list[Path] = []  # files with no extension that do not start as a picture
        sources = [Path(each) for each in ([photos] if isinstance(photos, str | PathLike) else photos)]
        self._inputs = find_inputs(sources, path, self.passed_over.append)

        files = {"manifest": manifest, "vessels": vessels, "artery_vein": artery_vein, "disc": disc}
        given: dict[str, object] = {name: Path(file) for name, file in files.items() if file}
        given |= {name: float(number) for name, number in numbers.items() if number}
        forgotten = [forget] if isinstance(forget, str) else list(forget or ())
        with closing(open_folder(path)) as self._folder:
            self._supplied = supplied = Supplied(path, self._folder.settings.get("supplied", {}), given, forgotten)
            scale: dict[str, Any] = {"pixel_size_um": supplied.values.get("pixel_size_um")}
            scale["assumed"] = Assumptions(*map(supplied.values.get, ASSUMPTIONS))
            networks: dict[str, Any] = models | {"device": device}
            self._job = Job(path, method, chosen, analyzes, seed, save_score, overlays, **scale, **networks)
            self._check()
            if options := supplied.remembered_by_name():
                check_for_namesakes(self._folder, self._inputs, options, jobs)
        if supplied.remembered:
            notify(supplied.notice())

        masks = {stage: supplied.values[stage] for stage in STAGES if stage in supplied.values}
        self._inputs = with_masks(self._inputs, masks, path)
        self._entries = [Entry(number, photo.image, photo.stored_as) for number, photo in enumerate(self._inputs)]
        self.rows_without_photo: Sequence[Line] = ()
        self._manifest = self._join(supplied.values["manifest"]) if "manifest" in supplied.values else None
        self._pool = WorkerPool(self._job.process, jobs, scheduler, isolates=len(self) > 1, notify=notify)
        self._raw, self.finished_before = raw, 0

    def __len__(self) -> int:
        return len(self._inputs)

    def __iter__(self) -> Generator[Row]:
        folder = self._folder
        folder.path.mkdir(parents=True, exist_ok=True)
        with folder.writing(), closing(folder):
            leftovers = self._check()
            todo = self._start()
            try:
                yield from (folder.row(entry.name) for entry in folder.index.entries() if not entry.problem)
                yield from self._process(todo)
                folder.match_reviews()
                yield from self._correct()
                with folder.index.transaction():
                    for name in leftovers:
                        folder.discard(name, keeps_files=True)
            finally:
                folder.sweep()
                folder.exporter.write_tables()

    def _check(self) -> list[str]:
        check_folder(self._folder, self._job.settings)
        return find_leftovers(self._folder, self._job.settings, self._inputs)

    def _join(self, path: Path) -> Manifest:
        """Give each photo its row of the manifest."""
        analyzes, supplied = self._job.analyzes, self._supplied
        reserved = table_columns(dictionary(list(LAYERS) if analyzes else ["vessels", "field", "score"], analyzes), [])
        kept = read_kept_manifest(self._folder.path) if supplied.uses_kept_manifest else None
        manifest = Manifest(path, reserved, analyzes, kept)
        lines, self.rows_without_photo = manifest.match(self._inputs, must_match="manifest" not in supplied.remembered)
        for index, line in enumerate(lines):
            self._entries[index] = replace(self._entries[index], cells=line.cells if line else None)
            if line and analyzes:
                self._inputs[index] = replace(
                    self._inputs[index], pixel_size_um=line.pixel_size_um, eye=line.eye, axial_length=line.axial_length
                )
        return manifest

    def _start(self) -> list[Input]:
        """Record the run and list its photos. Returns those that have no result that still holds."""
        folder, job, manifest = self._folder, self._job, self._manifest
        of_analyze = {"pixel_size_um": job.pixel_size_um, "raw": self._raw} if job.analyzes else {}
        folder.write_settings(job.settings | of_analyze | {"supplied": self._supplied.to_store()})
        keep_manifest(folder.path, manifest.sheet if manifest else None)

        todo = [photo for photo in self._inputs if not job.holds(folder.get(photo.stored_as), photo)]
        waiting = {photo.stored_as for photo in todo}
        entries = [replace(entry, problem=WAITING) if entry.name in waiting else entry for entry in self._entries]
        folder.list_photos(entries, job.settings, manifest.columns if manifest else [], self._raw)
        may_wait = (entry for entry in folder.index.entries() if entry.is_new or entry.has_review)
        held = [entry.name for entry in may_wait if not entry.problem and folder.awaits_review(entry)]
        folder.put((name, WAITING) for name in held)
        self.finished_before = len(self) - len(todo) - len(held)

        for table in (SEGMENTS, TABLE) if todo or held else ():  # they would describe results that this run replaces
            folder.exporter.remove(table)
        if strays := [{"row": line.number, "image": line.image} for line in self.rows_without_photo]:
            folder.exporter.write_small(UNMATCHED, to_csv(["row", "image"], strays))
        else:
            folder.exporter.remove(UNMATCHED)
        return todo

    def _process(self, todo: Sequence[Input]) -> Iterator[Row]:
        """A row that depends on a review goes on waiting, for `_correct`."""
        folder, due, left = self._folder, time.monotonic(), len(todo)
        with closing(self._pool.in_batches(map(self._task, todo), len(todo))) as batches:
            for batch in batches:
                outcomes = {task.photo.stored_as: self._job.settle(task, outcome) for task, outcome in batch}
                folder.put(outcomes.items())
                left -= len(batch)
                if left and (now := time.monotonic()) >= due:
                    with suppress(PermissionError):  # a spreadsheet may have it open
                        folder.exporter.write_tables(with_segments=False)
                    due = now + max(1, 100 * (time.monotonic() - now))  # so the table takes 1 % of the time
                yield from (folder.row(name) for name in outcomes if folder.entry(name).problem != WAITING)

    def _correct(self) -> Iterator[Row]:
        """Finish the rows that waited for their reviews, and apply the edits among those."""
        folder = self._folder
        held = [self._inputs[entry.position] for entry in folder.index.entries() if entry.problem == WAITING]
        edited = {photo.stored_as: photo for photo in held if folder.lacks_corrected(photo.stored_as)}
        ready = [photo.stored_as for photo in held if photo.stored_as not in edited]
        folder.put((name, "") for name in ready)
        yield from map(folder.row, ready)

        pool = replace(self._pool, work=self._job.correct)
        tasks = (self._task(photo, corrects=True) for photo in edited.values())
        with closing(pool.in_batches(tasks, len(edited))) as batches:
            for batch in batches:
                outcomes = {
                    task.photo.stored_as: DIED if isinstance(each, WorkerDied) else each for task, each in batch
                }
                folder.put(outcomes.items(), corrected=True)
                yield from map(folder.row, outcomes)

    def _task(self, photo: Input, corrects: bool = False) -> Task:
        folder, name = self._folder, photo.stored_as
        _, review = folder.sound_review(name) or (None, None)
        corrected = folder.index.result(name, corrected=True) if corrects else None
        return Task(photo, folder.get(name, with_geometry=corrects), review, corrected)
