"""A benchmark run: find the public sets, score their test parts on many workers, and gather the tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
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
    paired_rows,
    published_rows,
    reported_cases,
)
from retivas.evaluation.datasets import Case, Dataset, find_datasets
from retivas.evaluation.landmark_sets import LandmarkCase, find_landmark_sets
from retivas.evaluation.landmarks import LandmarkScorer, landmark_rows, reported
from retivas.evaluation.ranked_vessels import ranking_rows
from retivas.evaluation.repeats import RepeatScorer, find_repeats, repeatability_rows
from retivas.evaluation.results import PAIRED_METRICS, BenchmarkResult, full_name
from retivas.evaluation.sources import (
    SECOND_OBSERVER,
    MaskFolder,
    Models,
    Source,
    UserFunction,
    VesselFunction,
    our_methods,
    pair_with_photos,
)
from retivas.evaluation.tables import Table
from retivas.methods import DEFAULT_METHOD, ParameterSource

type AnyPath = str | PathLike[str]
type Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]


def benchmark(
    datasets: AnyPath | Iterable[AnyPath],
    methods: str | Sequence[str] = DEFAULT_METHOD,
    *,
    others: Mapping[str, AnyPath | VesselFunction] | None = None,
    against: str | None = None,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
    model: AnyPath | None = None,
    landmark_model: AnyPath | None = None,
    tree_model: AnyPath | None = None,
    classes: bool = True,
    published: bool = True,
    jobs: int | None = 1,
    progress: Progress = lambda results, count, title: results,
) -> BenchmarkResult:
    """Score our methods and anyone else's on the public sets, as ``retivas benchmark`` does.

    Parameters
    ----------
    datasets : path or paths
        Folders that hold public sets.
    methods : str or list of str
        Our methods, each as "fcm" or with a preset as "fcm:paper". The list may be empty.
    others : mapping, optional
        By name, a folder of masks or score maps that are named like the photos; or a function that takes a photo's
        (H, W, 3) RGB bytes and returns an (H, W) mask, an (H, W) score map from 0 to 1, or an artery/vein map.
    against : str, optional
        The source that the others are compared with photo by photo. By default it is the first.
    preset, parameters, seed, model, landmark_model, tree_model
        As for `retivas.analyze`. ``preset`` applies to each method that has it and names no other.
    classes : bool
        Whether to score arteries, veins and calibres where a set has an expert's map. This runs the networks.
    published : bool
        Whether to add the papers' tables.
    jobs : int or None
        The cores to use; None takes all that help. With more than one, a script needs the guard
        ``if __name__ == "__main__":``. A run with a function stays in this process, so any function will do.
    progress : function
        It wraps each stage's results, and is given their number and a title.

    Returns
    -------
    BenchmarkResult
    """
    if jobs is not None and jobs < 1:
        raise RetivasError(f"jobs must be at least 1, not {jobs}")
    found = _Sets([Path(each) for each in ([datasets] if isinstance(datasets, str | PathLike) else datasets)])
    models = Models(*(Path(each) if each else None for each in (model, landmark_model, tree_model)))
    names = [methods] if isinstance(methods, str) else list(methods)
    sources: dict[str, Source] = {**our_methods(names, preset, parameters, seed, models)}
    sources |= _other_sources(others or {}, found.datasets, models)
    if not sources:
        raise RetivasError("there is nothing to score; name a method, a folder of masks or a function")
    reference = full_name(against, list(sources)) if against else next(iter(sources))

    scoring = _Scoring(1 if any(isinstance(each, UserFunction) for each in sources.values()) else jobs, progress)
    answered = [dataset for dataset in found.datasets if any(_covers(each, dataset) for each in sources.values())]
    cases = [case for dataset in answered for case in reported_cases(dataset)]
    outcomes = scoring.run(VesselScorer(sources, classes), cases, "Benchmarking")
    tables = [table for each in answered for table in _vessel_tables(each, outcomes, sources, reference, published)]
    if names:
        tables += _other_tables(found, models, scoring)
    return BenchmarkResult([table for table in tables if table.rows], sources, answered, outcomes)


class _Sets:
    """Everything that can be scored in some folders."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.datasets: list[Dataset] = []
        self.landmarks: dict[str, list[LandmarkCase]] = {}
        self.rankings: list[Path] = []
        self.repeats: dict[str, list[list[Path]]] = {}
        if not folders:
            raise RetivasError("give at least one folder that holds a public set")
        for folder in folders:
            labelled = find_landmark_sets(folder) if folder.is_dir() else {}
            ranked = list(folder.rglob("centrelines.csv"))
            repeats = find_repeats(folder)
            self.datasets += find_datasets(folder, required=not (labelled or ranked or repeats))
            self.repeats |= repeats
            self.rankings += ranked
            self.landmarks |= labelled
        for dataset in self.datasets:
            if not dataset.subsets:
                name = dataset.layout.name
                raise RetivasError(f"these {name} photos are all for fitting; give the whole set's folder")


