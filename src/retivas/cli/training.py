"""The command that trains a model."""

import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli.display import progress, say
from retivas.errors import RetivasError
from retivas.parameters import read_parameter_file


def train(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Public sets, or folders with images/ and vessels/.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The ONNX file to write.")],
    start: Annotated[
        str | None,
        typer.Option(metavar="scratch|shipped|MODEL", help="Default: shipped for your own photos, else scratch."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="A TOML file of values that change the recipe.")
    ] = None,
) -> None:
    """Fine-tune the vessel model on your photos, or train it anew. The same command resumes a stopped run."""
    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise RetivasError('training needs the extra "train": in a clone of retivas, run pip install ".[train]"')
    from retivas.methods.net.model import SHIPPED
    from retivas.training.recipe import FINE_TUNE, FROM_SCRATCH
    from retivas.training.run import Training
    from retivas.training.sources import find_sources

    sources = find_sources(folders)
    start = start or ("shipped" if sources.has_own else "scratch")
    model = {"scratch": None, "shipped": SHIPPED}.get(start, Path(start))
    changes = read_parameter_file(recipe_file) if recipe_file else {}
    recipe = (FINE_TUNE if model else FROM_SCRATCH).changed(changes | ({"steps": steps} if steps else {}))
    say(f"Starting from: {start}. Steps: {recipe.steps}")
    training = Training(sources, output, recipe, model, report=say)
    for _ in progress(training.steps(), len(training), "Training"):
        pass
    say(f"Wrote {output}; use it with --model")
