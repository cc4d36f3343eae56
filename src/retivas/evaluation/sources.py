"""What a benchmark compares: our methods, folders of anyone's masks, and functions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from retivas.arrays import Bytes
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.datasets import LAYOUTS, Case, Dataset
from retivas.evaluation.metrics import has_classes, read_map
from retivas.evaluation.pairing import MaskIndex, Named, list_masks, without_shared_ending
from retivas.eye import Eye
from retivas.io.masks import to_levels, to_mask
from retivas.io.photos import Photo
from retivas.methods import ParameterSource, choose_parameters, load_method, takes_model
from retivas.parameters import Parameters
from retivas.pipeline import analyze, segment

SECOND_OBSERVER = "second observer"
VesselFunction = Callable[[Bytes], NDArray]


class Answer(NamedTuple):
    """A mask or a score map of the photo's size; and, if it was asked for, the eye measured with it."""

    levels: NDArray
    eye: Eye | None


class Source(Protocol):
    """Anything that gives vessels for labelled photos."""

    def answer(self, case: Case, photo: Photo, measures: bool) -> Answer | None:
        """None if it has nothing for this photo."""


@dataclass(frozen=True)
class Models:
    """A user's models in place of the shipped ones."""

    model: Path | None = None
    landmark_model: Path | None = None
    tree_model: Path | None = None


@dataclass(frozen=True)
class OurMethod:
    """One of the methods of retivas, with its parameters."""

    method: str
    parameters: Parameters
    seed: int
    models: Models

    def answer(self, case: Case, photo: Photo, measures: bool) -> Answer:
        if measures:
            eye = analyze(photo, self.method, parameters=self.parameters, seed=self.seed, **vars(self.models))
            return Answer(eye.score, eye)
        model = self.models.model if takes_model(self.method) else None
        return Answer(segment(photo, self.method, parameters=self.parameters, seed=self.seed, model=model).score, None)


@dataclass(frozen=True)
class MaskFolder:
    """Another tool's files, by the photo that each belongs to."""

    files: Mapping[Case, Path]
    models: Models

    def answer(self, case: Case, photo: Photo, measures: bool) -> Answer | None:
        if case not in self.files:
            return None
        try:
            return _from_picture(read_map(self.files[case]), photo, measures, self.models)
        except PhotoError as error:
            raise PhotoError(f"{self.files[case].name}: {error}") from error


@dataclass(frozen=True)
class UserFunction:
    """A function from a photo's pixels to a mask, a score map or an artery/vein map."""

    function: VesselFunction
    models: Models

    def answer(self, case: Case, photo: Photo, measures: bool) -> Answer:
        # It gets a copy, so that it cannot change what the other sources see.
        return _from_picture(read_map(self.function(photo.pixels.copy())), photo, measures, self.models)


def _from_picture(picture: NDArray, photo: Photo, measures: bool, models: Models) -> Answer:
    """A map keeps its own classes. A plain mask gets ours, as the masks of our own methods do."""
    levels = to_levels(picture)
    if levels.shape != photo.shape:
        sizes = (f"{width} x {height}" for height, width in (levels.shape, photo.shape))
        raise PhotoError("the mask is {} pixels but the photo is {}".format(*sizes))
    if not (measures and (vessels := to_mask(levels)).any()):
        return Answer(levels, None)
    own: dict[str, Any] = {"artery_vein": picture} if has_classes(picture) else {"vessels": vessels}
    return Answer(levels, analyze(photo, **own, **vars(models)))


def our_methods(
    names: Sequence[str], preset: str, changes: ParameterSource, seed: int, models: Models
) -> dict[str, OurMethod]:
    """By their names in the tables. A name is METHOD or METHOD:PRESET.

    ``preset`` is for the methods that name none and have it. ``changes`` are for those that end up with that preset
    or named their own.
    """
    plain = [name for name in names if ":" not in name]
    tuned = [name for name in plain if preset in load_method(name).PRESETS] or plain
    sources = {}
    for name in names:
        method, has_preset, own_preset = name.partition(":")
        if has_preset or name in tuned:
            parameters = choose_parameters(method, own_preset if has_preset else preset, changes)
        else:
            parameters = choose_parameters(method)
        sources[f"retivas {name}"] = OurMethod(method, parameters, seed, models)
    return sources


def pair_with_photos(folder: Path, datasets: Sequence[Dataset]) -> dict[Case, Path]:
    """The file in a folder of masks for each reported photo that has one. Subfolders may be named after the sets."""
    files = list_masks(folder)
    paired: dict[Case, Path] = {}
    for dataset in datasets:
        name = dataset.layout.name
        own = [file for file in files if _set_named_by(file) == name]
        candidates = own or [file for file in files if _set_named_by(file) is None]
        photos = {case: Named(case.photo, case.photo.name) for cases in dataset.subsets.values() for case in cases}
        for renamed in (candidates, without_shared_ending(candidates)):
            index = MaskIndex(renamed, "mask", "vessels?")
            try:
                found = {case: index.of(photo).path for case, photo in photos.items() if photo.photo_id in index.by_id}
            except PhotoError as error:
                raise RetivasError(f"{folder} is unclear about a photo of {name}: {error}") from error
            if found:
                paired |= found
                break
    if not paired:
        raise RetivasError(
            f"no file in {folder}, such as {files[0].name}, is named like a photo that scores are reported on"
        )
    return paired


def _set_named_by(file: Named) -> str | None:
    words = re.split(r"[^a-z]+", file.folder)
    return next((layout.name for layout in LAYOUTS if layout.name.lower().partition("_")[0] in words), None)
