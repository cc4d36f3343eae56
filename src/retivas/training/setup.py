"""Choose a task, its starting weights, its recipe and its rounds from what the user gave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from retivas.io.models import LANDMARKS, TREES, shipped
from retivas.training.landmarks.sources import find_landmark_sources
from retivas.training.landmarks.task import LandmarkTask
from retivas.training.recipe import ADAPT, FINE_TUNE, SECOND_ROUND, LandmarkRecipe, TreeRecipe, VesselRecipe
from retivas.training.run import Training, refuse_to_overwrite
from retivas.training.task import Task
from retivas.training.trees.task import TreeTask
from retivas.training.vessels.sources import Sources, find_sources
from retivas.training.vessels.task import VesselTask


def plan_rounds(
    name: str,
    folders: Sequence[Path],
    start: str | None,
    changes: Mapping[str, Any],
    output: Path,
    report: Callable[[str], None],
) -> Iterator[Training]:
    """Each round must be run before the next is asked for.

    ``start`` is "scratch", "shipped" or a model file. ``changes`` are to the recipe.
    """
    sources = find_landmark_sources(folders) if name == LANDMARKS else find_sources(folders)
    start = start or ("shipped" if sources.has_own else "scratch")
    model = {"scratch": None, "shipped": shipped(name)}.get(start, Path(start))
    defaults = FINE_TUNE if model else {}

    def training(task: Task, path: Path = output, origin: str = start) -> Training:
        report(f"Starting from: {origin}. Steps: {task.recipe.steps}")
        return Training(task, path, report)

    if not isinstance(sources, Sources):
        yield training(LandmarkTask(sources, LandmarkRecipe().changed({**defaults, **changes}), model, report))
        return
    if name == TREES:
        yield training(TreeTask(sources, TreeRecipe().changed({**defaults, **changes}), model, report))
        return
    recipe = VesselRecipe().changed({**(ADAPT if model and not sources.sets else defaults), **changes})
    if model or not recipe.second_steps:
        yield training(VesselTask(sources, recipe, model, report))
        return

    refuse_to_overwrite(output)
    first = output.with_name(f"{output.name}.first-round.onnx")
    if not first.exists():
        yield training(VesselTask(sources, replace(recipe, eight_bit=False), None, report), first)
    second = VesselRecipe().changed({**SECOND_ROUND, **changes, "steps": recipe.second_steps})
    last = training(VesselTask(sources, second, first, report), origin="the first round")
    last.save()  # a checkpoint refuses other photos, which would else go on from this first round
    yield last
    first.unlink()
