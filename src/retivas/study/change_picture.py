"""A picture of where the vessels widened or narrowed."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats
from retivas.eye import Eye
from retivas.study.change import Change

_SIDE, _LEGEND_HEIGHT = 900, 56
_FULL_SCALE = 0.2
_COLOURS = np.array([(255, 130, 0), (255, 255, 255), (0, 90, 255)])  # BGR: narrower, unchanged, wider


def draw_change(first: Eye, change: Change) -> bytes:
    """A JPEG of the first photo in grey, with nothing from outside its field."""
    zoom = _SIDE / max(first.photo.shape)
    grey = cv2.resize(first.photo.brightness * first.field, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    grey = cv2.convertScaleAbs(grey, alpha=130 / (np.percentile(grey[::4, ::4], 95) + 5))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for place, colour in zip(change.places * zoom, _colours(change.local_widths).tolist(), strict=True):
        cv2.circle(picture, (round(place.real), round(place.imag)), 4, colour, -1, cv2.LINE_AA)
    return cv2.imencode(".jpg", np.vstack([picture, _legend(picture.shape[1])]))[1].tobytes()


def _colours(changes: Floats) -> Bytes:
    steps = [-_FULL_SCALE, 0, _FULL_SCALE]
    return np.column_stack([np.interp(changes, steps, channel) for channel in _COLOURS.T]).astype(np.uint8)


def _legend(width: int) -> Bytes:
    legend, margin = np.zeros((_LEGEND_HEIGHT, width, 3), np.uint8), width // 5
    legend[8:22, margin:-margin] = _colours(np.linspace(-_FULL_SCALE, _FULL_SCALE, width - 2 * margin))
    limit = f"{100 * _FULL_SCALE:.0f} %"
    for text, x in ((f"{limit} narrower", margin), ("unchanged", width // 2), (f"{limit} wider", width - margin)):
        (length, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
        cv2.putText(
            legend, text, (x - length // 2, 44), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA
        )
    return legend
