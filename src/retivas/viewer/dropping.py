"""Photos that are dropped onto the page join the folder, under its settings."""

import gzip
import hashlib
import io
import re
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from retivas.batch.inputs import Input, folded, storage_name
from retivas.batch.job import Job, Task
from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.io import dicom
from retivas.io.files import write_atomically
from retivas.io.output import DROPPED
from retivas.io.photos import Photo, to_photo_pixels
from retivas.io.pictures import is_device_archive, is_picture_name, unpacked
from retivas.methods import DEFAULT_METHOD, choose_parameters
from retivas.store.folder import OutputFolder
from retivas.store.index import Entry
from retivas.store.results import Result
from retivas.viewer.guard import LARGEST_UPLOAD
from retivas.viewer.session import ReviewSession

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.|$", re.IGNORECASE)  # by Windows, or hidden
_NUMBER = re.compile(r" \(\d+\)(?=(\.[^./]*)?$)")  # which a second photo of one name gets
_DEEPEST = 6


def start_empty(path: Path) -> None:
    settings = Job(path, DEFAULT_METHOD, choose_parameters(DEFAULT_METHOD), analyzes=True).settings
    with closing(OutputFolder(path)) as folder, folder.writing():
        folder.write_settings(settings)
        folder.list_photos([], settings, [])
        folder.exporter.write_tables()


def drop(session: ReviewSession, file_path: str, content: bytes | None, models: dict[str, Any]) -> str | None:
    """Returns the name under which the photo is stored; or None for a file in a dropped folder that is no photo.

    ``content`` is None for a file that was too large to send. A file that cannot be read as a picture may hold
    anything, so an empty one takes its place, and keeps its row in the table.
    """
    folder, job = session.folder, _job_for(session.folder, models)
    wanted = PurePosixPath(DROPPED, *map(_safe_name, _parts(file_path)))
    kept, fault = _what_to_keep(folder.path, wanted.name, content)
    if fault and len(wanted.parts) > 2 and not (is_picture_name(wanted.name) or is_device_archive(wanted.name)):
        return None
    with session.writing():
        entries = list(folder.index.entries())
        if not fault and (twin := _twin(folder, entries, wanted, kept)):
            return twin.name
        entry = _entry_for(folder, entries, wanted)
        write_atomically(folder.path / entry.image, kept)
        task = Task(Input(str(folder.path / entry.image), entry.image, entry.name, is_dropped=True))
        batches = WorkerPool(job.process).in_batches([task], 1)
        (outcome,) = [job.settle(task, outcome) for batch in batches for _, outcome in batch]
        result = Result.failure(outcome) if isinstance(outcome, str) else outcome
        with session.changing_row(entry.name):
            folder.add(entry, replace(result, values=Result.failure(fault).values) if fault else result)
        return entry.name


def _job_for(output: OutputFolder, models: dict[str, Any]) -> Job:
    settings, folder = output.settings, output.path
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
    return job


def _what_to_keep(folder: Path, name: str, content: bytes | None) -> tuple[bytes, str]:
    """The content to store, or nothing and the reason."""
    if content is None:
        return b"", f"the file is larger than {LARGEST_UPLOAD // 10**6} MB; give it to 'retivas analyze' instead"
    try:
        bare = _without_patient(name, content)
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            (path := Path(scratch, name)).write_bytes(bare)
            Photo(path)
    except RetivasError as error:
        return b"", str(error)
    return bare, ""


def _twin(folder: OutputFolder, entries: list[Entry], wanted: PurePosixPath, content: bytes) -> Entry | None:
    """A listed photo with this content, and with this name in the same folders or in more or fewer of them."""
    checksum, parts = hashlib.sha256(content).hexdigest(), wanted.parts[1:]
    for entry in entries:
        other = _NUMBER.sub("", entry.image.removeprefix(f"{DROPPED}/")).split("/")
        pairs = zip(reversed(parts), reversed(other), strict=False)
        is_namesake = all(folded(_NUMBER.sub("", one)) == folded(two) for one, two in pairs)
        if is_namesake and (result := folder.get(entry.name)) and result.photo_sha256 == checksum:
            return entry
    return None


def _entry_for(folder: OutputFolder, entries: list[Entry], wanted: PurePosixPath) -> Entry:
    """A new one under a free name; or that of a file of this name that failed, which gives way."""
    for entry in entries:
        result = folder.get(entry.name) if entry.image == str(wanted) else None
        if result and not result.is_ok and (folder.path / wanted).is_file():
            return entry
    taken = {folded(name) for entry in entries for name in (entry.name, entry.image)}
    path, number = wanted, 1
    while (folder.path / path).exists() or folded(str(path)) in taken:
        number += 1
        path = wanted.with_name(f"{wanted.stem} ({number}){wanted.suffix}")
    return Entry(len(entries), str(path), storage_name(str(path), taken))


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


def _parts(file_path: str) -> list[str]:
    """The innermost folders and the name, with nothing that could lead out of dropped/."""
    return [part for part in re.split(r"[\\/]", file_path) if part.strip(" .")][-_DEEPEST:] or [""]


def _safe_name(part: str) -> str:
    name = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", part).strip(" .")
    name = name.encode()[-150:].decode(errors="ignore")
    return f"_{name}" if _RESERVED.match(name) else name
