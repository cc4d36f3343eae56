"""Our methods, the second observer and the published tables on a public set, with the pixel domain of each."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError
from retivas.evaluation.agreement import Pairs, agreement_rows, calibre_pairs
from retivas.evaluation.artery_vein import SURE, evaluate_classes, judged_vessels, right_class_in_zone_b
from retivas.evaluation.datasets import Case, Dataset
from retivas.evaluation.folders import refuse_inverted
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
from retivas.evaluation.paired import difference_rows
from retivas.evaluation.sources import SECOND_OBSERVER, Source
from retivas.eye import Eye
from retivas.imaging.field import find_field
from retivas.io.masks import is_graded, read_mask, to_codes, to_mask
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture
from retivas.io.tables import Row

FALSE_ALARM_RATES = np.linspace(0, 1, 201) ** 3  # dense where methods differ
_ZOOM_SIDE = 240
_COUNTS = ("vessels", "sure_vessels", "sure_and_right")


@dataclass(frozen=True)
class Zoom:
    """One region of a photo, of its truth, and of each source's mask."""

    photo: Bytes
    truth: Mask
    masks: Mapping[str, Mask]


@dataclass(frozen=True)
class PhotoScores:
    """One photo's scores by source and pixel domain; by source, its class scores and what the figures need."""

    scores: Mapping[tuple[str, str], Scores]
    classes: Mapping[str, Mapping[str, float]]
    curves: Mapping[str, Floats]
    zoom: Zoom
    calibres: Mapping[str, Pairs]


@dataclass(frozen=True)
class VesselScorer:
    """Scores one labelled photo for each source, and for its second observer."""

    sources: Mapping[str, Source]
    with_classes: bool = True

    def __call__(self, case: Case) -> PhotoScores:
        try:
            return self._judge(case)
        except PhotoError as error:
            raise PhotoError(f"{case.photo.name}, {case.truth.name} or another of its labels: {error}") from error

    def _judge(self, case: Case) -> PhotoScores:
        photo, truth = Photo(case.photo), read_mask(case.truth)
        # Methods always find their own field. The set's mask, where it has one, only says which pixels count.
        field = read_mask(case.field) if case.field else find_field(photo.pixels).mask(photo.shape)
        expert_map, window = case.artery_vein if self.with_classes else None, _busiest_window(truth)
        scores: dict[tuple[str, str], Scores] = {}
        classes, curves, masks, calibres = {}, {}, {}, {}
        for name, source in self.sources.items():
            try:
                if not (answer := source.answer(case, photo, measures=bool(expert_map))):
                    continue
                scores |= _on_both_domains(name, answer.levels, truth, field)
            except PhotoError as error:
                raise PhotoError(f"{name}: {error}") from error
            masks[name] = _shrunk(to_mask(answer.levels)[window])
            if is_graded(answer.levels[::3, ::3]):
                curves[name] = _sensitivities(answer.levels[field], truth[field])
            if expert_map and answer.eye:
                calibres[name] = calibre_pairs(answer.eye, expert_map)
                if answer.eye.artery_vein is not None:
                    classes[name] = _class_scores(answer.eye, expert_map)
        if case.second_observer:
            scores |= _on_both_domains(SECOND_OBSERVER, read_mask(case.second_observer), truth, field)
        zoom = Zoom(_shrunk(photo.pixels[window]), _shrunk(truth[window]), masks)
        return PhotoScores(scores, classes, curves, zoom, calibres)


def _on_both_domains(source: str, levels: NDArray, truth: Mask, field: Mask) -> dict[tuple[str, str], Scores]:
    in_field = evaluate(levels, truth, field)
    refuse_inverted(in_field)
    return {(source, FIELD): in_field, (source, WHOLE_IMAGE): evaluate(levels, truth)}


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
                left_out = {"missing": len(cases) - len(chosen)} if len(chosen) < len(cases) else {}
                interval = {"dice_low": low["dice"], "dice_high": high["dice"]}
                yield {**labels, "photos": len(chosen), **mean, **interval, **left_out}


def scores_by_photo(cases: Sequence[Case], outcomes: Mapping[Case, PhotoScores], source: str) -> dict[str, Scores]:
    """A source's scores inside the field, by the ids of the photos that it has an answer for."""
    return {case.id: scores for case in cases if (scores := outcomes[case].scores.get((source, FIELD)))}


def paired_rows(
    dataset: Dataset, outcomes: Mapping[Case, PhotoScores], source: str, against: str, metrics: Sequence[str]
) -> Iterator[Row]:
    """One source less another, photo by photo, on each reported part of a set."""
    for subset, cases in dataset.subsets.items():
        labels = {"dataset": dataset.layout.name, "subset": f"{subset}, paired", "source": source, "against": against}
        first, second = (scores_by_photo(cases, outcomes, name) for name in (source, against))
        yield from ({**labels, "pixels": FIELD, **row} for row in difference_rows(first, second, metrics))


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
    sources = dict.fromkeys(source for each in calibres for source in each)
    return {source: [each[source] for each in calibres if source in each] for source in sources}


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
