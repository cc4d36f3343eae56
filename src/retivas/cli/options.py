"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from retivas.methods import METHODS

METHOD_CHOICES = ", ".join(METHODS)
Method = Annotated[str, typer.Option(metavar="NAME", help=f"One of {METHOD_CHOICES}.")]
Preset = Annotated[str, typer.Option(metavar="default|paper", help="Our best setting, or the paper's constants.")]
ParameterFile = Annotated[
    Path | None, typer.Option("--parameters", metavar="FILE", help="A TOML file of values that change the preset.")
]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="A model from 'retivas train'. Default: ours.")]
LandmarkModel = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model from 'retivas train --task landmarks'. Default: ours.")
]
TreeModel = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model from 'retivas train --task trees'. Default: ours.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same masks.")]
Device = Annotated[str, typer.Option(metavar="cpu|gpu", help="Where the networks run. A GPU needs onnxruntime-gpu.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use. Default: all that help.")]
ReportFile = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")]
