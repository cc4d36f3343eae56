"""Score the disc, cup, fovea and eye side on labelled photos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retivas.anatomy.landmarks.finding import locate
from retivas.errors import PhotoError
from retivas.evaluation.landmark_sets import LandmarkCase
from retivas.evaluation.metrics import dice
from retivas.imaging.field import find_field
from retivas.io.masks import read_mask
from retivas.io.models import LANDMARKS, load_model
from retivas.io.photos import Photo
from retivas.io.tables import Row, columns_of
from retivas.methods.net import run_model


@dataclass(frozen=True)
class LandmarkScorer:
    """Scores one photo. What is not found counts as empty, or as lying in the picture's middle."""

    model: Path | None = None
    landmark_model: Path | None = None

    def __call__(self, case: LandmarkCase) -> Row:
        try:
            return self._judge(case)
        except PhotoError as error:
            raise PhotoError(f"{case.photo.name} or one of its labels: {error}") from error

    def _judge(self, case: LandmarkCase) -> Row:
        photo, scores = Photo(case.photo), dict[str, float]()
        seen = run_model(load_model(self.model), photo, find_field(photo.pixels))
        assert seen.pixels is not None
        landmarks = locate(load_model(self.landmark_model, LANDMARKS), seen.frame, seen.pixels, seen.score)
        heights: dict[str, int] = {}
        middle = np.array(photo.shape[::-1]) / 2
        for name, ours, path in (("disc", landmarks.disc, case.disc), ("cup", landmarks.cup, case.cup)):
            if path:
                if (truth := read_mask(path)).shape != photo.shape:
                    raise PhotoError("they differ in size")
                scores[f"{name}_dice"] = dice(ours.mask(photo.shape), truth) if ours else 0.0
                heights[name] = int(truth.any(axis=1).sum())
        if heights.get("disc") and "cup" in heights:
            ratio = landmarks.cup.height / landmarks.disc.height if landmarks.cup and landmarks.disc else 0
            scores["cup_disc_error"] = abs(ratio - heights["cup"] / heights["disc"])
        if case.disc_centre:
            scores["disc_error_px"] = np.hypot(
                *((landmarks.disc.centre if landmarks.disc else middle) - case.disc_centre)
            )
            if case.disc_diameter:
                scores["within_quarter_diameter"] = float(scores["disc_error_px"] <= case.disc_diameter / 4)
        if case.fovea:
            scores["fovea_error_px"] = np.hypot(
                *((middle if landmarks.fovea is None else landmarks.fovea) - case.fovea)
            )
            scores["fovea_found"] = float(landmarks.fovea is not None)
        if case.fovea and case.disc_centre:
            scores["right_side"] = float(landmarks.side == ("right" if case.disc_centre[0] > case.fovea[0] else "left"))
        return scores | {"taken_as_fundus": float(landmarks.is_fundus)}


def reported(cases: Sequence[LandmarkCase]) -> list[LandmarkCase]:
    """The test part, or all photos of a set that has none."""
    return [case for case in cases if case.is_test] or list(cases)


def landmark_rows(sets: Mapping[str, Sequence[LandmarkCase]], scores: Mapping[LandmarkCase, Row]) -> Iterator[Row]:
    for name, cases in sets.items():
        rows = [scores[case] for case in reported(cases)]
        means = {key: float(np.mean([row[key] for row in rows if key in row])) for key in columns_of(rows)}
        part = "test" if any(case.is_test for case in cases) else "all"
        yield {"dataset": name, "subset": f"{part}, landmarks", "source": "retivas", "photos": len(rows), **means}
