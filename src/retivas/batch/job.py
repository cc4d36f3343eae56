"""What is done with one photo, on whichever process or machine."""

import errno
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from retivas.batch.inputs import Input
from retivas.batch.provenance import library_versions, model_sha256, shipped_weights
from retivas.batch.workers import WorkerDied
from retivas.errors import PhotoError, RetivasError
from retivas.eye import Segmentation
from retivas.io.files import sha256_of, signature_of, ways_to
from retivas.io.models import LANDMARKS, TREES, VESSELS
from retivas.io.output import is_output_folder, layer_path
from retivas.io.photos import Photo
from retivas.io.sheets import to_number
from retivas.measure.scale import Assumptions
from retivas.methods import load_method, takes_model
from retivas.overrides import apply_overrides
from retivas.parameters import Parameters
from retivas.pipeline import analyze, segment
from retivas.store.eyes import describe, replaces_reviewed, restore, with_pictures, write_corrected
from retivas.store.results import Result, digest
from retivas.store.reviews import Review
from retivas.version import __version__

DIED = "its worker process crashed or hung, also when alone; the file may be damaged, or too large for the memory"
_FAULTS_OF_A_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)


@dataclass(frozen=True)
class Task:
    """A photo, with what is stored under its name. Workers do not open the index."""

    photo: Input
    earlier: Result | None = None
    review: Review | None = None
    earlier_corrected: Result | None = None


