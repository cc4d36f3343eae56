"""Take an output folder for writing, or refuse one that a run would spoil."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from retivas.errors import RetivasError
from retivas.io.files import PARTIAL, replacing, write_atomically
from retivas.io.output import (
    FORMAT_VERSION,
    NAMES,
    NAMES_IN_FORMAT_1,
    RECORD,
    is_output_folder,
    layer_path,
    read_record,
)
from retivas.io.tables import to_json
from retivas.store.records import set_aside, sha256_of
from retivas.version import __version__

_DECIDE_THE_MASKS = ("command", "method", "seed", "parameters", "weights_sha256")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run blocks nothing."""
    try:
        lock = filelock.FileLock(folder / ".retivas.lock", thread_local=False).acquire(blocking=False)
    except filelock.Timeout as error:
        raise RetivasError(f"another run is writing to {folder}; wait for it, or choose another folder") from error
    with lock:
        yield


def check_folder(folder: Path, settings: Mapping[str, Any], names: Iterable[str]) -> None:
    """``names`` are those under which the run stores its photos."""
    if folder.is_file() or (folder.suffix.lower() in (".png", ".csv") and not folder.exists()):
        raise RetivasError(f"{folder} names a file; the output must be a folder")
    earlier = read_record(folder) if is_output_folder(folder) else {}
    ours = {None: (), 1: NAMES_IN_FORMAT_1}.get(earlier.get("format_version"), NAMES)
    if taken := [name for name in NAMES if name not in ours and (folder / name).exists()]:
        raise RetivasError(f"{folder} already holds '{taken[0]}', which retivas did not write; choose another folder")
    if earlier.get("command") == "analyze" and settings["command"] == "segment":
        raise RetivasError(f"{folder} holds results of 'analyze', which 'segment' would drop; choose another folder")
    if earlier and any(earlier.get(name) != settings.get(name) for name in _DECIDE_THE_MASKS):
        redone = {layer_path("vessels", name) for name in names}
        masks = (path.relative_to(folder).as_posix() for path in (folder / "vessels").rglob("*.png"))
        if kept := next((mask for mask in masks if mask not in redone), None):
            raise RetivasError(
                f"{folder} holds masks made with other settings, such as {kept}, which this run would not replace; "
                "choose another folder"
            )


def write_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    record = {"format_version": FORMAT_VERSION, "retivas_version": __version__, **settings}
    write_atomically(folder / RECORD, to_json(record).encode())


def sweep(folder: Path) -> None:
    """Remove the half-written files of killed processes."""
    for parent, folders, files in os.walk(folder):
        if parent == str(folder):
            folders[:] = set(folders) & set(NAMES)
        for name in filter(PARTIAL.fullmatch, files):
            Path(parent, name).unlink(missing_ok=True)


def withdraw(folder: Path, table: str) -> None:
    """Make ready to replace a table. If someone has edited it since we wrote it, it is set aside."""
    path, seal = folder / table, folder / f".{table}.seal"
    if seal.is_file() and path.is_file() and seal.read_text() != _seal_of(path):
        set_aside(folder, table)
    seal.unlink(missing_ok=True)


@contextmanager
def rewriting(folder: Path, table: str) -> Iterator[BinaryIO]:
    with replacing(folder / table) as stream:
        yield stream
        withdraw(folder, table)
    write_atomically(folder / f".{table}.seal", _seal_of(folder / table).encode())


def _seal_of(path: Path) -> str:
    size = path.stat().st_size
    return sha256_of(path) if size < 30_000_000 else str(size)
