"""Find the photos that a user named, and give each a name of its own."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from retivas.errors import RetivasError
from retivas.io.files import walk_files
from retivas.io.output import DROPPED, is_output_folder, is_written_by_us
from retivas.io.pictures import has_picture_content, is_device_archive, is_picture_name

_LONGEST_NAME = 230  # bytes, which leaves room for our endings


@dataclass(frozen=True, slots=True)
class Input:
    """A photo, and what the user gave for it."""

    path: str
    image: str  # its name in the table
    stored_as: str  # the same, made unique where a file system ignores letter case
    is_dropped: bool = False  # onto the viewer, so what is given for the cohort is not meant for it
    pixel_size_um: float | None = None  # this and the next two are from the manifest
    eye: str | None = None
    axial_length: str = ""  # the manifest's cell
    masks: tuple[tuple[str, str], ...] = ()  # (stage, path)
    fault: str = ""  # why it cannot be processed


def find_inputs(
    sources: Sequence[Path], output: Path | None = None, on_doubt: Callable[[Path], None] = lambda path: None
) -> list[Input]:
    """Files as given, the pictures below folders, and those dropped onto the viewer of ``output``; each once.

    A photo's name is its path below the folder given. Where two would share a name, all are named from the sources'
    common parent instead.
    """
    real_output = output and output.resolve()

    def is_passed_over(folder: Path) -> bool:
        return is_written_by_us(folder) or folder.resolve() == real_output

    def is_photo(path: Path) -> bool:
        found = is_picture_name(path.name) or is_device_archive(path.name) or has_picture_content(path)
        if not (found or path.suffix[1:2].isalpha() or path.name.upper() == "DICOMDIR"):
            on_doubt(path)  # it may be a broken DICOM file
        return found

    names: dict[str, str] = {}
    for source in sources:
        absolute = os.path.abspath(source)  # noqa: PTH100 - resolving a link would change the photo's name
        if source.is_dir():
            paths = [str(path) for path in walk_files(Path(absolute), is_passed_over) if is_photo(path)]
            if not paths:
                raise RetivasError(f"no photos in {source}")
            for path in paths:
                names.setdefault(path, _below(absolute, path))
        elif source.exists():
            names.setdefault(absolute, source.name)
        else:
            raise RetivasError(f"{source} does not exist")
    if len(set(names.values())) < len(names):
        parent = os.path.commonpath(list(names))
        names = {path: _below(parent, path) for path in names}
    given = set(names)
    if real_output and is_output_folder(real_output) and (real_output / DROPPED).is_dir():
        for dropped in walk_files(real_output / DROPPED):
            names.setdefault(str(dropped), dropped.relative_to(real_output).as_posix())

    taken: set[str] = set()
    return [Input(path, name, storage_name(name, taken), path not in given) for path, name in names.items()]


def storage_name(image: str, taken: set[str]) -> str:
    """A name that no other photo has on any file system. It joins ``taken``."""
    stem = (
        image
        if len(os.fsencode(image)) <= _LONGEST_NAME and "/." not in f"/{image}"
        else "/".join(map(_storable, image.split("/")))
    )
    name = next(each for each in _numbered(stem) if folded(each) not in taken)
    taken.add(folded(name))
    return name


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _numbered(stem: str) -> Iterable[str]:
    return (stem if number == 1 else f"{stem}~{number}" for number in count(1))


def _storable(part: str) -> str:
    """Neither too long nor hidden."""
    if len(os.fsencode(part)) > _LONGEST_NAME:
        part = f"{part[:50]}~{hashlib.sha256(os.fsencode(part)).hexdigest()[:16]}"
    return f"_{part}" if part.startswith(".") else part


def _below(folder: str, path: str) -> str:
    return path[len(folder.rstrip(os.sep)) + 1 :].replace(os.sep, "/")
