"""Photos that are dropped onto the page join the folder, under its settings."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from retivas.batch.inputs import Input, folded, storage_name
from retivas.batch.job import Job, may_crash
from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.output import DROPPED
from retivas.methods import DEFAULT_METHOD, choose_parameters
from retivas.store.folder import check_folder, write_settings
from retivas.store.records import clear
from retivas.store.roster import Entry, Roster
from retivas.store.tables import Tables
from retivas.viewer.desk import Desk

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.|$", re.IGNORECASE)  # by Windows, or hidden


def start_empty(folder: Path) -> None:
    job = Job(folder, DEFAULT_METHOD, choose_parameters(DEFAULT_METHOD), analyzes=True)
    check_folder(folder, job.settings, ())
    write_settings(folder, job.settings)
    Roster([]).write(folder)
    Tables(folder, Roster([])).write({})


def drop(desk: Desk, file_name: str, content: bytes, models: dict[str, Any]) -> int:
    """Returns the new row's id."""
    settings, folder = desk.settings, desk.folder
    if not desk.has_records:
        raise RetivasError("this folder is from an older retivas; run the command that made it again first")
    layers, method = settings["layers"], settings["method"]
    job = Job(
        folder,
        method,
        choose_parameters(method, "default", settings["parameters"]),
        analyzes=settings["command"] == "analyze",
        seed=settings["seed"],
        save_score="score" in layers,
        overlays="overlay" in layers,
        **models,
    )
    if any(job.settings.get(key) != settings.get(key) for key in ("weights_sha256", "landmarks_sha256")):
        raise RetivasError(
            "this folder was made with other weights; give 'retivas view' the same --model and --landmark-model"
        )
    with desk.writing():
        taken = {folded(name) for entry in desk.roster.entries for name in (entry.name, entry.image)}
        path = _free_path(folder, file_name, taken)
        write_atomically(path, content)
        photo = Input(str(path), f"{DROPPED}/{path.name}", storage_name(f"{DROPPED}/{path.name}", taken))
        ((_, outcome),) = WorkerPool(job, isolates=may_crash(photo)).as_finished([photo])
        record = job.settle(photo, outcome)
        if record.row["status"] != "ok":  # kept, it would fail every later run
            clear(folder, photo.stored_as)
            path.unlink()
            raise RetivasError(record.row["message"])
        return desk.added(Entry(photo.image, photo.stored_as), record)


def _free_path(folder: Path, file_name: str, taken: set[str]) -> Path:
    name = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", re.split(r"[\\/]", file_name)[-1]).strip(" .")
    name = name.encode()[-150:].decode(errors="ignore")
    wanted = PurePosixPath(f"_{name}" if _RESERVED.match(name) else name)
    path, number = folder / DROPPED / wanted, 1
    while path.exists() or folded(f"{DROPPED}/{path.name}") in taken:
        number += 1
        path = path.with_name(f"{wanted.stem} ({number}){wanted.suffix}")
    return path
