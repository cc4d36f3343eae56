"""A benchmark run: find the public sets, score their test parts on many workers, and gather the tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retivas.batch.workers import WorkerPool
from retivas.errors import RetivasError
from retivas.evaluation.benchmark import (
    PhotoScores,
    VesselScorer,
    calibre_rows,
    class_rows,
    measured_rows,
    published_rows,
    reported_cases,
)
from retivas.evaluation.datasets import Case, Dataset, find_datasets
from retivas.evaluation.landmark_sets import LandmarkCase, find_landmark_sets
from retivas.evaluation.landmarks import LandmarkScorer, landmark_rows, reported
from retivas.evaluation.ranked_vessels import ranking_rows
from retivas.evaluation.repeats import RepeatScorer, find_repeats, repeatability_rows
from retivas.io.tables import Row


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Row]


class Benchmark:
    """``progress`` wraps each stage's results, and is given their number and a title."""

    def __init__(
        self,
        folders: Sequence[Path],
        scorer: VesselScorer,
        jobs: int | None = None,
        progress: Callable[[Iterable[Any], int, str], Iterable[Any]] = lambda results, count, title: results,
    ) -> None:
        self._scorer, self._jobs, self._progress = scorer, jobs, progress
        self.datasets: list[Dataset] = []
        self.scores: dict[Case, PhotoScores] = {}
        self._landmark_sets: dict[str, list[LandmarkCase]] = {}
        self._rankings: list[Path] = []
        self._repeats: dict[str, list[list[Path]]] = {}
        for folder in folders:
            labelled = find_landmark_sets(folder) if folder.is_dir() else {}
            ranked = list(folder.rglob("centrelines.csv"))
            repeats = find_repeats(folder)
            self.datasets += find_datasets(folder, required=not (labelled or ranked or repeats))
            self._repeats |= repeats
            self._rankings += ranked
            self._landmark_sets |= labelled
        for dataset in self.datasets:
            if not dataset.subsets:
                name = dataset.layout.name
                raise RetivasError(f"these {name} photos are all for fitting; give the whole set's folder")

    def run(self, with_published: bool = True) -> list[Table]:
        return [table for table in self._tables(with_published) if table.rows]

    def _tables(self, with_published: bool) -> Iterator[Table]:
        cases = [case for dataset in self.datasets for case in reported_cases(dataset)]
        self.scores = self._score(self._scorer, cases, "Benchmarking")
        for dataset in self.datasets:
            name = dataset.layout.name
            for rows_of in (measured_rows, class_rows, calibre_rows):
                yield Table(name, list(rows_of(dataset, self.scores)))
            yield Table(name, published_rows(name) if with_published else [])

        marked = [case for cases in self._landmark_sets.values() for case in reported(cases)]
        scores = self._score(LandmarkScorer(self._scorer.model, self._scorer.landmark_model), marked, "Landmarks")
        yield Table("Landmarks", list(landmark_rows(self._landmark_sets, scores)))
        for path in self._rankings:
            yield Table("Tortuosity: rank correlation with the clinician", list(ranking_rows(path)))
        scorer = RepeatScorer(self._scorer.model, self._scorer.landmark_model, self._scorer.tree_model)
        for name, eyes in self._repeats.items():
            values = self._score(scorer, [photo for eye in eyes for photo in eye], name)
            rows = repeatability_rows(name, [[values[photo] for photo in eye] for eye in eyes])
            yield Table("Repeatability", list(rows))

    def _score(self, scorer: Callable[[Any], Any], cases: Sequence[Any], title: str) -> dict[Any, Any]:
        if not cases:
            return {}
        results = self._progress(WorkerPool(scorer, self._jobs).in_order(cases), len(cases), title)
        return dict(zip(cases, results, strict=True))
