"""Refuse an output folder that a run would spoil."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from retivas.batch.inputs import Input
from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.io.files import sha256_of, signature_of
from retivas.io.output import NAMES
from retivas.io.photos import Photo
from retivas.store.eyes import sha256_of_pixels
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


def check_for_namesakes(folder: OutputFolder, photos: Sequence[Input], options: str, jobs: int | None) -> None:
    """A remembered manifest or mask goes by name, so it must not pass to another picture of that name."""
    touched = [
        (photo, result.photo_sha256, result.pixels_sha256)
        for photo in (photos if folder.has_index else ())
        if (result := folder.get(photo.stored_as)) and result.photo_sha256
        if photo.path not in result.ways_to_photo or [signature_of(photo.path)] != result.signatures[:1]
    ]
    pool = WorkerPool(_is_other_picture, jobs)
    with closing(pool.in_batches(touched, len(touched))) as batches:
        for (photo, *_), is_other in chain.from_iterable(batches):
            if is_other is True:  # a worker's death is left to the run
                raise RetivasError(
                    f"{photo.path} is another photo than the {photo.image} for which {folder.path} remembers "
                    f"{options}; if that still fits the names, give it again, and otherwise --forget it"
                )


def _is_other_picture(known: tuple[Input, str, str]) -> bool:
    """By the checksums of the file and of its pixels. A file that cannot be read is left to fail in the run."""
    photo, of_file, of_pixels = known
    try:
        return sha256_of(Path(photo.path)) != of_file and sha256_of_pixels(Photo(photo.path).pixels) != of_pixels
    except OSError, RetivasError:
        return False
