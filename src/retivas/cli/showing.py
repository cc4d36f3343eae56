"""The commands that show a method, its parameters and the example."""

from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli import options
from retivas.cli.display import say
from retivas.errors import RetivasError
from retivas.methods import DEFAULT_METHOD, choose_parameters


def explain(
    photo: Annotated[Path, typer.Argument(help="One photo.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FIGURE", help="A .png, .pdf or .svg file.")],
    method: options.Method = DEFAULT_METHOD,
    truth: Annotated[Path | None, typer.Option(metavar="MASK", help="Also show hits, misses and false alarms.")] = None,
    preset: options.Preset = "default",
    parameter_file: options.ParameterFile = None,
    model: options.Model = None,
    seed: options.Seed = 0,
) -> None:
    """Draw every stage of a method on one photo."""
    from retivas.figures import stages

    stages.explain(
        photo, method, truth=truth, output=output, preset=preset, parameters=parameter_file, seed=seed, model=model
    )
    say(f"Wrote {output}")


def parameters(method: options.Method = DEFAULT_METHOD, preset: options.Preset = "default") -> None:
    """Print a method's parameters as TOML, to edit for --parameters."""
    print(choose_parameters(method, preset).to_toml(), end="")


def example(file: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("retina.jpg")) -> None:
    """Write an example photo (Mikael Häggström, CC0)."""
    from retivas.io.files import write_atomically

    photo = resources.files(__package__).joinpath("example.jpg").read_bytes()
    if file.exists() and (file.is_dir() or file.read_bytes() != photo):
        raise RetivasError(f"{file} already exists; give another name")
    write_atomically(file, photo)
    say(f"Wrote {file}")
