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
    from retivas.batch.workers import WorkerPool
    from retivas.evaluation.benchmark import (
        Contest,
        calibre_rows,
        class_rows,
        measured_rows,
        published_rows,
        reported_cases,
    )
    from retivas.evaluation.datasets import find_datasets
    from retivas.evaluation.landmark_sets import LandmarkCase, find_landmark_sets
    from retivas.evaluation.landmarks import LandmarkContest, landmark_rows, reported
    from retivas.io.models import load_model

    report = Report(report_format, output)
    if figures and figures.is_file():
        raise RetivasError(f"{figures} is a file; --figures needs a folder")
    names = methods or [DEFAULT_METHOD]
    tuned = [name for name in names if preset in load_method(name).PRESETS] or names  # the others keep their default
    chosen = {name: choose_parameters(name, *((preset, parameter_file) if name in tuned else ())) for name in names}
    weights = load_model(model).sha256
    datasets, rankings = [], []
    landmark_sets: dict[str, list[LandmarkCase]] = {}
    for folder in folders:
        labelled = find_landmark_sets(folder) if folder.is_dir() else {}
        ranked = list(folder.rglob("centrelines.csv"))
        datasets += find_datasets(folder, required=not (labelled or ranked))
        rankings += ranked
        landmark_sets |= labelled
    for dataset in datasets:
        if not dataset.subsets:
            raise RetivasError(f"these {dataset.layout.name} photos are all for fitting; give the whole set's folder")
    cases = [case for dataset in datasets for case in reported_cases(dataset)]
    results = progress(
        WorkerPool(Contest(chosen, seed, bool(figures), model, landmark_model), jobs).in_order(cases),
        len(cases),
        "Benchmarking",
    )
    outcomes = dict(zip(cases, results, strict=True))

    rows: list[Row] = []
    changed = ", changed" if parameter_file else ""
    text = f"Means over photos, against the first observer. Preset: {preset}{changed} ({', '.join(tuned)}).\n"
    for dataset in datasets:
        name = dataset.layout.name
        measured = [list(make(dataset, outcomes)) for make in (measured_rows, class_rows, calibre_rows)]
        for part in (*measured, published_rows(name) if published else []):
            rows += part
            text += f"\n{name}\n{format_table([{**row, 'dataset': None} for row in part])}" if part else ""
    if landmark_sets:
        marked = [case for cases in landmark_sets.values() for case in reported(cases)]
        scores = progress(
            WorkerPool(LandmarkContest(model, landmark_model), jobs).in_order(marked), len(marked), "Landmarks"
        )
        part = list(landmark_rows(landmark_sets, dict(zip(marked, scores, strict=True))))
        rows += part
        text += f"\nLandmarks\n{format_table(part)}"
    for table in rankings:
        from retivas.evaluation.ranked_vessels import ranking_rows

        part = list(ranking_rows(table))
        rows += part
        text += f"\nTortuosity: rank correlation with the clinician\n{format_table(part)}"
    settings = {name: parameters.flat() for name, parameters in chosen.items()}
    report.write(
        text, rows, {"weights_sha256": weights, "preset": preset, "seed": seed, "parameters": settings, "rows": rows}
    )
    if figures:
        from retivas.figures.comparison import draw_comparisons

        for dataset in datasets:
            draw_comparisons(dataset, outcomes, figures)
