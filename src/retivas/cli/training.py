"""The command that trains a model."""

import atexit
import gc
import importlib.util
from pathlib import Path
from typing import Annotated, Literal

import typer

from retivas.cli.display import progress, say
from retivas.errors import RetivasError
from retivas.parameters import read_parameter_file

_OPTIONS = {"vessels": "--model", "landmarks": "--landmark-model", "trees": "--tree-model"}


def train(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATASET...", help="Your photos, with masks or without; a reviewed OUT; or public sets."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The ONNX file to write.")],
    task: Annotated[
        Literal["vessels", "landmarks", "trees"],
        typer.Option(help="landmarks: disc, cup, fovea and the eye's side. trees: the classes of whole vessel trees."),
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
    from retivas.training.setup import plan_rounds

    atexit.unregister(gc.freeze)  # `main`'s quick exit would have PyTorch's Triton report leaks
    changes = (read_parameter_file(recipe_file) if recipe_file else {}) | ({"steps": steps} if steps else {})
    for training in plan_rounds(task, folders, start, changes, output, say):
        for _ in progress(training.steps(), len(training), "Training"):
            pass
    say(f"Wrote {output}; use it with {_OPTIONS[task]}")
