"""The command that opens the viewer."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli import options
from retivas.cli.display import say


def view(
    folder: Annotated[
        Path, typer.Argument(metavar="OUT", help="An output folder, or an empty one to drop photos into.")
    ],
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Default: the last, or any that is free.", show_default=False)
    ] = 0,
    blind: Annotated[
        bool, typer.Option("--blind", help="Keep the manifest's columns, such as id and group, from the grader.")
    ] = False,
    model: options.Model = None,
    landmark_model: options.LandmarkModel = None,
    tree_model: options.TreeModel = None,
) -> None:
    """Review and correct results in a local page. It prints the page's address."""
    from retivas.viewer.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        say("Open that address. Changes are stored as you make them; Ctrl-C ends the viewer.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the tables are written first
    with suppress(KeyboardInterrupt):
        models = {"model": model, "landmark_model": landmark_model, "tree_model": tree_model}
        serve(folder, port, browser, blind, models, announce)
