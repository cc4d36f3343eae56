"""The commands that run photos into an output folder."""

import signal
import time
from collections import Counter, defaultdict
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from retivas.cli import options
from retivas.cli.display import progress, say
from retivas.flags import WITHHOLDING, Flag, flags_of
from retivas.methods import DEFAULT_METHOD

_SHOWN = 20
Photos = Annotated[list[Path], typer.Argument(metavar="PHOTOS...", help="Files, or folders to search.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the results.")]
Manifest = Annotated[
    Path | None, typer.Option(metavar="FILE", help="CSV or Excel: image, id, pixel_size_um, eye, and your own columns.")
]
SaveScore = Annotated[bool, typer.Option("--save-score", help="Also write the probability maps.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Masks = Annotated[Path | None, typer.Option(metavar="DIR", help="Your own masks, named like the photos.")]
Forget = Annotated[
    list[str] | None,
    typer.Option(metavar="OPTION", help="Clear what OUT remembers: an option's name, such as manifest, or all."),
]


def segment(
    photos: Photos,
    output: Output,
    method: options.Method = DEFAULT_METHOD,
    preset: options.Preset = "default",
    parameters: options.ParameterFile = None,
    model: options.Model = None,
    manifest: Manifest = None,
    forget: Forget = None,
    save_score: SaveScore = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write each photo's vessel mask, and OUT/results.csv. The same command finishes a stopped run."""
    _run(command="segment", **locals())


def analyze(
    photos: Photos,
    output: Output,
    method: options.Method = DEFAULT_METHOD,
    preset: options.Preset = "default",
    parameters: options.ParameterFile = None,
    model: options.Model = None,
    landmark_model: options.LandmarkModel = None,
    tree_model: options.TreeModel = None,
    manifest: Manifest = None,
    pixel_size_um: Annotated[float | None, typer.Option(metavar="N", help="A pixel's side on the retina.")] = None,
    disc_diameter_um: Annotated[
        float | None, typer.Option(metavar="N", help="With no pixel size, assume this disc, such as 1800.")
    ] = None,
    field_angle: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="With no pixel size, take it from the camera's angle.")
    ] = None,
    vessels: Masks = None,
    artery_vein: Masks = None,
    disc: Masks = None,
    forget: Forget = None,
    overlays: Annotated[bool, typer.Option("--overlays", help="Also write a picture of each eye's results.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Also give the values that cannot be trusted.")] = False,
    save_score: SaveScore = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write masks, landmarks and measurements. The same command finishes a stopped run."""
    _run(command="analyze", **locals())


def _run(**arguments: Any) -> None:
    from retivas.batch.cohort import Cohort

    started, cohort = time.monotonic(), Cohort(**arguments, notify=say)
    causes, reports = Counter[str](), defaultdict[str, list[str]](list)
    withheld = Counter[str]()
    reports["Manifest rows with no photo"] = [f"row {line.number}: {line.image}" for line in cohort.rows_without_photo]
    reports["Passed over, as they do not start like a picture"] = list(map(str, cohort.passed_over))

    def note(row: Any) -> None:
        if row["status"] != "ok":
            causes[row["message"].split(":")[0].split(";")[0]] += 1
            reports["Failed"].append(f"{row['image']}: {row['message']}")
        withheld.update(WITHHOLDING.intersection(flags_of(row)))
        if Flag.NO_MANIFEST_ROW in flags_of(row):
            reports["Photos with no manifest row"].append(row["image"])
        if Flag.REVIEW_OUTDATED in flags_of(row):
            reports["Eyes to look at again, as their result is not the one that was reviewed"].append(row["image"])
        if not {Flag.REVIEW_OF_COPY, Flag.REVIEW_OF_OTHER_PHOTO}.isdisjoint(flags_of(row)):
            reports["Eyes to look at again, as a stored review was not applied"].append(row["image"])
        if row.get("eye_detected") and row["eye_detected"] != row["eye"]:
            reports["Photos that look like the other eye than stated"].append(row["image"])

    try:
        with closing(iter(cohort)) as rows:
            everything = chain(list(islice(rows, 1)), rows)  # the first row settles what was finished before
            for row in islice(everything, cohort.finished_before):
                note(row)
            for row in progress(everything, len(cohort) - cohort.finished_before, "Photos"):
                note(row)
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # another would only spoil the exit
        say("Stopped. The same command finishes the rest.")
        raise typer.Exit(130) from None
    except OSError as error:
        raise OSError(f"writing to {arguments['output']}: {error}. The same command finishes the rest") from error

    for title, lines in reports.items():
        for line in [f"{title}: {len(lines)}", *(f"  {each}" for each in sorted(lines)[:_SHOWN])] if lines else ():
            say(line)
    for cause, count in causes.most_common(_SHOWN) if causes.total() > _SHOWN else ():
        say(f"{count} failed with: {cause}")
    if withheld:
        say("Photos with doubtful values: " + ", ".join(f"{count} {flag}" for flag, count in withheld.most_common()))
    before = f" ({cohort.finished_before} from an earlier run)" if cohort.finished_before else ""
    seconds, table = time.monotonic() - started, arguments["output"] / "results.csv"
    say(f"{len(cohort) - causes.total()} ok, {causes.total()} failed{before}, in {seconds:.1f} s. See {table}")
    raise typer.Exit(1 if causes else 0)
