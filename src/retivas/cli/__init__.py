"""The command line. Commands import what they need when they run, so that ``--help`` is quick."""

import os
import sys
from typing import Annotated

import typer

from retivas.cli import cohorts, scoring, showing, studying, training, viewing
from retivas.errors import RetivasError
from retivas.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    cohorts.segment,
    cohorts.analyze,
    viewing.view,
    studying.study,
    scoring.evaluate,
    scoring.benchmark,
    showing.explain,
    training.train,
    showing.parameters,
    showing.example,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"retivas {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Retinal vessel maps and measurements from fundus photographs.

    The exit status is 0 when every photo worked, 1 when some failed, and 2 for a wrong call.
    """


def main() -> None:
    # Photos run side by side, so a thread pool in each process would only compete with the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # its lines name no file, and a failed photo has its own message
    try:
        app(prog_name="retivas")
    except (RetivasError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
