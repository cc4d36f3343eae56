"""Refuse an output folder that a run would spoil."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from retivas.batch.inputs import Input
from retivas.errors import RetivasError
from retivas.io.output import NAMES
from retivas.store.folder import OutputFolder

_DECIDE_THE_MASKS = ("command", "method", "seed", "parameters", "weights_sha256")


def check_folder(folder: OutputFolder, settings: Mapping[str, Any]) -> None:
    path, earlier = folder.path, folder.settings
    if path.is_file() or (path.suffix.lower() in (".png", ".csv") and not path.exists()):
        raise RetivasError(f"{path} names a file; the output must be a folder")
    if not earlier and (taken := [name for name in NAMES if (path / name).exists()]):
        raise RetivasError(f"{path} already holds '{taken[0]}', which retivas did not write; choose another folder")
    if earlier.get("command") == "analyze" and settings["command"] == "segment":
        raise RetivasError(f"{path} holds results of 'analyze', which 'segment' would drop; choose another folder")


def find_leftovers(folder: OutputFolder, settings: Mapping[str, Any], photos: Sequence[Input]) -> list[str]:
    """The names of results from other settings whose photos have since been renamed or removed.

    If such a photo is only left out of this run, the folder is refused: its masks would pass for this run's.
    """
    stored = folder.index.names_with_results() if folder.has_index else []
    given, leftovers = cache(lambda: {os.path.realpath(photo.path) for photo in photos}), []
    for name in sorted(set(stored) - {photo.stored_as for photo in photos}):
        result = folder.get(name)
        if not (result and result.files) or all(
            result.made_with.get(key) == settings.get(key) for key in _DECIDE_THE_MASKS
        ):
            continue
        place = (folder.path / result.ways_to_photo[0]).resolve() if result.ways_to_photo else None
        if not place or (place.exists() and str(place) not in given()):
            raise RetivasError(
                f"{folder.path} holds masks made with other settings, such as {next(iter(result.files))}, which this "
                "run would not replace; give those photos too, or choose another folder"
            )
        leftovers.append(name)
    return leftovers


def check_for_namesakes(folder: OutputFolder, photos: Sequence[Input]) -> None:
    """A remembered manifest or mask goes by name, so it must not pass to another photo of that name."""
    for photo in photos if folder.has_index else ():
        if (result := folder.get(photo.stored_as)) and result.is_of_namesake(folder.path, Path(photo.path)):
            raise RetivasError(
                f"{photo.path} is another photo than the {photo.image} for which {folder.path} remembers your manifest "
                "or masks; give those options again, or --forget them"
            )
