"""Every stage of a method on one photo."""

import math
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from retivas.arrays import Mask
from retivas.evaluation.metrics import MaskSource, evaluate, read_map
from retivas.eye import Segmentation
from retivas.figures.style import COLOURS, add_error_legend, check_figure_name, error_picture, save, show
from retivas.io.masks import to_mask
from retivas.io.models import ModelPath
from retivas.io.photos import Photo, PhotoSource
from retivas.methods import DEFAULT_METHOD, ParameterSource
from retivas.optimize.optimum import Optimum
from retivas.pipeline import segment

_PANEL_INCHES = 3.4


def explain(
    photo: PhotoSource,
    method: str = DEFAULT_METHOD,
    *,
    truth: MaskSource | None = None,
    output: str | PathLike[str] | None = None,
    preset: str = "default",
    parameters: ParameterSource = None,
    seed: int = 0,
    model: ModelPath = None,
) -> Figure:
    """Draw every stage of a method on one photo, as ``retivas explain`` does.

    Parameters
    ----------
    photo, method, preset, parameters, seed, model
        As for `retivas.segment`.
    truth : (H, W) array or path, optional
        With it, a last panel shows hits, misses and false alarms.
    output : path, optional
        A .png, .pdf or .svg file to write. Only an earlier figure by retivas is replaced.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if output:
        check_figure_name(Path(output))
    picture, labels = Photo(photo), None if truth is None else to_mask(read_map(truth))
    result = segment(picture, method, preset=preset, parameters=parameters, seed=seed, model=model)
    figure = draw_stages(picture, result, labels, f"{preset} preset{', changed' if parameters else ''}")
    if output:
        save(figure, Path(output))
    return figure


def draw_stages(photo: Photo, result: Segmentation, truth: Mask | None = None, setting: str = "") -> Figure:
    """The photo, each stage, the search's convergence, the mask and, given a truth mask, the errors."""
    scores = None if truth is None else evaluate(result.vessels, truth)
    working, frame = result.working, result.working.frame
    count = len(working.stages) + 2 + (working.search is not None) + (truth is not None)
    columns = min(count, 5 if count > 12 or count == 5 else 4)
    rows, aspect = math.ceil(count / columns), min(frame.shape[0] / frame.shape[1], 1.5)
    figure = Figure((_PANEL_INCHES * columns, (_PANEL_INCHES * aspect + 0.3) * rows + 0.6), layout="constrained")
    panels = (figure.add_subplot(rows, columns, number + 1) for number in range(count))

    axes = next(panels)
    show(axes, _blanked(frame.to_working(photo.pixels), frame.inside), "photo and field")
    axes.contour(frame.inside, [0.5], colors="white", linewidths=0.6)
    for title, picture in working.stages.items():
        early = working.early_frame
        inside = early.inside if early and picture.shape[:2] == early.shape else frame.inside
        show(next(panels), _blanked(picture, inside), title, _limits(picture, inside))
    if working.search:
        _draw_curve(next(panels), working.search)
    show(next(panels), frame.to_working(result.vessels * np.uint8(255)), "vessels", (0, 255))
    if truth is not None and scores:
        title = f"Dice {scores.dice:.3f}, clDice {scores.cldice:.3f}"
        show(next(panels), frame.to_working(error_picture(result.vessels, truth)), title)
        add_error_legend(figure)
    chosen = "".join(f"    {name.replace('_', ' ')} = {value:.3g}" for name, value in working.chosen.items())
    figure.suptitle(f"retivas {result.method}    {setting}{chosen}")
    return figure


def _blanked(picture: NDArray, inside: Mask) -> NDArray:
    """Outside the field, cameras print the patient's name."""
    if picture.shape[:2] != inside.shape:
        return picture
    return np.where(inside if picture.ndim == 2 else inside[..., None], picture, picture.min())


def _limits(picture: NDArray, inside: Mask) -> tuple[float, float] | None:
    """Stretch the field's own range, so that the surround and a few extreme pixels do not flatten the panel."""
    if picture.shape[:2] != inside.shape or not inside.any():
        return None
    low, high = np.percentile(picture[inside], [0.3, 99.7])
    return (low, high) if low < high else None


def _draw_curve(axes: Axes, search: Optimum) -> None:
    axes.plot(search.curve, marker="o", markersize=3, color=COLOURS[0])
    axes.set(title=f"search: {search.quantity}", xlabel="round")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    # A search that starts at its optimum should look flat, not show its rounding.
    middle, least = float(np.mean(axes.get_ylim())), 5e-4 * abs(search.curve[-1])
    axes.set_ylim(min(axes.get_ylim()[0], middle - least), max(axes.get_ylim()[1], middle + least))
    axes.ticklabel_format(axis="y", useOffset=False)
