"""Our methods, the second observer and the published tables on a public set, with the pixel domain of each."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Floats, Mask
from retivas.errors import PhotoError
from retivas.evaluation.agreement import Pairs, agreement_rows, calibre_pairs
from retivas.evaluation.artery_vein import SURE, evaluate_classes, judged_vessels, right_class_in_zone_b
from retivas.evaluation.datasets import Case, Dataset
from retivas.evaluation.metrics import (
    FIELD,
    METRICS,
    WHOLE_IMAGE,
    Scores,
    evaluate,
    mean_with_interval,
    ranked_counts,
    summarise,
)
from retivas.eye import Eye, Segmentation
from retivas.io.masks import read_mask, to_codes
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture
from retivas.io.tables import Row
from retivas.methods import takes_model
from retivas.parameters import Parameters
from retivas.pipeline import analyze, segment

SECOND_OBSERVER = "second observer"
FALSE_ALARM_RATES = np.linspace(0, 1, 201) ** 3  # dense where methods differ
_ZOOM_SIDE = 240
_COUNTS = ("vessels", "sure_vessels", "sure_and_right")


@dataclass(frozen=True)
class PhotoScores:
    """One photo's scores by source and pixel domain; by source, its class scores and what the figures need."""

    scores: Mapping[tuple[str, str], Scores]
    classes: Mapping[str, Mapping[str, float]]
    curves: Mapping[str, Floats]
    zoomed: Mapping[str, NDArray]
    calibres: Mapping[str, Pairs]


@dataclass(frozen=True)
class VesselScorer:
    """Scores one labelled photo for each method, and for its second observer."""

    methods: Mapping[str, Parameters]
    seed: int = 0
    for_drawing: bool = False
    model: Path | None = None
    landmark_model: Path | None = None
    tree_model: Path | None = None

    def __call__(self, case: Case) -> PhotoScores:
        try:
            return self._judge(case)
        except PhotoError as error:
            raise PhotoError(f"{case.photo.name}, {case.truth.name} or another of its labels: {error}") from error

    def _run(self, photo: Photo, method: str, with_classes: bool) -> Segmentation:
        chosen, seed = self.methods[method], self.seed
        if not with_classes:
            return segment(
                photo, method, parameters=chosen, seed=seed, model=self.model if takes_model(method) else None
            )
        models: dict[str, Any] = {"landmark_model": self.landmark_model, "tree_model": self.tree_model}
        return analyze(photo, method, parameters=chosen, seed=seed, model=self.model, **models)

    def _judge(self, case: Case) -> PhotoScores:
        photo, truth = Photo(case.photo), read_mask(case.truth)
        results = [self._run(photo, name, with_classes=bool(case.artery_vein)) for name in self.methods]
        classes = {
            f"retivas {result.method}": _class_scores(result, case.artery_vein)
            for result in results
            if case.artery_vein and isinstance(result, Eye) and result.artery_vein is not None
        }
        calibres = {
            f"retivas {result.method}": calibre_pairs(result, case.artery_vein)
            for result in results
            if case.artery_vein and isinstance(result, Eye)
        }
        # Methods always find their own field. The set's mask, where it has one, only says which pixels count.
        field = read_mask(case.field) if case.field else results[0].field
        ours = {f"retivas {result.method}": result.score for result in results}
        answers = ours | ({SECOND_OBSERVER: read_mask(case.second_observer)} if case.second_observer else {})
        scores = {
            (source, each.pixels): each
            for source, answer in answers.items()
            for each in (evaluate(answer, truth, field), evaluate(answer, truth))
        }
        if not self.for_drawing:
            return PhotoScores(scores, classes, {}, {}, calibres)
        curves = {source: _sensitivities(score[field], truth[field]) for source, score in ours.items()}
        window = _busiest_window(truth)
        pictures = {"photo": photo.pixels, "truth": truth} | {source: score > 0.5 for source, score in ours.items()}
        return PhotoScores(
            scores, classes, curves, {name: _shrunk(picture[window]) for name, picture in pictures.items()}, calibres
        )


def _class_scores(eye: Eye, expert_map: Path) -> dict[str, float]:
    """Shares, and the counts of vessels that are pooled over photos."""
    assert eye.artery_vein is not None
    picture = read_picture(expert_map)
    scores, codes = asdict(evaluate_classes(eye.artery_vein, picture)), to_codes(picture)
    judged = list(judged_vessels(eye, codes))
    sure = [is_right for chance, is_right in judged if chance > SURE]
    counts = dict(zip(_COUNTS, (len(judged), len(sure), sum(sure)), strict=True))
    return {**scores, "right_class_zone_b": right_class_in_zone_b(eye, codes), **counts}


