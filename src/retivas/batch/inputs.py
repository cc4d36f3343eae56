"""Find the photos that a user named, and give each a name of its own."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from retivas.errors import RetivasError
from retivas.io.files import walk_files
from retivas.io.output import is_layer_folder
from retivas.io.pictures import is_picture_name


@dataclass(frozen=True)
class Input:
    path: Path
    image: str  # its name in the table
    stored_as: str  # the same, made unique where a file system ignores letter case


def find_inputs(sources: Sequence[Path]) -> list[Input]:
    """Files as given, and the pictures below folders, each once.

    A photo's name is its path below the folder given. Where two would share a name, all are named from the sources'
    common parent instead.
    """
    names: dict[Path, str] = {}
    for source in sources:
        absolute = Path(os.path.abspath(source))  # noqa: PTH100 - resolving a link would change the photo's name
        if source.is_dir():
            paths = [path for path in walk_files(absolute, skip=is_layer_folder) if is_picture_name(path.name)]
            if not paths:
                raise RetivasError(f"no photos in {source}")
            for path in paths:
                names.setdefault(path, path.relative_to(absolute).as_posix())
        elif source.exists():
            names.setdefault(absolute, absolute.name)
        else:
            raise RetivasError(f"{source} does not exist")
    if len(set(names.values())) < len(names):
        parent = os.path.commonpath(list(names))
        names = {path: path.relative_to(parent).as_posix() for path in names}

    inputs, uses = [], Counter[str]()
    for path, name in names.items():
        uses[name.casefold()] += 1
        count = uses[name.casefold()]
        inputs.append(Input(path, name, name if count == 1 else f"{name}~{count}"))
    return inputs
