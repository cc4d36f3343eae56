"""Draw results over a photo, in colours that colour-blind readers can tell apart."""

from collections.abc import Iterable

import cv2
import numpy as np

from retivas.arrays import Bytes, Points
from retivas.io.masks import UNKNOWN
from retivas.measure.definition import ring
from retivas.measure.panel.calibre import chosen_gauges
from retivas.measure.retina import ZONE_B, ZONE_C, Retina

Colour = tuple[int, int, int]
ARTERY_COLOUR, VEIN_COLOUR, WHITE, YELLOW = (255, 122, 41), (64, 169, 255), (255, 255, 255), (250, 235, 80)
CODE_COLOURS = np.zeros((256, 1, 3), np.uint8)
CODE_COLOURS[1:5, 0] = ARTERY_COLOUR, VEIN_COLOUR, WHITE, (120, 235, 205)


def shrunk(picture: Bytes, side: int) -> Bytes:
    """In RGB, and at most ``side`` pixels wide and high."""
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
    while max(picture.shape) >= 2 * side and min(picture.shape[:2]) > 1:  # halving is many times faster
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    zoom = min(1, side / max(picture.shape))
    return cv2.resize(
        picture, [max(1, round(zoom * each)) for each in picture.shape[1::-1]], interpolation=cv2.INTER_AREA
    )


def in_grey(pixels: Bytes, side: int) -> Bytes:
    """The green channel, brightened. Orange would not show on the retina's own colour."""
    green = cv2.extractChannel(shrunk(pixels, side), 1)
    return cv2.cvtColor(
        cv2.convertScaleAbs(green, alpha=150 / (np.percentile(green[::4, ::4], 95) + 5)), cv2.COLOR_GRAY2RGB
    )


def tinted(pixels: Bytes, codes: Bytes, side: int) -> Bytes:
    grey, colours = in_grey(pixels, side), shrunk(cv2.applyColorMap(codes, CODE_COLOURS), side)
    cover = shrunk(cv2.threshold(codes, 0, 255, cv2.THRESH_BINARY)[1], side)
    return cv2.addWeighted(cv2.multiply(grey, 255 - cover, scale=1 / 255), 1, colours, 0.9, 0)


def draw_lines(picture: Bytes, lines: Iterable[Points], zoom: float, colour: Colour, weight: float = 1) -> None:
    """A line of one point is a cross."""
    thickness, arm = max(1, round(weight * max(picture.shape) / 900)), max(picture.shape) / 90 / zoom
    for line in lines:
        for stroke in [line] if len(line) > 1 else (line + np.array([-arm, arm]) * way for way in (1, 1j)):
            fixed = np.rint(16 * ((np.column_stack([stroke.real, stroke.imag]) + 0.5) * zoom - 0.5)).astype(np.int32)
            cv2.polylines(picture, [fixed], False, colour, thickness, cv2.LINE_AA, shift=4)


def draw_overlay(pixels: Bytes, retina: Retina, side: int) -> Bytes:
    picture = tinted(pixels, retina.vessel_mask * np.uint8(UNKNOWN) if retina.codes is None else retina.codes, side)
    layout, zoom = retina.layout, picture.shape[1] / pixels.shape[1]
    marks = [outline.closed for outline in (layout.disc, layout.cup) if outline]
    draw_lines(picture, marks + ([] if layout.fovea is None else [np.array([retina.fovea])]), zoom, WHITE, 1.5)
    if layout.disc:
        radii = {radius for zone in (ZONE_B, ZONE_C) for radius in zone.radii or ()}
        draw_lines(picture, [ring(retina.centre, each * layout.disc.diameter / 2) for each in radii], zoom, WHITE, 0.5)
    draw_lines(picture, [edges for gauge in chosen_gauges(retina) for edges in gauge.stations.edges], zoom, YELLOW)
    return picture


def encode(picture: Bytes, ending: str = ".jpg") -> bytes:
    full_colour = [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(ending, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), full_colour * (ending == ".jpg"))[1].tobytes()