@dataclass(frozen=True)
class _Scoring:
    jobs: int | None
    progress: Progress

    def run(self, scorer: Callable[[Any], Any], cases: Sequence[Any], title: str) -> dict[Any, Any]:
        if not cases:
            return {}
        results = map(scorer, cases) if self.jobs == 1 else WorkerPool(scorer, self.jobs).in_order(cases)
        return dict(zip(cases, self.progress(results, len(cases), title), strict=True))


def _other_sources(
    others: Mapping[str, AnyPath | VesselFunction], datasets: Sequence[Dataset], models: Models
) -> dict[str, Source]:
    if not isinstance(others, Mapping):
        raise RetivasError('others must name each folder or function, as in {"mine": folder}')
    sources: dict[str, Source] = {}
    for name, other in others.items():
        if not isinstance(name, str) or not name.strip() or name == SECOND_OBSERVER or name.startswith("retivas "):
            raise RetivasError(f"{name!r} cannot be a method's name in the tables; choose another")
        if callable(other):
            sources[name] = UserFunction(other, models)
        elif isinstance(other, str | PathLike):
            sources[name] = MaskFolder(pair_with_photos(Path(other), datasets), models)
        else:
            raise RetivasError(f"'{name}' must be a folder or a function, not {type(other).__name__}")
    return sources


def _covers(source: Source, dataset: Dataset) -> bool:
    return not isinstance(source, MaskFolder) or any(case in source.files for case in dataset.cases)


def _vessel_tables(
    dataset: Dataset, outcomes: Mapping[Case, PhotoScores], sources: Iterable[str], reference: str, published: bool
) -> list[Table]:
    name, others = dataset.layout.name, [source for source in sources if source != reference]
    paired = [row for source in others for row in paired_rows(dataset, outcomes, source, reference, PAIRED_METRICS)]
    contents = {
        name: list(measured_rows(dataset, outcomes)),
        f"{name}: differences, photo by photo": paired,
        f"{name}: arteries and veins": list(class_rows(dataset, outcomes)),
        f"{name}: calibres": list(calibre_rows(dataset, outcomes)),
        f"{name}: as published": list(published_rows(name)) if published else [],
    }
    return [Table(title, rows, hidden=("dataset",)) for title, rows in contents.items()]


def _other_tables(found: _Sets, models: Models, scoring: _Scoring) -> Iterator[Table]:
    """The scores that do not depend on the vessel method."""
    marked = [case for cases in found.landmarks.values() for case in reported(cases)]
    scores = scoring.run(LandmarkScorer(models.model, models.landmark_model), marked, "Landmarks")
    yield Table("Landmarks", list(landmark_rows(found.landmarks, scores)))
    for path in found.rankings:
        yield Table("Tortuosity: rank correlation with the clinician", list(ranking_rows(path)))
    scorer = RepeatScorer(models.model, models.landmark_model, models.tree_model)
    for name, eyes in found.repeats.items():
        values = scoring.run(scorer, [photo for eye in eyes for photo in eye], name)
        rows = repeatability_rows(name, [[values[photo] for photo in eye] for eye in eyes])
        yield Table("Repeatability", list(rows))
