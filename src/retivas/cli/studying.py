"""The command that turns results into a study."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from retivas.cli import options
from retivas.cli.display import progress, say


def study(
    folder: Annotated[Path, typer.Argument(metavar="OUT", help="A folder that analyze made with a manifest.")],
    person: Annotated[
        Literal["mean", "right", "left", "better"], typer.Option(help="Which eye gives a person's value.")
    ] = "mean",
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare the groups of this manifest column.")
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    """Write a row for each eye and person, the changes between visits, and a report, to OUT/study."""
    from retivas.study import write_study

    made = write_study(folder, person=person, by=by, jobs=jobs, progress=progress)
    for reason, count in Counter(row["reason"] for row in made.left_out).items():
        say(f"Left out, {reason}: {count}")
    for note in made.notes:
        say(note)
    people, pairs = len({row["id"] for row in made.people}), sum(row["status"] == "ok" for row in made.changes)
    say(f"People: {people}. Pairs compared: {pairs} of {len(made.changes)}. See {made.report}")
