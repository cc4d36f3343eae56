"""Draw results over a photo."""

from collections.abc import Iterable

import cv2
import numpy as np

from retivas.arrays import Bytes, Points
from retivas.drawing.pictures import BLUE, GREEN, WHITE, YELLOW, Colour, outlined
from retivas.io.masks import UNKNOWN
from retivas.measure.calibre_vessels import chosen_vessels
from retivas.measure.definition import ring
from retivas.measure.retina import ZONE_B, ZONE_C, Retina

_DARK, _VIOLET, _GREY = (20, 24, 32), (170, 70, 255), (200, 200, 200)
_LEGEND = {
    "artery": YELLOW,
    "vein": BLUE,
    "no class": GREEN,
    "disc, fovea, widths used": WHITE,
    "cup": _VIOLET,
    "zones B, C": _GREY,
}
_LEGEND_HEIGHT = 0.04  # of the picture's width


def draw_lines(picture: Bytes, lines: Iterable[Points], zoom: float, colour: Colour, weight: float = 1) -> None:
    """A line of one point is a cross."""
    thickness, arm = max(1, round(weight * max(picture.shape) / 900)), max(picture.shape) / 90 / zoom
    for line in lines:
        for stroke in [line] if len(line) > 1 else (line + np.array([-arm, arm]) * way for way in (1, 1j)):
            fixed = np.rint(16 * ((np.column_stack([stroke.real, stroke.imag]) + 0.5) * zoom - 0.5)).astype(np.int32)
            cv2.polylines(picture, [fixed], False, colour, thickness, cv2.LINE_AA, shift=4)


def draw_overlay(pixels: Bytes, retina: Retina, side: int) -> Bytes:
    """With a legend below the photo."""
    height, width = pixels.shape[:2]
    with_legend = height + _LEGEND_HEIGHT * width
    side_of_photo = side if with_legend <= width else max(1, int(side * max(height, width) / with_legend))
    picture = outlined(pixels, retina.any_codes, side_of_photo, retina.field_of_view.mask((height, width)))
    landmarks, zoom = retina.landmarks, picture.shape[1] / width

    def draw_cased(lines: list[Points], colour: Colour) -> None:
        """A dark edge keeps a line visible on the bright disc."""
        draw_lines(picture, lines, zoom, _DARK, 3)
        draw_lines(picture, lines, zoom, colour)

    if disc := landmarks.disc:
        radii = {radius for zone in (ZONE_B, ZONE_C) for radius in zone.radii or ()}
        circles = [ring(retina.centre, radius * disc.diameter / 2) for radius in radii]
        draw_lines(picture, [each[at : at + 2] for each in circles for at in range(0, 198, 2)], zoom, _GREY, 0.5)
        draw_cased([disc.closed], WHITE)
    if landmarks.cup:
        draw_cased([landmarks.cup.closed], _VIOLET)
    if landmarks.fovea is not None:
        draw_cased([np.array([retina.fovea])], WHITE)
    draw_lines(picture, [edges for each in chosen_vessels(retina) for edges in each.stations.edges[::3]], zoom, WHITE)
    return np.vstack([picture, _legend(picture.shape[1], has_unclassed=bool((retina.any_codes & UNKNOWN).any()))])


def _legend(width: int, has_unclassed: bool) -> Bytes:
    """Drawn large and then shrunk, as OpenCV's small letters are rough."""
    entries = {words: colour for words, colour in _LEGEND.items() if has_unclassed or colour != GREEN}
    strip, left, font = np.zeros((80, round(80 / _LEGEND_HEIGHT), 3), np.uint8), 30, cv2.FONT_HERSHEY_SIMPLEX
    for words, colour in entries.items():
        cv2.line(strip, (left, 40), (left + 50, 40), colour, 8)
        cv2.putText(strip, words, (left + 66, 52), font, 1.2, WHITE, 2, cv2.LINE_AA)
        left += 116 + cv2.getTextSize(words, font, 1.2, 2)[0][0]
    return cv2.resize(strip, (width, max(1, int(_LEGEND_HEIGHT * width))), interpolation=cv2.INTER_AREA)
