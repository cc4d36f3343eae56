"""What is done with one photo, on whichever process or machine."""

import errno
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from retivas.batch.inputs import Input
from retivas.batch.workers import WorkerDied
from retivas.errors import PhotoError, RetivasError
from retivas.eye import Eye, Segmentation
from retivas.io.dicom import is_dicom
from retivas.io.files import write_atomically
from retivas.io.masks import write_picture
from retivas.io.models import LANDMARKS, VESSELS, load_model, shipped
from retivas.io.output import is_output_folder, layer_path
from retivas.io.photos import Photo
from retivas.parameters import Parameters
from retivas.pipeline import analyze, segment
from retivas.store.corrections import Corrections, is_behind, write_corrected
from retivas.store.records import Record, clear, digest, sha256_of, signature_of, sizes, sources_of
from retivas.version import __version__

_DIED = "its worker process crashed or hung, also when alone; the file may be damaged, or too large for the memory"
_FAULTS_OF_A_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)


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
    pixel_size_um: float | None = None
    version: str = __version__

    @property
    def layers(self) -> list[str]:
        scores = ["score", "artery_score"] if self.analyzes else ["score"]
        anatomy = ["artery_vein", "disc", "cup"] * self.analyzes
        return ["vessels", "field", *anatomy, *scores * self.save_score, *["overlay"] * self.overlays]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What decides the results. A model that cannot be used is refused here, before any photo."""
        uses_model = self.analyzes or self.method == "net"
        if self.model and not uses_model:
            raise RetivasError(f"the method {self.method} uses no model")
        settings: dict[str, Any] = {
            "command": "analyze" if self.analyzes else "segment",
            "method": self.method,
            "seed": self.seed,
            "parameters": self.parameters.flat(),
            "layers": self.layers,
        }
        if uses_model:
            settings["weights_sha256"] = _weights_sha256(self.model, VESSELS)
        if self.analyzes:
            settings["landmarks_sha256"] = _weights_sha256(self.landmark_model, LANDMARKS)
            settings["pixel_size_um"] = self.pixel_size_um
        return settings

    @cached_property
    def _digest(self) -> str:
        return digest(self.version, self.settings)

    def basis(self, photo: Input) -> str:
        masks = [(stage, signature_of(path)) for stage, path in photo.masks]
        return digest(self._digest, photo.pixel_size_um, photo.eye, masks, photo.fault)

    def finished(self, photo: Input) -> Record | None:
        """The photo's record, if a look at names, sizes and times shows that it still holds."""
        record = Record.read(self.folder, photo.stored_as)
        is_same = record and record.signature == signature_of(photo.path) and photo.path in record.sources
        return record if record and is_same and self._holds(record, photo) else None

    def __call__(self, photo: Input) -> Record:
        """A photo that cannot be processed gives a failed record. A folder that cannot be written stops the run."""
        if self.version != __version__ or not is_output_folder(self.folder):
            raise RetivasError(f"every worker needs retivas {self.version}, and must see the folder {self.folder}")
        path, name = Path(photo.path), photo.stored_as
        stamp = Record({}, self.basis(photo), signature_of(path), sources=sources_of(path, self.folder))
        if not stamp.signature:  # its share may only be away for now, so what it has is kept
            return Record({"status": "failed", "message": f"cannot read {path.name}: it is missing, or out of reach"})
        try:
            earlier = Record.read(self.folder, name)
            if earlier and earlier.sha256 and self._holds(earlier, photo) and _sha256(path) == earlier.sha256:
                record = replace(earlier, signature=stamp.signature, sources=stamp.sources)  # only copied or moved
            else:
                # A namesake from another folder may take the place of a photo that is still there.
                other = earlier.find_photo(self.folder) if earlier else None
                is_ousted = bool(other and other.resolve() != path.resolve() and _sha256(path) != _sha256(other))
                clear(self.folder, name, keeps_all=is_ousted)
                record = self._process(photo, stamp)
            record.write(self.folder, name)
        except Exception as error:
            if isinstance(error, OSError) and error.errno not in _FAULTS_OF_A_NAME:
                raise
            cause = str(error) if isinstance(error, RetivasError) else f"{type(error).__name__}: {error}"
            is_systems = isinstance(error.__cause__, MemoryError) or getattr(error.__cause__, "errno", None)
            is_lasting = isinstance(error, PhotoError) and not is_systems
            return self._fail(photo, cause, stamp if is_lasting else None)
        self._correct(photo, record)
        return record

    def settle(self, photo: Input, outcome: Record | WorkerDied) -> Record:
        return self._fail(photo, _DIED) if isinstance(outcome, WorkerDied) else outcome

    def _fail(self, photo: Input, cause: str, stamp: Record | None = None) -> Record:
        """With no ``stamp``, the next run tries the photo again."""
        record = replace(stamp or Record({}), row={"status": "failed", "message": " ".join(cause.split())})
        try:
            clear(self.folder, photo.stored_as)
            record.write(self.folder, photo.stored_as)
        except OSError as error:
            if error.errno not in _FAULTS_OF_A_NAME:
                raise
        return record

    def _holds(self, record: Record, photo: Input) -> bool:
        return record.basis == self.basis(photo) and record.is_whole(self.folder)

    def _process(self, photo: Input, stamp: Record) -> Record:
        if photo.fault:
            raise PhotoError(photo.fault)
        name, result = photo.stored_as, self._compute(photo)
        row: dict[str, Any] = {"status": "ok", "message": ""}
        for layer in self.layers:
            if layer != "overlay" and (picture := getattr(result, layer)) is not None:
                row[layer] = layer_path(layer, name)
                write_picture(self.folder / row[layer], picture)
        paths = []
        if isinstance(result, Eye):
            from retivas.drawing.pictures import encode
            from retivas.store.eyes import write_geometry

            from_manifest = {"eye_source": photo.eye, "pixel_size_source": photo.pixel_size_um}
            sources: dict[str, Any] = {key: "manifest" for key, value in from_manifest.items() if value}
            paths = write_geometry(self.folder, name, result.retina, replace(result.info, **sources))
            row |= result.measurements | sources | {"message": "; ".join(result.notes)}
            if self.overlays:
                row["overlay"] = layer_path("overlay", name)
                write_atomically(self.folder / row["overlay"], encode(result.overlay()))
        row |= {f"{self.method}_{key}": float(value) for key, value in result.working.chosen.items()}
        files = sizes(self.folder, [*paths, *filter(None, map(row.get, self.layers))])
        sha256 = _sha256(Path(photo.path))
        if signature_of(photo.path) != stamp.signature:
            raise RetivasError("the file changed while it was read")
        return replace(stamp, row=row, sha256=sha256, files=dict(files))

    def _compute(self, photo: Input) -> Segmentation:
        common: dict[str, Any] = {"parameters": self.parameters, "seed": self.seed, "model": self.model}
        if not self.analyzes:
            return segment(photo.path, self.method, **common)
        given: dict[str, Any] = {
            "pixel_size_um": photo.pixel_size_um or self.pixel_size_um,
            "eye": photo.eye,
            **dict(photo.masks),
        }
        return analyze(photo.path, self.method, landmark_model=self.landmark_model, **common | given)

    def _correct(self, photo: Input, record: Record) -> None:
        name = photo.stored_as
        if is_behind(self.folder, name, record) and (corrections := Corrections.read(self.folder, name)):
            from retivas.store.edits import apply_edits
            from retivas.store.eyes import restore

            retina, facts = restore(self.folder, name, record.row, Photo(photo.path))
            write_corrected(self.folder, name, record, corrections, apply_edits(retina, corrections.edits), facts)


def may_crash(photo: Input) -> bool:
    """The decoder of lossless DICOM ends its process on some damaged files."""
    try:
        return Path(photo.path).is_file() and is_dicom(Path(photo.path))
    except Exception:  # reading it will name the cause
        return False


def _weights_sha256(path: Path | None, task: str) -> str:
    return load_model(path, task).sha256 if path else sha256_of(shipped(task))


def _sha256(path: Path) -> str:
    try:
        return sha256_of(path)
    except OSError as error:
        raise PhotoError(f"cannot read {path.name}: {error.strerror}") from error
