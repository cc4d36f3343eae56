"""Our methods, the second observer and the published tables on a public set, with the pixel domain of each."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources

from retivas.errors import PhotoError
from retivas.evaluation.datasets import Case, Dataset
from retivas.evaluation.metrics import FIELD, METRICS, WHOLE_IMAGE, Scores, evaluate, summarise
from retivas.io.masks import read_mask
from retivas.io.photos import Photo
from retivas.io.tables import Row
from retivas.parameters import Parameters
from retivas.pipeline import segment

SECOND_OBSERVER = "second observer"
CaseScores = Mapping[tuple[str, str], Scores]  # by source and pixel domain


@dataclass(frozen=True)
class Contest:
    """Scores one labelled photo for each method, and for its second observer."""

    methods: Mapping[str, Parameters]
    seed: int = 0

    def __call__(self, case: Case) -> CaseScores:
        try:
            photo, truth = Photo(case.photo), read_mask(case.truth)
            results = {
                name: segment(photo, name, parameters=parameters, seed=self.seed)
                for name, parameters in self.methods.items()
            }
            # Methods always find their own field. The set's mask, where it has one, only says which pixels count.
            field = read_mask(case.field) if case.field else next(iter(results.values())).field
            answers = {f"retivas {name}": result.score for name, result in results.items()}
            if case.second_observer:
                answers[SECOND_OBSERVER] = read_mask(case.second_observer)
            return {
                (source, scores.pixels): scores
                for source, answer in answers.items()
                for scores in (evaluate(answer, truth, field), evaluate(answer, truth))
            }
        except PhotoError as error:
            raise PhotoError(f"{case.photo} or its labels: {error}") from error


def reported_cases(dataset: Dataset) -> list[Case]:
    return list(dict.fromkeys(case for cases in dataset.subsets.values() for case in cases))


def measured_rows(dataset: Dataset, scores: Mapping[Case, CaseScores]) -> Iterator[Row]:
    for subset, cases in dataset.subsets.items():
        for pixels in (WHOLE_IMAGE, FIELD):
            for source in dict.fromkeys(source for case in cases for source, _ in scores[case]):
                chosen = [scores[case][source, pixels] for case in cases if (source, pixels) in scores[case]]
                mean, low, high = summarise(chosen)
                labels = {"dataset": dataset.layout.name, "subset": subset, "source": source, "pixels": pixels}
                yield {**labels, "photos": len(chosen), **mean, "dice_low": low["dice"], "dice_high": high["dice"]}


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
