"""What the figures share: colours that colour-blind readers can tell apart (Okabe and Ito), panels, and saving."""

import io
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from retivas.arrays import Bytes, Mask
from retivas.errors import RetivasError
from retivas.io.files import write_atomically

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#999999", "#882255", "#332288")
MARKERS = "os^Dv<>P"
FORMATS = ("png", "pdf", "svg")
_SIGNATURE = "retivas figure"
_OUTCOMES = {"false alarm": "#56B4E9", "miss": "#E69F00", "hit": "#FFFFFF"}


def as_label(name: str) -> str:
    """A user's name as plain text: Matplotlib reads $ as mathematics, and hides a label that starts with _."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def line_styles(sources: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each source's colour and marker, so that it looks the same in every figure."""
    looks = zip(sources, cycle(COLOURS), cycle(MARKERS), strict=False)
    return {source: {"color": colour, "marker": marker} for source, colour, marker in looks}


def error_picture(found: Mask, truth: Mask) -> Bytes:
    palette = np.array([(0, 0, 0), *map(to_rgb, _OUTCOMES.values())]) * 255
    return palette.astype(np.uint8)[found + np.uint8(2) * truth]


def add_error_legend(figure: Figure) -> None:
    handles = [Patch(facecolor=colour, edgecolor="black", label=name) for name, colour in _OUTCOMES.items()]
    figure.legend(handles=handles[::-1], loc="outside lower right", ncols=3, frameon=False)


def show(axes: Axes, picture: NDArray, title: str = "", limits: tuple[float, float] | None = None) -> None:
    axes.imshow(picture, cmap="gray", clim=limits)
    axes.set(title=title, xticks=[], yticks=[])


def check_figure_name(path: Path) -> None:
    if path.suffix[1:].lower() not in FORMATS or path.is_dir():
        raise RetivasError(f"the figure's name must end in .png, .pdf or .svg, not {path}")
    if path.exists() and _SIGNATURE.encode() not in path.read_bytes():
        raise RetivasError(f"{path} already exists and is not a figure by retivas; give another name")


def save(figure: Figure, path: Path) -> None:
    check_figure_name(path)
    content = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # many journals refuse the default Type 3 fonts
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=130, metadata={"Creator": _SIGNATURE})
    write_atomically(path, content.getvalue())