def _sensitivities(scores: Floats, truth: Mask) -> Floats:
    hits, false_alarms = ranked_counts(scores, truth)
    return np.interp(FALSE_ALARM_RATES, false_alarms / max(false_alarms[-1], 1), hits / max(hits[-1], 1))


def _busiest_window(truth: Mask) -> tuple[slice, slice]:
    """The square with the most vessel outline, which is where thin branches are. No method has a say in it."""
    side = min(truth.shape) // 3
    outline = cv2.morphologyEx(truth.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    totals = cv2.boxFilter(outline, cv2.CV_32F, (side, side), anchor=(0, 0))[:-side, :-side]
    top, left = np.unravel_index(totals.argmax(), totals.shape)
    return np.s_[top : top + side, left : left + side]


def _shrunk(picture: NDArray) -> NDArray:
    step = max(1, len(picture) // _ZOOM_SIDE)
    return picture[::step, ::step].copy()


def reported_cases(dataset: Dataset) -> list[Case]:
    return list(dict.fromkeys(case for cases in dataset.subsets.values() for case in cases))


def measured_rows(dataset: Dataset, outcomes: Mapping[Case, PhotoScores]) -> Iterator[Row]:
    scores = {case: outcome.scores for case, outcome in outcomes.items()}
    for subset, cases in dataset.subsets.items():
        for pixels in (WHOLE_IMAGE, FIELD):
            for source in dict.fromkeys(source for case in cases for source, _ in scores[case]):
                chosen = [scores[case][source, pixels] for case in cases if (source, pixels) in scores[case]]
                mean, low, high = summarise(chosen)
                labels = {"dataset": dataset.layout.name, "subset": subset, "source": source, "pixels": pixels}
                yield {**labels, "photos": len(chosen), **mean, "dice_low": low["dice"], "dice_high": high["dice"]}


def class_rows(dataset: Dataset, outcomes: Mapping[Case, PhotoScores]) -> Iterator[Row]:
    """Mean artery/vein scores, for the photos that have an expert's map."""
    for subset, cases in dataset.subsets.items():
        for source in dict.fromkeys(source for case in cases for source in outcomes[case].classes):
            chosen = [outcomes[case].classes[source] for case in cases if source in outcomes[case].classes]
            shares = (name for name in chosen[0] if name not in _COUNTS)
            means = {name: mean_with_interval([each[name] for each in chosen])[0] for name in shares}
            vessels, sure, right = (sum(each[name] for each in chosen) for name in _COUNTS)
            means |= {"sure_share": sure / vessels, "sure_right": right / sure} if sure else {}
            labels = {"dataset": dataset.layout.name, "subset": f"{subset}, artery/vein", "source": source}
            yield {**labels, "pixels": WHOLE_IMAGE, "photos": len(chosen), **means}


def calibres_of(dataset: Dataset, outcomes: Mapping[Case, PhotoScores]) -> dict[str, list[Pairs]]:
    """By source, on the set's main part."""
    calibres = [outcomes[case].calibres for case in next(iter(dataset.subsets.values()))]
    return {source: [each[source] for each in calibres if each] for source in next(filter(None, calibres), ())}


def calibre_rows(dataset: Dataset, outcomes: Mapping[Case, PhotoScores]) -> Iterator[Row]:
    for source, pairs in calibres_of(dataset, outcomes).items():
        labels = {
            "dataset": dataset.layout.name,
            "subset": f"{next(iter(dataset.subsets))}, agreement",
            "source": source,
        }
        yield from (labels | dict(row) for row in agreement_rows(pairs))


def published_rows(dataset: str) -> Sequence[Row]:
    """The rows of Memari's tables 1 and 2 and Ou's table 1, as printed there."""
    lines = resources.files(__package__).joinpath("published.csv").read_text(encoding="utf-8").splitlines()
    return [
        {
            "dataset": dataset,
            "subset": "published in {} table {}".format(*row["table"].split()),
            "source": row["source"],
            "pixels": row["pixels"] or "not stated",
            **{name: float(row[name]) for name in METRICS if row.get(name)},
        }
        for row in csv.DictReader(lines)
        if row["dataset"] == dataset
    ]
