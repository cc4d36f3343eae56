"""The commands that score masks."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from retivas.cli import options
from retivas.cli.display import Report, format_table, progress, say
from retivas.errors import RetivasError
from retivas.io.tables import Row
from retivas.methods import DEFAULT_METHOD, choose_parameters, load_method


def evaluate(
    masks: Annotated[Path, typer.Argument(help="Any tool's masks or score maps: a file, a folder, or an OUT.")],
    truth: Annotated[Path, typer.Argument(help="The labels: a file or a folder.")],
    field: Annotated[Path | None, typer.Option(metavar="DIR", help="Count only pixels inside these masks.")] = None,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="Where score maps are cut.")] = 0.5,
    report_format: options.ReportFormat = None,
    output: options.ReportFile = None,
) -> None:
    """Score masks against labels, paired by file name."""
    from retivas.evaluation.folders import Comparison
    from retivas.evaluation.metrics import FIELD, WHOLE_IMAGE, summarise

    report, comparison = Report(report_format, output), Comparison(masks, truth, field, threshold)
    outcomes = list(progress(comparison, len(comparison), "Scoring"))
    scored = [outcome.scores for outcome in outcomes if outcome.scores]
    pixels = FIELD if field else WHOLE_IMAGE
    photos: list[Row] = [
        {"image": each.mask, "truth": each.truth, "pixels": pixels, **(asdict(each.scores) if each.scores else {})}
        | {"message": each.message}
        for each in outcomes
    ]
    summary = dict(zip(("mean", "ci95_low", "ci95_high"), summarise(scored), strict=True))
    rows = photos + [{"image": name, "pixels": pixels, **values} for name, values in summary.items()]
    heading = f"Pixels counted: {pixels}. Scored {len(scored)} of {len(outcomes)} masks.\n"
    table = format_table([{**row, "pixels": None, "message": None} for row in rows])
    document = {"pixels": pixels, "scored": len(scored), **summary, "photos": photos, "no_mask": comparison.unscored}
    report.write(heading + table, rows, document)

    for outcome in outcomes:
        if not outcome.scores:
            say(f"Failed: {outcome.mask}: {outcome.message}")
    if comparison.unscored:
        say(f"Labels with no mask, left out of the mean: {len(comparison.unscored)}, such as {comparison.unscored[0]}")
    raise typer.Exit(0 if len(scored) == len(outcomes) else 1)


def benchmark(
    folders: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Folders that hold public sets.")],
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", metavar="NAME", help=f"Any of {options.METHOD_CHOICES}; may be repeated."),
    ] = None,
    preset: options.Preset = "default",
    parameter_file: options.ParameterFile = None,
    model: options.Model = None,
    landmark_model: options.LandmarkModel = None,
    tree_model: options.TreeModel = None,
    published: Annotated[bool, typer.Option(help="Show the papers' tables too.")] = True,
    figures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also draw per-photo scores, ROC curves, a zoomed region and Bland-Altman plots."
        ),
    ] = None,
    report_format: options.ReportFormat = None,
    output: options.ReportFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Score our methods on public sets, beside the second observer and the papers."""
    from retivas.batch.benchmark import Benchmark
    from retivas.evaluation.benchmark import VesselScorer
    from retivas.io.models import load_model

    report = Report(report_format, output)
    if figures and figures.is_file():
        raise RetivasError(f"{figures} is a file; --figures needs a folder")
    names = methods or [DEFAULT_METHOD]
    tuned = [name for name in names if preset in load_method(name).PRESETS] or names  # the others keep their default
    chosen = {name: choose_parameters(name, *((preset, parameter_file) if name in tuned else ())) for name in names}
    weights = load_model(model).sha256
    run = Benchmark(
        folders, VesselScorer(chosen, seed, bool(figures), model, landmark_model, tree_model), jobs, progress
    )
    tables = run.run(published)

    changed = ", changed" if parameter_file else ""
    text = f"Means over photos, against the first observer. Preset: {preset}{changed} ({', '.join(tuned)}).\n"
    for table in tables:
        shown = [{**row, "dataset": None} if row.get("dataset") == table.title else row for row in table.rows]
        text += f"\n{table.title}\n{format_table(shown)}"
    rows = [row for table in tables for row in table.rows]
    settings = {name: parameters.flat() for name, parameters in chosen.items()}
    report.write(
        text, rows, {"weights_sha256": weights, "preset": preset, "seed": seed, "parameters": settings, "rows": rows}
    )
    if figures:
        from retivas.figures.comparison import draw_comparisons

        for dataset in run.datasets:
            draw_comparisons(dataset, run.scores, figures)
