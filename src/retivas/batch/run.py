"""Process photos into an output folder, with one row for each."""

import errno
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from retivas.batch.inputs import Input
from retivas.batch.workers import map_in_order
from retivas.errors import PhotoError, RetivasError
from retivas.io.masks import write_picture
from retivas.io.models import LANDMARKS, load_model
from retivas.io.output import LAYERS, layer_path, start_output, write_results
from retivas.io.tables import Row, columns_of
from retivas.parameters import Parameters
from retivas.pipeline import Eye, analyze, segment


@dataclass(frozen=True)
class Job:
    """What to do with each photo. It travels to the workers."""

    folder: Path
    method: str
    parameters: Parameters
    seed: int = 0
    save_score: bool = False
    model: Path | None = None
    analyzes: bool = False
    landmark_model: Path | None = None

    @property
    def layers(self) -> list[str]:
        scores = ["score", "artery_score"] if self.analyzes else ["score"]
        return ["vessels", "field", *["artery_vein", "disc", "cup"] * self.analyzes, *scores * self.save_score]

    def record(self) -> dict[str, Any]:
        """What decides the results. A model that cannot be used is refused here, before any photo."""
        uses_model = self.analyzes or self.method == "net"
        if self.model and not uses_model:
            raise RetivasError(f"the method {self.method} uses no model")
        weights = {"weights_sha256": load_model(self.model).sha256} if uses_model else {}
        if self.analyzes:
            weights["landmarks_sha256"] = load_model(self.landmark_model, LANDMARKS).sha256
        return {
            "command": "analyze" if self.analyzes else "segment",
            "method": self.method,
            "seed": self.seed,
            "parameters": self.parameters.flat(),
            **weights,
        }

    def __call__(self, photo: Input) -> Row:
        """A photo that cannot be processed gives a failed row. A folder that cannot be written stops the run."""
        try:
            return {"image": photo.image, "status": "ok", **self._process(photo)}
        except Exception as error:
            if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
                raise
            cause = str(error) if isinstance(error, PhotoError) else f"{type(error).__name__}: {error}"
            return {"image": photo.image, "status": "failed", "message": " ".join(cause.split())}

    def _process(self, photo: Input) -> Row:
        for layer in LAYERS:  # an earlier run's masks must not pass for this run's
            (self.folder / layer_path(layer, photo.stored_as)).unlink(missing_ok=True)
        process = partial(analyze, landmark_model=self.landmark_model) if self.analyzes else segment
        result = process(photo.path, self.method, parameters=self.parameters, seed=self.seed, model=self.model)
        row: dict[str, Any] = {"message": "; ".join(result.notes) if isinstance(result, Eye) else ""}
        for layer in self.layers:
            if (picture := getattr(result, layer)) is not None:
                row[layer] = layer_path(layer, photo.stored_as)
                write_picture(self.folder / row[layer], picture)
        row |= result.measurements if isinstance(result, Eye) else {}
        return row | {f"{self.method}_{name}": value for name, value in result.working.chosen.items()}


def run(job: Job, photos: Sequence[Input], jobs: int | None = None) -> Generator[Row, None, None]:
    """Yield each photo's row in order, and write the table, with the photos done so far if the run is stopped."""
    start_output(job.folder, job.record(), (photo.stored_as for photo in photos))
    rows = []
    try:
        for row in map_in_order(job, photos, jobs):
            rows.append(row)
            yield row
    finally:
        stopped = "the run was stopped before this photo was recorded"
        rows += [{"image": photo.image, "status": "failed", "message": stopped} for photo in photos[len(rows) :]]
        write_results(job.folder, columns_of([dict.fromkeys(["image", "status", "message", *job.layers]), *rows]), rows)
