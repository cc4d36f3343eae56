"""Segment photos into an output folder, with one row for each."""

import errno
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from retivas.batch.inputs import Input
from retivas.batch.workers import map_in_order
from retivas.errors import PhotoError
from retivas.io.masks import write_mask, write_png
from retivas.io.output import LAYERS, layer_path, start_output, write_results
from retivas.io.tables import Row, columns_of
from retivas.parameters import Parameters
from retivas.pipeline import segment


@dataclass(frozen=True)
class Job:
    """What to do with each photo. It travels to the workers."""

    folder: Path
    method: str
    parameters: Parameters
    seed: int = 0
    save_score: bool = False

    @property
    def layers(self) -> list[str]:
        return ["vessels", "field", *["score"] * self.save_score]

    def __call__(self, photo: Input) -> Row:
        """A photo that cannot be processed gives a failed row. A folder that cannot be written stops the run."""
        try:
            return {"image": photo.image, "status": "ok", "message": "", **self._process(photo)}
        except Exception as error:
            if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
                raise
            cause = str(error) if isinstance(error, PhotoError) else f"{type(error).__name__}: {error}"
            return {"image": photo.image, "status": "failed", "message": " ".join(cause.split())}

    def _process(self, photo: Input) -> Row:
        for layer in LAYERS:  # an earlier run's masks must not pass for this run's
            (self.folder / layer_path(layer, photo.stored_as)).unlink(missing_ok=True)
        result = segment(photo.path, self.method, parameters=self.parameters, seed=self.seed)
        paths = {layer: layer_path(layer, photo.stored_as) for layer in self.layers}
        write_mask(self.folder / paths["vessels"], result.vessels)
        write_mask(self.folder / paths["field"], result.field)
        if self.save_score:
            write_png(self.folder / paths["score"], cv2.convertScaleAbs(result.score, alpha=254.999))
        return paths | {f"{self.method}_{name}": value for name, value in result.working.chosen.items()}


def run(job: Job, photos: Sequence[Input], jobs: int | None = None) -> Generator[Row, None, None]:
    """Yield each photo's row in order, and write the table, with the photos done so far if the run is stopped."""
    start_output(job.folder, {"method": job.method, "seed": job.seed, "parameters": job.parameters.flat()})
    rows = []
    try:
        for row in map_in_order(job, photos, jobs):
            rows.append(row)
            yield row
    finally:
        stopped = "the run was stopped before this photo was recorded"
        rows += [{"image": photo.image, "status": "failed", "message": stopped} for photo in photos[len(rows) :]]
        write_results(job.folder, columns_of([dict.fromkeys(["image", "status", "message", *job.layers]), *rows]), rows)
