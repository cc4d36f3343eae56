"""Photos that are dropped onto the page join the folder, under its settings."""

import gzip
import io
import re
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any

from retivas.batch.inputs import Input, folded, storage_name
from retivas.batch.job import Job, Task
from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.io import dicom
from retivas.io.files import write_atomically
from retivas.io.output import DROPPED
from retivas.io.photos import to_photo_pixels
from retivas.io.pictures import unpacked
from retivas.methods import DEFAULT_METHOD, choose_parameters
from retivas.store.folder import OutputFolder
from retivas.store.index import Entry
from retivas.viewer.session import ReviewSession

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.|$", re.IGNORECASE)  # by Windows, or hidden


def start_empty(path: Path) -> None:
    settings = Job(path, DEFAULT_METHOD, choose_parameters(DEFAULT_METHOD), analyzes=True).settings
    with closing(OutputFolder(path)) as folder, folder.writing():
        folder.write_settings(settings)
        folder.list_photos([], settings, [])
        folder.exporter.write_tables()


def drop(session: ReviewSession, file_name: str, content: bytes, models: dict[str, Any]) -> str:
    """Returns the name under which the photo is stored."""
    settings, folder = session.folder.settings, session.folder.path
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
    if any(
        job.settings.get(key) != settings.get(key) for key in ("weights_sha256", "landmarks_sha256", "trees_sha256")
    ):
        raise RetivasError(
            "this folder was made with other weights; give 'retivas view' the same models, "
            "or run 'retivas analyze' into it again"
        )
    file_name = _safe_name(file_name)
    content = _without_patient(file_name, content)
    with session.writing():
        entries = list(session.folder.index.entries())
        taken = {folded(name) for entry in entries for name in (entry.name, entry.image)}
        path = _free_path(folder, file_name, taken)
        write_atomically(path, content)
        image = f"{DROPPED}/{path.name}"
        task = Task(photo := Input(str(path), image, storage_name(image, taken), is_dropped=True))
        batches = WorkerPool(job.process).in_batches([task], 1)
        (result,) = [job.settle(task, outcome) for batch in batches for _, outcome in batch]
        if isinstance(result, str) or not result.is_ok:  # kept, it would fail every later run
            path.unlink()
            raise RetivasError(result if isinstance(result, str) else result.values["message"])
        with session.changing_row(photo.stored_as):
            session.folder.add(Entry(len(entries), image, photo.stored_as), result)
        return photo.stored_as


def _without_patient(name: str, content: bytes) -> bytes:
    """A DICOM file is written anew from its pixels, as even a compressed stream may hold a name in a comment."""
    stream = unpacked(io.BytesIO(content), name)
    try:
        is_dicom = dicom.SIGNATURE.match(stream.read(132))
    except (OSError, EOFError, zlib.error) as error:
        raise RetivasError(f"the file is damaged or cut off: {error}") from error
    if not is_dicom:
        return content
    stream.seek(0)
    stored, header = dicom.decode_dicom(stream)
    bare = dicom.encode_dicom(to_photo_pixels(stored, header), header)
    return gzip.compress(bare, 1, mtime=0) if isinstance(stream, gzip.GzipFile) else bare


def _safe_name(file_name: str) -> str:
    name = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", re.split(r"[\\/]", file_name)[-1]).strip(" .")
    name = name.encode()[-150:].decode(errors="ignore")
    return f"_{name}" if _RESERVED.match(name) else name


def _free_path(folder: Path, name: str, taken: set[str]) -> Path:
    wanted = PurePosixPath(name)
    path, number = folder / DROPPED / wanted, 1
    while path.exists() or folded(f"{DROPPED}/{path.name}") in taken:
        number += 1
        path = path.with_name(f"{wanted.stem} ({number}){wanted.suffix}")
    return path
