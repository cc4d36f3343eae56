"""Draw results over a photo."""

from collections.abc import Iterable

import cv2
import numpy as np

from retivas.arrays import Bytes, Points
from retivas.drawing.pictures import tinted
from retivas.measure.definition import ring
from retivas.measure.panel.calibre import chosen_vessels
from retivas.measure.retina import ZONE_B, ZONE_C, Retina

Colour = tuple[int, int, int]
WHITE, YELLOW = (255, 255, 255), (250, 235, 80)


def draw_lines(picture: Bytes, lines: Iterable[Points], zoom: float, colour: Colour, weight: float = 1) -> None:
    """A line of one point is a cross."""
    thickness, arm = max(1, round(weight * max(picture.shape) / 900)), max(picture.shape) / 90 / zoom
    for line in lines:
        for stroke in [line] if len(line) > 1 else (line + np.array([-arm, arm]) * way for way in (1, 1j)):
            fixed = np.rint(16 * ((np.column_stack([stroke.real, stroke.imag]) + 0.5) * zoom - 0.5)).astype(np.int32)
            cv2.polylines(picture, [fixed], False, colour, thickness, cv2.LINE_AA, shift=4)


def draw_overlay(pixels: Bytes, retina: Retina, side: int) -> Bytes:
    picture = tinted(pixels, retina.any_codes, side, retina.field_of_view.mask((pixels.shape[0], pixels.shape[1])))
    landmarks, zoom = retina.landmarks, picture.shape[1] / pixels.shape[1]
    marks = [outline.closed for outline in (landmarks.disc, landmarks.cup) if outline]
    draw_lines(picture, marks + ([] if landmarks.fovea is None else [np.array([retina.fovea])]), zoom, WHITE, 1.5)
    if landmarks.disc:
        radii = {radius for zone in (ZONE_B, ZONE_C) for radius in zone.radii or ()}
        draw_lines(
            picture, [ring(retina.centre, each * landmarks.disc.diameter / 2) for each in radii], zoom, WHITE, 0.5
        )
    draw_lines(picture, [edges for vessel in chosen_vessels(retina) for edges in vessel.stations.edges], zoom, YELLOW)
    return picture