@dataclass(frozen=True)
class Job:
    """It travels to the workers, so its paths are absolute."""

    folder: Path
    method: str
    parameters: Parameters
    analyzes: bool = False
    seed: int = 0
    save_score: bool = False
    overlays: bool = False
    model: Path | None = None
    landmark_model: Path | None = None
    tree_model: Path | None = None
    pixel_size_um: float | None = None
    assumed: Assumptions = Assumptions()
    version: str = __version__

    @property
    def layers(self) -> list[str]:
        scores = ["score", "artery_score"] if self.analyzes else ["score"]
        anatomy = ["artery_vein", "disc", "cup"] * self.analyzes
        return ["vessels", "field", *anatomy, *scores * self.save_score, *["overlay"] * self.overlays]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What decides every photo's result."""
        load_method(self.method, None if self.analyzes else self.model)  # it refuses a model that it cannot use
        settings: dict[str, Any] = {
            "retivas_version": self.version,
            "command": "analyze" if self.analyzes else "segment",
            "method": self.method,
            "seed": self.seed,
            "parameters": self.parameters.flat(),
            "layers": self.layers,
            "libraries": library_versions(),
        }
        if self.analyzes or takes_model(self.method):
            settings |= {"weights_sha256": model_sha256(self.model, VESSELS), "shipped_weights": shipped_weights()}
        if self.analyzes:
            settings["landmarks_sha256"] = model_sha256(self.landmark_model, LANDMARKS)
            settings["trees_sha256"] = model_sha256(self.tree_model, TREES)
        return settings

    def holds(self, result: Result | None, photo: Input) -> bool:
        """Whether a look at names, sizes and times shows that a stored result is still the photo's."""
        if not result or photo.path not in result.ways_to_photo or result.signatures != _signatures(photo):
            return False
        return self._fits(result, photo)

    def process(self, task: Task) -> Result | str:
        """A photo that cannot be processed gives a failed result. A folder that cannot be written stops the run."""
        if self.version != __version__ or not is_output_folder(self.folder):
            raise RetivasError(f"every worker needs retivas {self.version}, and must see the folder {self.folder}")
        photo, earlier, path = task.photo, task.earlier, Path(task.photo.path)
        if not (signatures := _signatures(photo))[0]:  # its share may only be away for now, so what it has is kept
            return f"cannot read {path.name}: it is missing, or out of reach"
        try:
            is_only_moved = earlier and self._fits(earlier, photo) and _has_same_files(earlier, photo)
            result = earlier if earlier and is_only_moved else self._make(task, signatures)
        except Exception as error:
            result = self._fail(task, _cause(error), getattr(error, "picture_kind", None))
            is_systems = isinstance(error.__cause__, MemoryError) or getattr(error.__cause__, "errno", None)
            if is_systems or not isinstance(error, PhotoError):
                return result  # with no recipe, so the next run tries again
        return replace(
            result, recipe=self._recipe(photo), ways_to_photo=ways_to(path, self.folder), signatures=signatures
        )

    def correct(self, task: Task) -> Result | str:
        """Apply the review's edits to the stored automatic result."""
        automatic, review = task.earlier, task.review
        assert automatic and review
        try:
            eye = apply_overrides(restore(self.folder, automatic, Photo(task.photo.path)), review.edits)
            return write_corrected(self.folder, task.photo.stored_as, eye, automatic, review, task.earlier_corrected)
        except Exception as error:
            return f"its corrections could not be applied: {_cause(error)}"

    def settle(self, task: Task, outcome: Result | str | WorkerDied) -> Result | str:
        return self._fail(task, DIED) if isinstance(outcome, WorkerDied) else outcome

    @cached_property
    def _digest(self) -> str:
        return digest(self.settings)

    def _recipe(self, photo: Input) -> str:
        size = (
            self._pixel_size(photo),
            photo.pixel_size_um,
            self.assumed,
            self.assumed.field_angle and photo.axial_length,
        )
        return digest(self._digest, size, photo.eye, [stage for stage, _ in photo.masks], photo.fault)

    def _pixel_size(self, photo: Input) -> float | None:
        return photo.pixel_size_um or (None if photo.is_dropped else self.pixel_size_um)

    def _fits(self, result: Result, photo: Input) -> bool:
        return result.recipe == self._recipe(photo) and result.is_whole(self.folder)

    def _make(self, task: Task, signatures: list[list[int]]) -> Result:
        photo = task.photo
        if photo.fault:
            raise PhotoError(photo.fault)
        found = self._find(photo)
        result = describe(found)
        from_manifest = {"eye_source": photo.eye, "pixel_size_source": photo.pixel_size_um}
        made_with = {"libraries": library_versions(), "masks": _describe_masks(photo)}  # this machine's libraries
        result = replace(
            result,
            values=result.values | {column: "manifest" for column, value in from_manifest.items() if value},
            made_with=self.settings | made_with,
            photo_sha256=_sha256(photo.path),
        )
        if _signatures(photo) != signatures:
            raise RetivasError("the file changed while it was read")
        self._make_way(task, result)
        return with_pictures(result, self.folder, self._paths(photo), found)

    def _find(self, photo: Input) -> Segmentation:
        options: dict[str, Any] = {"parameters": self.parameters, "seed": self.seed, "model": self.model}
        if not self.analyzes:
            return segment(photo.path, self.method, **options)
        options |= {"pixel_size_um": self._pixel_size(photo), "eye": photo.eye, **dict(photo.masks)}
        if not photo.is_dropped:
            options |= vars(self.assumed)
            if self.assumed.field_angle and photo.axial_length:
                options["axial_length_mm"] = to_number(photo.axial_length, "its axial_length_mm")
        return analyze(
            photo.path, self.method, landmark_model=self.landmark_model, tree_model=self.tree_model, **options
        )

    def _fail(self, task: Task, cause: str, picture_kind: str | None = None) -> Result:
        """No mask may stay that could pass for this photo's."""
        failure = Result.failure(cause)
        failure.values.update({"picture_kind": str(picture_kind)} if picture_kind else {})
        self._make_way(task, failure)
        for path in self._paths(task.photo).values():
            with suppress(OSError):
                (self.folder / path).unlink()
        return failure

    def _make_way(self, task: Task, new: Result) -> None:
        if earlier := task.earlier:
            was_reviewed = task.review and replaces_reviewed(earlier, new, task.review.seen)
            earlier.remove_files(
                self.folder, was_reviewed or earlier.is_of_namesake(self.folder, Path(task.photo.path))
            )

    def _paths(self, photo: Input) -> dict[str, str]:
        return {layer: layer_path(layer, photo.stored_as) for layer in self.layers}


def _cause(error: Exception) -> str:
    """An error that is not this photo's alone is raised again."""
    if isinstance(error, OSError) and error.errno not in _FAULTS_OF_A_NAME:
        raise error
    return str(error) if isinstance(error, RetivasError) else f"{type(error).__name__}: {error}"


def _signatures(photo: Input) -> list[list[int]]:
    return [signature_of(photo.path), *(signature_of(path) for _, path in photo.masks)]


def _has_same_files(result: Result, photo: Input) -> bool:
    if not result.photo_sha256 or result.photo_sha256 != _sha256(photo.path):
        return False
    return all(result.made_with["masks"][stage]["sha256"] == _sha256(path) for stage, path in photo.masks)


def _describe_masks(photo: Input) -> dict[str, dict[str, str]]:
    return {stage: {"path": path, "sha256": _sha256(path)} for stage, path in photo.masks}


def _sha256(path: str) -> str:
    try:
        return sha256_of(Path(path))
    except OSError as error:
        raise PhotoError(f"cannot read {Path(path).name}: {error.strerror}") from error
