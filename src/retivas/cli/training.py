"""The command that trains a model."""

import importlib.util
from pathlib import Path
from typing import Annotated, Literal

import typer

from retivas.cli.display import progress, say
from retivas.errors import RetivasError
from retivas.parameters import read_parameter_file


def train(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET...", help="Public sets, your own labelled folders, or a reviewed OUT."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The ONNX file to write.")],
    task: Annotated[
        Literal["vessels", "landmarks"], typer.Option(help="landmarks: disc, cup, fovea and the eye's side.")
    ] = "vessels",
    start: Annotated[
        str | None,
        typer.Option(metavar="scratch|shipped|MODEL", help="Default: shipped for your own photos, else scratch."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="A TOML file of values that change the recipe.")
    ] = None,
) -> None:
    """Fine-tune a model on your photos, or train it anew. The same command resumes a stopped run."""
    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise RetivasError('training needs the extra "train": in a clone of retivas, run pip install ".[train]"')
    from retivas.io.models import VESSELS, shipped
    from retivas.training.task import Task
    from retivas.training.landmarks.task import LandmarkTask
    from retivas.training.landmarks.sources import find_landmark_sources
    from retivas.training.recipe import FINE_TUNE, LandmarkRecipe, VesselRecipe
    from retivas.training.run import Training
    from retivas.training.vessels.task import VesselTask
    from retivas.training.vessels.sources import Sources, find_sources

    sources = find_sources(folders) if task == VESSELS else find_landmark_sources(folders)
    start = start or ("shipped" if sources.has_own else "scratch")
    model = {"scratch": None, "shipped": shipped(task)}.get(start, Path(start))
    changes = (FINE_TUNE if model else {}) | (read_parameter_file(recipe_file) if recipe_file else {})
    changes |= {"steps": steps} if steps else {}
    job: Task
    if isinstance(sources, Sources):
        job = VesselTask(sources, VesselRecipe().changed(changes), model, say)
    else:
        job = LandmarkTask(sources, LandmarkRecipe().changed(changes), model, say)
    say(f"Starting from: {start}. Steps: {job.recipe.steps}")
    training = Training(job, output, report=say)
    for _ in progress(training.steps(), len(training), "Training"):
        pass
    say(f"Wrote {output}; use it with {'--model' if task == VESSELS else '--landmark-model'}")
