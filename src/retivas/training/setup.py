"""Choose a task, its starting weights and its recipe from what the user gave."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from retivas.io.models import LANDMARKS, TREES, shipped
from retivas.training.landmarks.sources import find_landmark_sources
from retivas.training.landmarks.task import LandmarkTask
from retivas.training.recipe import ADAPT, FINE_TUNE, LandmarkRecipe, TreeRecipe, VesselRecipe
from retivas.training.task import Task
from retivas.training.trees.task import TreeTask
from retivas.training.vessels.sources import Sources, find_sources
from retivas.training.vessels.task import VesselTask


def set_up(
    name: str, folders: Sequence[Path], start: str | None, changes: Mapping[str, Any], report: Callable[[str], None]
) -> Task:
    """``start`` is "scratch", "shipped" or a model file. ``changes`` are to the recipe."""
    sources = find_landmark_sources(folders) if name == LANDMARKS else find_sources(folders)
    start = start or ("shipped" if sources.has_own else "scratch")
    model = {"scratch": None, "shipped": shipped(name)}.get(start, Path(start))
    defaults = FINE_TUNE if model else {}
    task: Task
    if not isinstance(sources, Sources):
        task = LandmarkTask(sources, LandmarkRecipe().changed({**defaults, **changes}), model, report)
    elif name == TREES:
        task = TreeTask(sources, TreeRecipe().changed({**defaults, **changes}), model, report)
    else:
        defaults = ADAPT if model and not sources.sets else defaults
        task = VesselTask(sources, VesselRecipe().changed({**defaults, **changes}), model, report)
    report(f"Starting from: {start}. Steps: {task.recipe.steps}")
    return task
