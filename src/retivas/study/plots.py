"""The report's figures, as SVG. Users' text is never read as a formula."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from retivas.arrays import Floats
from retivas.figures.style import COLOURS
from retivas.study.summaries import Group, Repeats

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "retivas",
    "text.parse_math": False,
}
_MOST_POINTS = 500
_WIDTH, _ROW_HEIGHT, _ACROSS = 8.0, 2.0, 3  # inches, and panels


def flow(stages: Sequence[tuple[str, Sequence[str]]]) -> bytes:
    """Each stage is a box, with what is lost after it in a box to the side."""
    with matplotlib.rc_context(_STYLE):
        heights = [1.6 + (len(lost) + 1.6 if lost else 1) for _, lost in stages]
        figure = Figure((_WIDTH, 0.19 * sum(heights)))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(sum(heights) - 1.4, -1.2))
        axes.set_axis_off()
        box, arrow = (
            {"boxstyle": "round,pad=0.5", "facecolor": "white"},
            {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0},
        )
        for (title, lost), top, height in zip(stages, np.cumsum([0, *heights]), heights, strict=False):
            axes.text(0.2, top, title, ha="center", va="center", bbox=box, fontsize=9)
            if title != stages[-1][0]:
                axes.annotate("", (0.2, top + height - 0.8), (0.2, top), arrowprops=arrow, zorder=0)
            if lost:
                axes.annotate("", (0.41, top + height / 2), (0.2, top + height / 2), arrowprops=arrow)
                axes.text(
                    0.42,
                    top + height / 2,
                    "\n".join(lost),
                    va="center",
                    bbox=box | {"edgecolor": "grey"},
                    linespacing=1.5,
                )
        return _svg(figure)


def panels(draw: Callable[[Axes, Any], None], data: Mapping[str, Any], x: str = "", y: str = "") -> bytes:
    """One panel for each title of ``data``. The margins are fixed, as working them out takes most of the time."""
    with matplotlib.rc_context(_STYLE):
        rows = -(-len(data) // _ACROSS)
        figure = Figure((_WIDTH, _ROW_HEIGHT * rows))
        for index, (title, each) in enumerate(data.items()):
            row, column = divmod(index, _ACROSS)
            axes = figure.add_axes(((column + 0.23) / _ACROSS, 1 - (row + 0.76) / rows, 0.72 / _ACROSS, 0.62 / rows))
            axes.set_title(title, y=1)
            for axis, label, place in ((axes.xaxis, x, (0.5, -0.2)), (axes.yaxis, y, (-0.24, 0.5))):
                axis.set(label_text=label, major_locator=MaxNLocator(4))
                axis.set_label_coords(*place)
            draw(axes, each)
        return _svg(figure)


def histogram(axes: Axes, values: Floats) -> None:
    axes.stairs(*np.histogram(values, int(np.clip(len(values) ** 0.5, 5, 40))), fill=True, color=COLOURS[0])
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def scatter(axes: Axes, points: Floats) -> None:
    """Of many points, an even sample."""
    axes.plot(*points[:: len(points) // _MOST_POINTS + 1].T, ".", color=COLOURS[0], markersize=4, alpha=0.6)


def bland_altman(axes: Axes, repeats: Repeats) -> None:
    scatter(axes, np.column_stack([repeats.pairs.mean(axis=1), np.diff(repeats.pairs)]))
    for level, style in zip(vars(repeats.limits).values() if repeats.limits else (), ("-", "--", "--"), strict=False):
        axes.axhline(level, color=COLOURS[1], linestyle=style, linewidth=1)


def group_means(axes: Axes, groups: Sequence[Group]) -> None:
    for place, group in enumerate(groups):
        spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(group.values))
        scatter(axes, np.column_stack([place + spread, group.values])[:: len(groups) * len(spread) // _MOST_POINTS + 1])
        if mean := group.mean:
            axes.errorbar(place + 0.33, mean.value, mean.high - mean.value, fmt="o", color=COLOURS[1], markersize=3)
    names = [textwrap.fill(group.name, max(30 // len(groups), 4), max_lines=2, placeholder="...") for group in groups]
    axes.set_xticks(range(len(groups)), names, fontsize=7)


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Creator": "retivas figure", "Date": None})
    return content.getvalue()
