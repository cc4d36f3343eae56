"""Methods side by side on a public set."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from retivas.evaluation.agreement import CALIBRES, Pairs, complete, icc, limits_of_agreement
from retivas.evaluation.benchmark import FALSE_ALARM_RATES, SECOND_OBSERVER, PhotoScores, calibres_of, reported_cases
from retivas.evaluation.datasets import Case, Dataset
from retivas.evaluation.metrics import FIELD
from retivas.figures.style import COLOURS, MARKERS, add_error_legend, error_picture, save, show


def draw_comparisons(dataset: Dataset, outcomes: Mapping[Case, PhotoScores], folder: Path) -> None:
    """Write NAME-scores.png, NAME-roc.png, NAME-zoom.png and, for a set with artery/vein maps, NAME-agreement.png."""
    name, by_id = dataset.layout.name, {case.id.rpartition("/")[2]: outcomes[case] for case in reported_cases(dataset)}
    for kind, draw in (("scores", draw_scores), ("roc", draw_roc), ("zoom", draw_zoom)):
        save(draw(f"{name}, {next(iter(dataset.subsets))}", by_id), folder / f"{name}-{kind}.png")
    if calibres := calibres_of(dataset, outcomes):
        save(draw_agreement(f"{name}, {next(iter(dataset.subsets))}", calibres), folder / f"{name}-agreement.png")


def draw_agreement(title: str, calibres: Mapping[str, list[Pairs]]) -> Figure:
    """Bland-Altman plots, with the bias and its 95 % limits."""
    figure = Figure((11, 3.4 * len(calibres) + 0.4), layout="constrained")
    grid = figure.subplots(len(calibres), len(CALIBRES), squeeze=False)
    for row, (source, pairs) in zip(grid, calibres.items(), strict=True):
        for axes, name in zip(row, CALIBRES, strict=True):
            values = complete(pairs, name)
            axes.plot(values.mean(axis=1), values[:, 0] - values[:, 1], "o", color=COLOURS[0])
            axes.set(xlabel=f"{name}: mean of the two", ylabel=f"{source} less expert's map")
            if len(values) > 2:
                for level, style in zip(limits_of_agreement(values), ("-", "--", "--"), strict=True):
                    axes.axhline(level, color="black", linestyle=style, linewidth=0.8)
                axes.set_title(f"ICC {icc(values):.2f}, {len(values)} photos")
    figure.suptitle(f"{title}: automatic calibres against those on the expert's artery/vein map")
    return figure


def draw_scores(title: str, outcomes: Mapping[str, PhotoScores]) -> Figure:
    figure = Figure((11, 10), layout="constrained")
    sources = list(dict.fromkeys(source for outcome in outcomes.values() for source, _ in outcome.scores))
    metrics = ("dice", "sensitivity", "specificity", "accuracy", "precision")
    for axes, metric in zip(figure.subplots(len(metrics), sharex=True), metrics, strict=True):
        for source, colour, marker in zip(sources, COLOURS * 2, MARKERS * 2, strict=False):
            values = [getattr(outcome.scores.get((source, FIELD)), metric, np.nan) for outcome in outcomes.values()]
            colour = "black" if source == SECOND_OBSERVER else colour
            axes.plot(list(outcomes), values, marker=marker, markersize=4, linewidth=0.6, color=colour, label=source)
        axes.set_ylabel(metric)
        axes.grid(alpha=0.3)
    axes.tick_params(axis="x", labelrotation=60)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"{title}: each photo, inside the field")
    return figure


def draw_roc(title: str, outcomes: Mapping[str, PhotoScores]) -> Figure:
    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.subplots()

    def mean(source: str, metric: str) -> float:
        scores = (outcome.scores.get((source, FIELD)) for outcome in outcomes.values())
        return float(np.mean([getattr(each, metric) for each in scores if each]))

    for source, colour, marker in zip(next(iter(outcomes.values())).curves, COLOURS * 2, MARKERS * 2, strict=False):
        curve = np.mean([outcome.curves[source] for outcome in outcomes.values()], axis=0)
        axes.plot(FALSE_ALARM_RATES, curve, color=colour, linewidth=1.2)
        label = f"{source}, area {mean(source, 'roc_auc'):.3f}"
        axes.plot(
            1 - mean(source, "specificity"), mean(source, "sensitivity"), marker=marker, color=colour, label=label
        )
    if any((SECOND_OBSERVER, FIELD) in outcome.scores for outcome in outcomes.values()):
        point = 1 - mean(SECOND_OBSERVER, "specificity"), mean(SECOND_OBSERVER, "sensitivity")
        axes.plot(*point, "k*", markersize=11, label=SECOND_OBSERVER)
    axes.set(xlim=(0, 0.2), ylim=(0.4, 1), xlabel="1 - specificity", ylabel="sensitivity")
    axes.set_title(f"{title}: mean ROC curves inside the field")
    axes.legend(loc="lower right", title="markers: the masks")
    axes.grid(alpha=0.3)
    return figure


def draw_zoom(title: str, outcomes: Mapping[str, PhotoScores]) -> Figure:
    """The worst, the median and the best photo of the first method."""
    names = list(next(iter(outcomes.values())).zoomed)
    ranked = sorted(outcomes, key=lambda id: outcomes[id].scores[names[2], FIELD].dice)
    chosen = {ranked[-1]: "best", ranked[(len(ranked) - 1) // 2]: "median", ranked[0]: "worst"}
    figure = Figure((2.5 * len(names), 2.55 * len(chosen) + 0.9), layout="constrained")
    grid = figure.subplots(len(chosen), len(names), squeeze=False)
    for number, (row, (id, rank)) in enumerate(zip(grid, chosen.items(), strict=True)):
        zoomed = outcomes[id].zoomed
        for axes, name in zip(row, names, strict=True):
            picture = zoomed[name] if name in ("photo", "truth") else error_picture(zoomed[name], zoomed["truth"])
            show(axes, picture, "" if number else name)
        row[0].set_ylabel(f"{id} ({rank})")
    add_error_legend(figure)
    figure.suptitle(f"{title}: photos ranked by {names[2]}")
    return figure
