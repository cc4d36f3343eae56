"""Walking folders, telling whether a file has changed, and writing a file so that it is never seen half-written."""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")


def walk_files(folder: Path, skip: Callable[[Path], bool] = lambda folder: False) -> Iterator[Path]:
    """Every file below a folder, in a fixed order. Links are followed once; hidden entries are passed over."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        children = (Path(parent, name) for name in sorted(folders) if not name.startswith("."))
        folders[:] = [child.name for child in children if os.path.realpath(child) not in seen and not skip(child)]
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def names_below(folder: Path, ending: str) -> list[str]:
    """The paths from a folder to its files with an ending, without that ending. The folder need not exist."""
    paths = (path.relative_to(folder).as_posix() for path in walk_files(folder)) if folder.is_dir() else ()
    return [path.removesuffix(ending) for path in paths if path.endswith(ending)]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the file's place once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    with replacing(path) as stream:
        stream.write(content)


def signature_of(path: str | Path) -> list[int]:
    """Differs whenever the content may; empty if there is no such file. Unlike mtime, ctime cannot be set back."""
    try:
        status = os.stat(path)  # noqa: PTH116 - twice as fast
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def ways_to(path: Path, folder: Path) -> list[str]:
    """The path from a folder, and the absolute one. One of them still holds if the two move together or apart."""
    try:
        return [Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix(), str(path.absolute())]
    except ValueError:  # on another drive
        return [str(path.absolute())]


def existing(folder: Path, ways: Iterable[str]) -> Iterator[Path]:
    """Those of `ways_to` that still lead somewhere."""
    return (folder / way for way in ways if (folder / way).exists())
