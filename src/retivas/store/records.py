"""What an output folder keeps for each photo. Its record is written last, so a photo with a record is finished."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from retivas.io.files import write_atomically
from retivas.io.output import CORRECTIONS, ENDINGS, SET_ASIDE, layer_path


@dataclass(frozen=True)
class Record:
    row: dict[str, Any]
    basis: str = ""  # a digest of the settings and supplied masks; empty for a failure that may not happen again
    signature: list[int] = field(default_factory=list)
    sha256: str = ""
    sources: list[str] = field(default_factory=list)  # the photo's path from the folder, and its absolute path
    files: dict[str, int] = field(default_factory=dict)  # sizes, by path from the folder

    @classmethod
    def read(cls, folder: Path, name: str) -> "Record | None":
        try:
            with open(f"{folder}/{layer_path('records', name)}", "rb") as stream:  # noqa: PTH123 - twice as fast
                return cls(**json.loads(stream.read()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path, name: str) -> None:
        write_atomically(folder / layer_path("records", name), json.dumps(vars(self)).encode())

    def is_whole(self, folder: Path) -> bool:
        return all(signature_of(f"{folder}/{path}")[:1] == [size] for path, size in self.files.items())

    def find_photo(self, folder: Path) -> Path | None:
        """The very photo that was processed, if it is still there or moved along with the folder."""
        paths = (folder / source for source in self.sources)
        return next((path for path in paths if self._is_photo(path)), None)

    def _is_photo(self, path: Path) -> bool:
        return (
            bool(self.sha256)
            and path.is_file()
            and (signature_of(path) == self.signature or sha256_of(path) == self.sha256)
        )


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


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def sources_of(photo: Path, folder: Path) -> list[str]:
    try:
        return [Path(os.path.relpath(photo.resolve(), folder.resolve())).as_posix(), str(photo)]
    except ValueError:  # on another drive
        return [str(photo)]


def sizes(folder: Path, paths: Iterable[str]) -> Mapping[str, int]:
    return {path: (folder / path).stat().st_size for path in paths}


def clear(folder: Path, name: str, keeps_all: bool = False) -> None:
    """Remove a photo's results, which must not pass for new ones. Those edited, or all if asked, are set aside."""
    record = Record.read(folder, name)
    for layer in ("records", *ENDINGS.keys() - {"records", CORRECTIONS}):
        path = layer_path(layer, name)
        if size := signature_of(folder / path)[:1]:
            if keeps_all or (record and layer != "records" and size[0] not in (0, record.files.get(path))):
                set_aside(folder, path)
            else:
                (folder / path).unlink(missing_ok=True)


def set_aside(folder: Path, path: str) -> None:
    target = next(each for number in count(1) if not (each := folder / SET_ASIDE / str(number) / path).exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    (folder / path).replace(target)
