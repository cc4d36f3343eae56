"""Tell what kind of picture a file holds, from its shape and colours. Lengths are pixels of a thumbnail."""

from enum import StrEnum

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.colour import without_tint
from retivas.imaging.field import Field

_SIDE = 320
_LIT = 14  # grey levels above the surround
_MOST_OVAL = 1.07
_SAME_VIEW = 0.55  # the correlation of two halves' details


class Kind(StrEnum):
    """The values of the column ``picture_kind``."""

    COLOUR = "colour"
    GREY = "grey"
    EXCHANGED = "red and blue exchanged"
    ENHANCED = "enhanced"
    ULTRA_WIDE = "ultra-wide"
    HAND_HELD = "infant or hand-held"
    SEVERAL_VIEWS = "several views"
    SQUASHED = "squashed"
    GRAPHICS = "grey with graphics"
    OTHER = "other"


# These get a vessel mask and no measurements.
WHY_UNMEASURED = {
    Kind.ULTRA_WIDE: "it is an ultra-wide picture, whose projection distorts lengths and angles",
    Kind.HAND_HELD: "it shows the reflections of a hand-held lens, as infants' and phone photos do",
    Kind.SEVERAL_VIEWS: "it shows several views; save each as a picture of its own",
    Kind.SQUASHED: "its field is oval, so it seems to be squashed; use the photo in its original proportions",
    Kind.GRAPHICS: "it is a grey picture with coloured lines drawn over it; export it without them",
}


