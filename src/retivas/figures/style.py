"""What the figures share: colours that colour-blind readers can tell apart (Okabe and Ito), panels, and saving."""

import io
from pathlib import Path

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
MARKERS = "os^Dv<>PX"
_SIGNATURE = "retivas figure"
_OUTCOMES = {"false alarm": "#56B4E9", "miss": "#E69F00", "hit": "#FFFFFF"}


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
    if path.suffix.lower() not in (".png", ".pdf", ".svg") or path.is_dir():
        raise RetivasError(f"the figure's name must end in .png, .pdf or .svg, not {path}")
    if path.exists() and _SIGNATURE.encode() not in path.read_bytes():
        raise RetivasError(f"{path} already exists and is not a figure by retivas; give another name")


def save(figure: Figure, path: Path) -> None:
    check_figure_name(path)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=130, metadata={"Creator": _SIGNATURE})
    write_atomically(path, content.getvalue())
