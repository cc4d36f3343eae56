"""Methods side by side on a public set."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from retivas.errors import RetivasError
from retivas.evaluation.agreement import CALIBRES, Pairs, complete, icc, limits_of_agreement
from retivas.evaluation.benchmark import FALSE_ALARM_RATES, PhotoScores, calibres_of, reported_cases
from retivas.evaluation.metrics import FIELD
from retivas.evaluation.results import BenchmarkResult
from retivas.evaluation.sources import SECOND_OBSERVER
from retivas.figures.style import COLOURS, FORMATS, add_error_legend, as_label, error_picture, line_styles, save, show


def draw_benchmark(result: BenchmarkResult, folder: str | PathLike[str], file_format: str = "png") -> list[Path]:
    """Draw the methods of a benchmark side by side, as ``retivas benchmark --figures`` does.

    Parameters
    ----------
    result : BenchmarkResult
        From `retivas.benchmark`.
    folder : path
        It gets SET-scores, SET-roc, SET-zoom and, for a set with artery/vein maps, SET-agreement.
    file_format : {"png", "pdf", "svg"}

    Returns
    -------
    list of Path
        The files that were written.
    """
    if file_format not in FORMATS:
        raise RetivasError(f"a figure's format is one of {', '.join(FORMATS)}, not {file_format!r}")
    if Path(folder).is_file():
        raise RetivasError(f"{folder} is a file; the figures need a folder")
    written = []
    for dataset in result.datasets:
        name, sources = dataset.layout.name, list(result.sources)
        title = f"{name}, {next(iter(dataset.subsets))}"
        by_id = {case.id.rpartition("/")[2]: result.outcomes[case] for case in reported_cases(dataset)}
        drawers = {"scores": draw_scores, "roc": draw_roc, "zoom": draw_zoom}
        figures = {kind: draw(title, by_id, sources) for kind, draw in drawers.items()}
        if calibres := calibres_of(dataset, result.outcomes):
            figures["agreement"] = draw_agreement(title, calibres)
        for kind, figure in figures.items():
            written.append(Path(folder, f"{name}-{kind}.{file_format}"))
            save(figure, written[-1])
    return written


def draw_agreement(title: str, calibres: Mapping[str, list[Pairs]]) -> Figure:
    """Bland-Altman plots, with the bias and its 95 % limits."""
    figure = Figure((11, 3.4 * len(calibres) + 0.4), layout="constrained")
    grid = figure.subplots(len(calibres), len(CALIBRES), squeeze=False)
    for row, (source, pairs) in zip(grid, calibres.items(), strict=True):
        for axes, name in zip(row, CALIBRES, strict=True):
            values = complete(pairs, name)
            axes.plot(values.mean(axis=1), values[:, 0] - values[:, 1], "o", color=COLOURS[0])
            axes.set(xlabel=f"{name}: mean of the two", ylabel=f"{as_label(source)} less expert's map")
            if len(values) > 2:
                for level, style in zip(limits_of_agreement(values), ("-", "--", "--"), strict=True):
                    axes.axhline(level, color="black", linestyle=style, linewidth=0.8)
                axes.set_title(f"ICC {icc(values):.2f}, {len(values)} photos")
    figure.suptitle(f"{title}: automatic calibres against those on the expert's artery/vein map")
    return figure


def draw_scores(title: str, outcomes: Mapping[str, PhotoScores], sources: Sequence[str]) -> Figure:
    """Each photo's scores inside the field, with a line for each source."""
    figure = Figure((11, 10), layout="constrained")
    styles = line_styles(sources) | {SECOND_OBSERVER: {"color": "black", "marker": "*"}}
    metrics = ("dice", "sensitivity", "specificity", "accuracy", "precision")
    for axes, metric in zip(figure.subplots(len(metrics), sharex=True), metrics, strict=True):
        for source in _present(outcomes, list(styles)):
            values = [getattr(outcome.scores.get((source, FIELD)), metric, np.nan) for outcome in outcomes.values()]
            ids = list(map(as_label, outcomes))
            axes.plot(ids, values, markersize=4, linewidth=0.6, label=as_label(source), **styles[source])
        axes.set_ylabel(metric)
        axes.grid(alpha=0.3)
    axes.tick_params(axis="x", labelrotation=60)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"{title}: each photo, inside the field")
    return figure


def draw_roc(title: str, outcomes: Mapping[str, PhotoScores], sources: Sequence[str]) -> Figure:
    """Each source's mask as a point, on its mean ROC curve if it gave score maps."""
    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.subplots()

    def mean(source: str, metric: str) -> float:
        scores = (outcome.scores.get((source, FIELD)) for outcome in outcomes.values())
        return float(np.mean([getattr(each, metric) for each in scores if each]))

    styles = line_styles(sources) | {SECOND_OBSERVER: {"color": "black", "marker": "*", "markersize": 11}}
    right, bottom = 0.2, 0.4
    for source in _present(outcomes, list(styles)):
        label = as_label(source)
        if curves := [outcome.curves[source] for outcome in outcomes.values() if source in outcome.curves]:
            axes.plot(FALSE_ALARM_RATES, np.mean(curves, axis=0), color=styles[source]["color"], linewidth=1.2)
            label += f", area {mean(source, 'roc_auc'):.3f}"
        false_alarm_rate, sensitivity = 1 - mean(source, "specificity"), mean(source, "sensitivity")
        axes.plot(false_alarm_rate, sensitivity, linestyle="", label=label, **styles[source])
        right, bottom = max(right, false_alarm_rate + 0.02), min(bottom, sensitivity - 0.02)
    axes.set(xlim=(0, right), ylim=(bottom, 1), xlabel="1 - specificity", ylabel="sensitivity")
    axes.set_title(f"{title}: mean ROC curves inside the field")
    axes.legend(loc="lower right", title="markers: the masks")
    axes.grid(alpha=0.3)
    return figure


def draw_zoom(title: str, outcomes: Mapping[str, PhotoScores], sources: Sequence[str]) -> Figure:
    """The worst, the median and the best photo of the first source."""
    names = _present(outcomes, sources)
    dices = {id: scores.dice for id, each in outcomes.items() if (scores := each.scores.get((names[0], FIELD)))}
    ranked = sorted(dices, key=dices.__getitem__)
    chosen = {ranked[-1]: "best", ranked[(len(ranked) - 1) // 2]: "median", ranked[0]: "worst"}
    figure = Figure((2.5 * (len(names) + 2), 2.55 * len(chosen) + 0.9), layout="constrained")
    grid = figure.subplots(len(chosen), len(names) + 2, squeeze=False)
    for number, (row, (id, rank)) in enumerate(zip(grid, chosen.items(), strict=True)):
        zoom = outcomes[id].zoom
        errors = {name: error_picture(mask, zoom.truth) for name, mask in zoom.masks.items()}
        absent = np.full((*zoom.truth.shape, 3), 128, np.uint8)
        panels = [("photo", zoom.photo), ("truth", zoom.truth), *((name, errors.get(name, absent)) for name in names)]
        for axes, (name, picture) in zip(row, panels, strict=True):
            show(axes, picture, "" if number else as_label(name))
        row[0].set_ylabel(f"{as_label(id)} ({rank})")
    add_error_legend(figure)
    figure.suptitle(f"{title}: photos ranked by {as_label(names[0])}")
    return figure


def _present(outcomes: Mapping[str, PhotoScores], sources: Sequence[str]) -> list[str]:
    return [source for source in sources if any((source, FIELD) in outcome.scores for outcome in outcomes.values())]
