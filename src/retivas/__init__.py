"""Retinal vessel maps from fundus photographs."""

import importlib
from typing import TYPE_CHECKING, Any

from retivas.errors import PhotoError, RetivasError
from retivas.version import __version__

if TYPE_CHECKING:
    from retivas.batch.benchmark import benchmark
    from retivas.batch.cohort import Cohort
    from retivas.evaluation.folders import evaluate_folders
    from retivas.evaluation.metrics import Scores, evaluate
    from retivas.evaluation.paired import compare_scores
    from retivas.eye import Eye, Segmentation
    from retivas.figures.comparison import draw_benchmark
    from retivas.figures.stages import explain
    from retivas.io.photos import Photo
    from retivas.pipeline import analyze, segment
    from retivas.store.frames import read_results
    from retivas.study import Change, Study, compare, write_study

__all__ = [
    "Change",
    "Cohort",
    "Eye",
    "Photo",
    "PhotoError",
    "RetivasError",
    "Scores",
    "Segmentation",
    "Study",
    "__version__",
    "analyze",
    "benchmark",
    "compare",
    "compare_scores",
    "draw_benchmark",
    "evaluate",
    "evaluate_folders",
    "explain",
    "read_results",
    "segment",
    "write_study",
]

# Loaded on first use, so that `import retivas` and `retivas --help` do not wait for NumPy and OpenCV.
_HOMES = {
    "Cohort": "batch.cohort",
    "Eye": "eye",
    "analyze": "pipeline",
    "Photo": "io.photos",
    "Scores": "evaluation.metrics",
    "Segmentation": "eye",
    "benchmark": "batch.benchmark",
    "compare_scores": "evaluation.paired",
    "draw_benchmark": "figures.comparison",
    "evaluate": "evaluation.metrics",
    "evaluate_folders": "evaluation.folders",
    "explain": "figures.stages",
    "segment": "pipeline",
    "read_results": "store.frames",
    **dict.fromkeys(("Change", "Study", "compare", "write_study"), "study"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'retivas' has no attribute '{name}'")
    return getattr(importlib.import_module(f"retivas.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