def kind_of(pixels: Bytes, field: Field, was_exchanged: bool = False) -> Kind:
    step = max(1.0, max(pixels.shape[:2]) / _SIDE)
    size = [max(16, round(side / step)) for side in pixels.shape[1::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    inside = Field((field.outline + 0.5) * size / pixels.shape[1::-1] - 0.5, 0).mask((size[1], size[0]))
    if np.count_nonzero(inside) < 400:
        return Kind.GREY if pixels.ndim == 2 else Kind.COLOUR
    is_grey = without_tint(small, inside).ndim == 2
    rgb = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB) if small.ndim == 2 else small
    red, green, blue = (channel[::2, ::2][inside[::2, ::2]].astype(np.float32) for channel in cv2.split(rgb))
    lit = _lit(rgb)

    if not is_grey and _has_graphics(red, green, blue) and not _is_levelled(rgb, inside):
        return Kind.GRAPHICS
    if _has_two_fields(lit, inside, field) or (not field.is_round and _has_twin_halves(rgb[..., 1])):
        return Kind.SEVERAL_VIEWS
    if _is_levelled(rgb, inside):
        return Kind.ENHANCED
    # Ultra-wide scanners use a red and a green laser, and no blue.
    if not (is_grey or field.is_round) and blue.mean() < 0.06 * green.mean() and green.mean() > 0.45 * red.mean():
        return Kind.ULTRA_WIDE
    if not is_grey and _has_reflections(rgb, inside):
        return Kind.HAND_HELD
    if _is_oval(lit) and _has_sharp_edge(rgb[..., 0], lit):
        return Kind.SQUASHED
    return Kind.GREY if is_grey else Kind.EXCHANGED if was_exchanged else Kind.COLOUR


def _lit(rgb: Bytes) -> Bytes:
    brightest = cv2.medianBlur(np.maximum.reduce(cv2.split(rgb)), 3)
    corner = sorted(rgb[[1, 1, -2, -2], [1, -2, 1, -2]].tolist(), key=max)[1]
    if max(corner) - min(corner) > _LIT and max(corner) > 2 * _LIT:  # it is retina, not a surround
        return np.ones_like(brightest)
    return (cv2.absdiff(brightest, np.full_like(brightest, max(corner))) > _LIT).view(np.uint8)


def _has_two_fields(lit: Bytes, inside: Mask, field: Field) -> bool:
    """Two large, round patches, which may touch."""
    if field.is_round and np.count_nonzero(lit.view(bool) & ~inside) < 0.1 * np.count_nonzero(inside):
        return False  # also where a shadow splits it in two
    depths = cv2.distanceTransform(np.pad(lit, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    count, _, stats, _ = cv2.connectedComponentsWithStats((depths > 0.6 * depths.max()).view(np.uint8))
    if count < 3 or depths.max() < 0.2 * min(lit.shape):
        return False
    is_round = stats[1:, cv2.CC_STAT_AREA] < 1.7 * depths.max() ** 2
    return bool(is_round.sum() > 1 and lit.mean() > 0.3 and _corners_are_dark(lit))


def _corners_are_dark(lit: Bytes) -> bool:
    side = max(min(lit.shape) // 12, 1)
    return all(each[:side, :side].mean() < 0.1 for each in (lit, lit[::-1], lit[:, ::-1], lit[::-1, ::-1]))


def _has_twin_halves(green: Bytes) -> bool:
    """A stereo pair shows the same details twice, side by side."""
    levels = green.astype(np.float32)
    details = cv2.GaussianBlur(levels, (0, 0), 1.2) - cv2.GaussianBlur(levels, (0, 0), 4)
    limit = np.percentile(np.abs(details[::4, ::4]), 85)
    height, half = len(details), details.shape[1] // 2
    left, right = details[:, :half].clip(-limit, limit), details[:, half:].clip(-limit, limit)
    middle = left[height // 4 : -height // 4, half // 4 : -half // 4]
    return bool(middle.std() > 0.2 and cv2.matchTemplate(right, middle, cv2.TM_CCOEFF_NORMED).max() > _SAME_VIEW)


def _is_levelled(rgb: Bytes, inside: Mask) -> bool:
    """With the local mean taken off (Graham 2015), every part of every channel averages to the middle grey."""
    if abs(cv2.mean(rgb, inside.view(np.uint8))[2] - 128) > 25:
        return False
    core = cv2.erode(inside.view(np.uint8), np.ones((31, 31), np.uint8))[::8, ::8] > 0
    means = cv2.blur(rgb, (25, 25))[::8, ::8][core]
    return bool(means.size and np.percentile(np.abs(means - 128.0), 85) < 6)


def _has_graphics(red: Floats, green: Floats, blue: Floats) -> bool:
    chroma = np.maximum.reduce([red, green, blue]) - np.minimum.reduce([red, green, blue])
    return bool(np.mean(chroma < 5) > 0.45 and np.median(green[chroma < 5]) > 20 and np.mean(chroma > 30) > 0.001)


def _has_reflections(rgb: Bytes, inside: Mask) -> bool:
    """Each face of a hand-held lens mirrors the lamp as a small white spot."""
    whiteness = np.minimum.reduce(cv2.split(rgb))
    if whiteness.max() <= 225:
        return False
    rise = cv2.morphologyEx(whiteness, cv2.MORPH_TOPHAT, np.ones((11, 11), np.uint8))
    is_spot = (
        (rise > 135)
        & (whiteness > 225)
        & (cv2.blur(whiteness, (25, 25)) < 115)
        & (cv2.erode(inside.view(np.uint8), np.ones((21, 21), np.uint8)) > 0)
    )
    _, _, stats, _ = cv2.connectedComponentsWithStats(is_spot.view(np.uint8))
    _, _, widths, heights, areas = stats[1:].T
    is_dot = (
        (areas >= 4)
        & (np.maximum(widths, heights) <= 2 * np.minimum(widths, heights))
        & (areas > 0.55 * widths * heights)
    )
    return bool(2 <= is_dot.sum() <= 4 and len(areas) <= 8)


def _has_sharp_edge(red: Bytes, lit: Bytes) -> bool:
    """A camera's field has one, and the glow about an optic disc has not."""
    edge = cv2.morphologyEx(lit, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).view(bool)
    return bool(np.median(cv2.morphologyEx(red, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))[edge]) > _LIT)


def _is_oval(lit: Bytes) -> bool:
    """Whether the lit part's edge follows an upright ellipse all round, apart from straight cuts."""
    borders, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    border = max(borders, key=len)[:, 0].astype(float) if borders else np.zeros((1, 2))
    low, high = border.min(axis=0), border.max(axis=0)
    points = kept = border[((border > low + 2) & (border < high - 2)).all(axis=1)] - (low + high) / 2
    if np.bincount((points > 0) @ [1, 2], minlength=4).min() < 20:  # one arc alone could be anything
        return False
    for limit in (3, 1.2):
        conic = np.linalg.lstsq(np.hstack([kept**2, kept]), np.ones(len(kept)))[0]
        slopes = np.hypot(*(2 * conic[:2] * points + conic[2:]).T) + 1e-12
        kept = points[np.abs(np.hstack([points**2, points]) @ conic - 1) / slopes < limit]
        if len(kept) < 0.8 * len(points) or conic[:2].min() <= 0:
            return False
    return bool(conic[:2].max() > _MOST_OVAL**2 * conic[:2].min())
