"""Pair masks with their truth and field by file name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from retivas.errors import PhotoError, RetivasError
from retivas.io.files import walk_files
from retivas.io.output import is_output_folder, layer_folder
from retivas.io.pictures import is_picture_name, picture_stem

FIRST_OBSERVER = "manual1|1stho|ah"
FIELD_MASK = "mask|fov|field"
_ROLES = (
    f"{FIRST_OBSERVER}|{FIELD_MASK}|manual2?|2ndho|vk|test|training|avmanual|masks|vessels?|bin|binary|"
    "seg|segmented|segmentations?|pred|predicted|predictions?|probs?|probability|scores?|gt|truth|labels?|"
    "out|output|results?|av|artery_vein|disc|od"
)
_FOLDER_ROLES = re.compile(rf"(?:(?:{_ROLES}|images?|photos?|1st|2nd|av|stare)(?:[-_. ]|$))+")


@dataclass(frozen=True)
class Named:
    """A file, and its path below the folder that was given. ``ending`` is a part of its stem to disregard."""

    path: Path
    name: str
    ending: str = ""

    @property
    def stem(self) -> str:
        stem = self.path.name.lower().removesuffix(".npy")
        while stem != (shorter := picture_stem(stem)):
            stem = shorter
        return stem.removesuffix(self.ending)

    @property
    def photo_id(self) -> str:
        """The stem, less the words that say what kind of file it is: ``01_manual1`` and ``01_test`` are both ``01``."""
        return re.sub(rf"^(?:(?:{_ROLES})[-_. ])+|(?:[-_. ](?:{_ROLES}))+$", "", self.stem)

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0].lower()

    @property
    def owner(self) -> str:
        """The folders that may say whose eye this is, as against ``images`` or ``1st_manual``."""
        return "/".join(part for part in self.folder.split("/") if not _FOLDER_ROLES.fullmatch(part))


def without_shared_ending(masks: list[Named]) -> list[Named]:
    """Disregard the words, such as a tool's name, in which all of several masks end."""
    shared = os.path.commonprefix([mask.stem[::-1] for mask in masks])[::-1]  # noqa: RUF071 - these are no paths
    ending = re.search(r"[-_. ].*", shared)
    return [replace(mask, ending=ending[0]) for mask in masks] if ending and len(masks) > 1 else masks


def list_masks(source: Path, layer: str = "vessels") -> list[Named]:
    """One file, the pictures and arrays below a folder, or one layer of an output folder."""
    if source.is_file():
        return [Named(source, source.name)]
    if not source.is_dir():
        raise RetivasError(f"{source} does not exist")
    folder = layer_folder(source, layer) if is_output_folder(source) else source
    files = walk_files(folder) if folder.is_dir() else ()
    paths = (path for path in files if is_picture_name(path.name) or path.suffix.lower() == ".npy")
    found = [Named(path, path.relative_to(folder).as_posix()) for path in paths]
    if not found:
        raise RetivasError(f"no pictures in {source}")
    return found


class MaskIndex:
    """The files of one role, looked up by a mask's name. Among several, one whose name ends in ``preferred`` wins."""

    def __init__(self, files: Iterable[Named], role: str, preferred: str) -> None:
        self.role, self._preferred = role, re.compile(rf"[-_. ]({preferred})$")
        self.by_id: dict[str, list[Named]] = defaultdict(list)
        for file in files:
            self.by_id[file.photo_id].append(file)

    def of(self, mask: Named) -> Named:
        namesakes = self.by_id.get(mask.photo_id, [])
        candidates = [file for file in namesakes if file.owner == mask.owner]
        candidates = candidates or [file for file in namesakes if not (file.owner and mask.owner)]
        for is_better in (
            lambda file: file.folder == mask.folder,
            lambda file: self._preferred.search(file.stem),
            lambda file: file.stem == mask.stem,
            lambda file: file.name in (mask.name, picture_stem(mask.name)),
        ):
            candidates = [file for file in candidates if is_better(file)] or candidates
        if not candidates:
            raise PhotoError(f"no {self.role} file has a name like '{PurePosixPath(mask.owner, mask.photo_id)}'")
        if len({file.name.removesuffix(".gz") for file in candidates}) > 1:
            raise PhotoError(f"two {self.role} files fit its name: {candidates[0].name} and {candidates[1].name}")
        return candidates[0]
