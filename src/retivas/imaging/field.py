"""Find the field of view: the part of a photo that shows the retina.

A camera's field is a circle, perhaps cut by straight edges. Fitting that shape to the sharp parts of the outline
restores a rim lost in shadow, and leaves out tabs and date stamps. Lengths here are pixels of a thumbnail.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError
from retivas.imaging.circles import ON_CIRCLE, cut_circle, fit_circle

_THUMBNAIL_SIDE = 400
_LEVELS = (1, 3, 8, 15, 24, 34, 46, 64, 90, 135)  # grey levels above the surround at which an outline is tried
_SHARP = 0.35  # the rise in log brightness, across 6 px, that marks a camera's edge
_BAR_LEVEL = 6
_DARK = 70  # a brighter corner is retina, or the even grey or white of a page


@dataclass(frozen=True, eq=False)
class Field:
    """A convex outline of (x, y) points, with pixel centres on integers, and the diameter of the uncut circle."""

    outline: Floats
    diameter: float
    is_round: bool = False  # a circle was found, cut or not

    def mask(self, shape: tuple[int, int]) -> Mask:
        canvas = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(canvas, np.rint(self.outline * 16).astype(np.int32), (1,), shift=4)
        return canvas.view(bool)


def find_field(pixels: Bytes) -> Field:
    """Find the field in an RGB or grey photo. A photo with no border is all field, with its diagonal as diameter."""
    height, width = pixels.shape[:2]
    step = max(1.0, max(height, width) / _THUMBNAIL_SIDE)
    size = max(8, round(width / step)), max(8, round(height / step))
    # Sampling and a median keep the edge in place; averaging would smear it into the surround.
    small = cv2.medianBlur(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT), 3)
    small = np.atleast_3d(small)
    if max(np.ptp(channel) for channel in cv2.split(small)) < 3:
        raise PhotoError("the picture is blank")

    found = _find_outline(small) or _find_circle_by_edges(small)
    found = found or _without_bars(small)
    top, bottom = _light_bar(small), _light_bar(small[::-1])
    if found is None and not (top or bottom):
        return whole_picture((height, width))
    found = found or whole_picture((size[1], size[0]))
    if top or bottom:
        found = replace(found, outline=found.outline.clip([-1, top - 0.5], [size[0], size[1] - bottom - 0.5]))
    scale = np.array([width, height]) / size
    outline = ((found.outline + 0.5) * scale - 0.5).clip(-0.5, [width - 0.5, height - 0.5])
    if np.ptp(outline, axis=0).min() < 32:
        raise PhotoError("no field of view found: the lit part of the picture is under 32 pixels across")
    return Field(outline, found.diameter * float(scale.mean()), found.is_round)


def whole_picture(shape: tuple[int, int]) -> Field:
    height, width = shape
    return Field(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5, float(np.hypot(height, width)))


def _light_bar(small: Bytes) -> int:
    """The rows of a white or grey caption bar along the top, which may cover a part of the field."""
    colour, opposite = small[0, 0].astype(int), small[-1, [0, -1]].astype(int)
    if colour.min() < 40 or np.ptp(colour) > 10 or np.abs(opposite - colour).max(axis=1).min() < 20:
        return 0
    is_like = np.abs(small[: len(small) // 3] - colour).max(axis=2) < 6
    is_bar = (is_like.mean(axis=1) > 0.4) & is_like[:, 0] & is_like[:, -1]
    rows = int(is_bar.argmin())
    return rows + 1 if rows > 2 and is_like[rows + 1 : rows + 3].mean() < 0.1 else 0


def _without_bars(small: Bytes) -> Field | None:
    """A picture with no border may still have a black bar, with a caption, above, below or beside it."""
    brightest, limits = small.max(axis=2), []
    for lines in (brightest.T, brightest):
        levels = np.median(lines, axis=1)
        lit = np.flatnonzero(levels > _BAR_LEVEL)
        if len(lit) < len(lines) / 2:
            return None
        # A bar ends in a step, unlike a shadow.
        first = lit[0] if levels[min(lit[0] + 2, lit[-1])] > 3 * _BAR_LEVEL else 0
        last = lit[-1] if levels[max(lit[-1] - 2, lit[0])] > 3 * _BAR_LEVEL else len(lines) - 1
        limits.append((first, last + 1))
    (left, right), (top, bottom) = limits
    if (bottom - top, right - left) == brightest.shape:
        return None
    inner = whole_picture((bottom - top, right - left))
    return Field(inner.outline + np.array([left, top]), inner.diameter)


def _find_outline(small: Bytes) -> Field | None:
    contrast = _contrast_with_surround(small)
    if contrast is None:
        return None
    logarithms, window = np.log(np.arange(256, dtype=np.float32) + 4), np.ones((7, 7), np.uint8)
    highest, lowest = cv2.dilate(contrast, window), cv2.erode(contrast, window)
    height, width = contrast.shape

    def sharp_points(border: Floats) -> Floats:
        x, y = border.T
        rise = logarithms[highest[y, x]] - logarithms[lowest[y, x]]
        return border[(rise > _SHARP) & (x > 0) & (y > 0) & (x < width - 1) & (y < height - 1)]

    @cache  # most photos need only the highest levels
    def border_at(level: int) -> Floats | None:
        return _largest_border(contrast > level)

    def borders(levels: Iterable[int]) -> Iterator[Floats]:
        return (border for border in map(border_at, levels) if border is not None)

    fits = []
    for border in borders(reversed(_LEVELS)):
        fits.append((border, *fit_circle(sharp_points(border))))
        if fits[-1][3] > 0.93 * len(border) > 500:  # a whole circle: no other level can do better
            break
    if not fits:
        return None
    # A low level follows the glow outside the edge, so take the highest that keeps nearly the best support.
    best_support = max(support for *_, support in fits)
    good = [fit for fit in fits if fit[3] >= 0.9 * best_support]
    border, centre, radius, support = good[0]
    # A ragged border runs through a shadow, and may miss a straight edge there that a lower level still follows.
    shortest = min((fit[0] for fit in good), key=len)
    border = shortest if len(border) > 1.3 * len(shortest) else border
    sharp = sharp_points(border)
    outside = np.hypot(*(border - centre).T) > 1.03 * radius + ON_CIRCLE
    if support > 0.5 * radius and outside.mean() < 0.12 and radius < 1.5 * max(contrast.shape):
        circle = Field(cut_circle(centre, radius + 0.25, border, sharp), 2 * radius + 0.5, True)
        band = cv2.polylines(np.zeros_like(contrast), [np.rint(circle.outline).astype(np.int32)], True, (1,), 5)
        # An oval also has arcs that fit a circle, but most of its edge lies elsewhere.
        if band[sharp[:, 1], sharp[:, 0]].mean() > 0.6 and _stands_out(
            circle, contrast, 0.45 if support < 2 * radius else 0.8
        ):
            return circle

    border = max(borders(_LEVELS), key=lambda border: len(sharp_points(border)) / len(border))
    hull = cv2.convexHull(border)
    other = Field(hull[:, 0].astype(float), 2 * cv2.minEnclosingCircle(hull)[1])
    is_clean = len(sharp_points(border)) > 0.3 * len(border) and cv2.contourArea(border) > 0.93 * cv2.contourArea(hull)
    if not (is_clean and _stands_out(other, contrast, 0.08)):
        return None
    return _field_within_rectangle(small, hull) or other


def _find_circle_by_edges(small: Bytes) -> Field | None:
    """For a surround as bright as the rim, as on scanned film: the steepest step on each ray from the middle."""
    height, width = small.shape[:2]
    middle = np.array([width - 1, height - 1]) / 2
    angles, radii = (
        np.linspace(0, 2 * np.pi, 1000, endpoint=False),
        np.arange(0.3 * min(height, width), np.hypot(*middle)),
    )
    places = middle + radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    grey = cv2.blur(small.mean(axis=2, dtype=np.float32), (3, 3))
    x, y = places.astype(np.float32).transpose(2, 0, 1).copy()
    rays = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if len(rays) < 5:
        return None
    points = places[np.argmax(rays[:-4] - rays[4:], axis=0) + 2, np.arange(len(angles))]
    centre, radius, support = fit_circle(points)
    if support < 0.4 * len(angles) or radius < 0.4 * min(height, width):
        return None
    return Field(cut_circle(centre, radius, points, points), 2 * radius, True)


def _contrast_with_surround(small: Bytes) -> Bytes | None:
    """How far each pixel is from the colour of the corners, or None if the corners are retina themselves."""
    side = max(2, min(small.shape[:2]) // 25)
    ends = (slice(None, side), slice(-side, None))
    patches = sorted((small[rows, columns] for rows in ends for columns in ends), key=np.sum)
    corners = np.array([np.median(patch, axis=(0, 1)) for patch in patches])
    is_paper = [
        corner.min() > _DARK and np.abs(patch - corner.mean()).mean() < 2
        for patch, corner in zip(patches, corners, strict=True)
    ]
    if sum(is_paper) >= 2 or (is_paper[3] and corners[3].min() >= 250 and corners[0].max() > 40):
        surround, difference = corners[is_paper][-1], cv2.absdiff
    else:
        # The second darkest, unless an off-centre field covers it.
        surround, difference = corners[1] if (corners[1] - corners[0]).max() < 15 else corners[0], cv2.subtract
        if surround.max() > _DARK:
            return None
    channels = zip(cv2.split(small), surround, strict=True)
    return np.maximum.reduce([difference(channel, np.full_like(channel, level)) for channel, level in channels])


def _stands_out(field: Field, contrast: Bytes, most_outside: float) -> bool:
    """Whether little lies outside the field. An optic disc or a lesion in a photo with no border fails this."""
    inside = field.mask((contrast.shape[0], contrast.shape[1]))[::2, ::2]
    if inside.all() or not inside.any():
        return bool(inside.any())
    within, outside = np.percentile(contrast[::2, ::2][inside], 75), np.percentile(contrast[::2, ::2][~inside], 75)
    return bool(outside <= most_outside * within and (field.diameter > 0.5 * min(contrast.shape) or outside <= 3))


def _largest_border(lit: Mask) -> Floats | None:
    opened = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    borders, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(borders, key=cv2.contourArea)[:, 0] if borders else None


def _field_within_rectangle(small: Bytes, hull: Floats) -> Field | None:
    """A rectangle may be a whole photo on a page, with a surround of its own."""
    left, top, width, height = cv2.boundingRect(hull)
    if cv2.contourArea(hull) < 0.93 * width * height or min(width, height) <= 32:
        return None
    inner = _find_outline(small[top + 1 : top + height - 1, left + 1 : left + width - 1])
    if inner is None:
        return None
    return Field(
        inner.outline.clip(-1, [width - 2, height - 2]) + np.array([left + 1, top + 1]), inner.diameter, inner.is_round
    )
