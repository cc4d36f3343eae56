"""Lay one photo of an eye over another by their vessels, or find that they show different eyes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import cKDTree

from retivas.arrays import Floats, Mask, Points
from retivas.measure.retina import Retina, remembered

# Lengths are shares of the field's diameter.
_SPACING = 1 / 400  # of the points that are matched against
_MOVED_EVERY = 4
_SEARCH = ((0.03, 2), (0.02, 2), (0.014, 3), (0.01, 3))  # how far a match may lie, and the terms of the map
_REFINING = ((0.01, 6), (0.007, 6), (0.007, 6), (0.005, 6), (0.004, 6), (0.003, 6))
_NEAR = 0.0025
_PARALLEL = 0.9  # a cosine
_STIFFNESS = np.array([0, 1e-3, 0.3, 0.3, 0.3, 0.3])  # of each term, in matched points
_LEAST_AGREEMENT = 0.5  # RIDB has over 0.85 for one eye, and at most 0.3 for two
_MOST_DISTORTION = 0.25
_FEWEST_POINTS = 60
_BEARINGS, _TURNS_TRIED = 180, 3
_COARSE_SIDE = 96


@dataclass(frozen=True, eq=False)
class Alignment:
    """A quadratic map from the first photo's pixels to the second's. Points are x + iy.

    ``agreement`` is the share of the vessels in their common part that lie on one another.
    """

    coefficients: Points
    origin: complex
    unit: float
    agreement: float = 0.0

    def to_second(self, points: Points) -> Points:
        return self.terms(points) @ self.coefficients

    def terms(self, points: Points) -> Points:
        z = (np.asarray(points) - self.origin) / self.unit
        return np.stack([np.ones_like(z), z, z.conj(), z * z, z * z.conj(), (z * z).conj()], axis=-1)

    def turned(self, points: Points, steps: Points) -> Points:
        """What short steps from the points become in the second photo."""
        return self.to_second(points + steps / 2) - self.to_second(points - steps / 2)

    @property
    def magnification(self) -> float:
        """Of the second photo over the first, at the first one's middle."""
        return float(np.sqrt(abs(abs(self.coefficients[1]) ** 2 - abs(self.coefficients[2]) ** 2)) / self.unit)


@dataclass(frozen=True, eq=False)
class _Lines:
    points: Points
    tangents: Points

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points[:, None].view(float))


def align(first: Retina, second: Retina) -> Alignment | None:
    """None if the vessels do not agree: the eyes differ, or the photos share too little."""
    if min(len(_lines(each).points) for each in (first, second)) < _MOVED_EVERY * _FEWEST_POINTS:
        return None
    for starts in (_starts_at_discs, _starts_by_shifts):
        tried = [_fit(first, second, start, _SEARCH) for start in starts(first, second)]
        for rough in sorted((each for each in tried if each.agreement), key=lambda each: -each.agreement)[:2]:
            if (found := _fit(first, second, rough, _REFINING)).agreement >= _LEAST_AGREEMENT:
                return found
    return None


@remembered
def _lines(retina: Retina) -> _Lines:
    stride = max(round(_SPACING * retina.frame.diameter), 1)
    lines = [vessel.points[::stride] for vessel in retina.vessels() if len(vessel.points) > 2 * stride]
    steps = np.concatenate([np.empty(0, complex), *map(np.gradient, lines)]) + 1e-9
    return _Lines(np.concatenate([np.empty(0, complex), *lines]), steps / np.abs(steps))


def _similarity(first: Retina, place: complex, image: complex, factor: complex) -> Alignment:
    origin, unit = complex(*first.field_of_view.outline.mean(axis=0)), first.field_of_view.diameter / 2
    return Alignment(np.array([image + factor * (origin - place), factor * unit, 0, 0, 0, 0]), origin, unit)


def _starts_at_discs(first: Retina, second: Retina) -> Iterator[Alignment]:
    """With the discs on one another, at the turns that best match the vessels around them."""
    if not (first.landmarks.disc and second.landmarks.disc):
        return
    one, other = (np.fft.rfft(_around_disc(each)) for each in (first, second))
    smoothing = np.exp(-0.5 * (np.arange(one.shape[1]) / 25) ** 2)
    fits = np.fft.irfft((one.conj() * other).sum(axis=0) * smoothing)
    peaks = np.flatnonzero((fits >= np.roll(fits, 1)) & (fits > np.roll(fits, -1)))
    for peak in [*peaks[np.argsort(-fits[peaks])[: _TURNS_TRIED - 1]], 0]:
        factor = second.disc.diameter / first.disc.diameter * np.exp(2j * np.pi * peak / _BEARINGS)
        yield _similarity(first, first.centre, second.centre, factor)


def _around_disc(retina: Retina) -> Floats:
    points = _lines(retina).points
    bins = np.linspace(1.2, 5.2, 9), np.linspace(-np.pi, np.pi, _BEARINGS + 1)
    return np.histogram2d(retina.disc_radii(points), np.angle(points - retina.centre), bins)[0]


def _starts_by_shifts(first: Retina, second: Retina) -> Iterator[Alignment]:
    """For a photo with no disc, or a wrong one: at the fields' own scale, with the best shift for each small turn."""
    zoom, cell = (
        second.field_of_view.diameter / first.field_of_view.diameter,
        second.field_of_view.diameter / _COARSE_SIDE,
    )
    middle, place = (complex(*each.field_of_view.outline.mean(axis=0)) for each in (second, first))
    target = _coarse((_lines(second).points - middle) / cell)
    for factor in zoom * np.exp(1j * np.radians([0, -7, 7])):
        source = _coarse((_lines(first).points - place) * factor / cell)
        fits = np.fft.fftshift(np.fft.irfft2(source.conj() * target))
        row, column = np.subtract(np.unravel_index(fits.argmax(), fits.shape), _COARSE_SIDE)
        yield _similarity(first, place, middle + cell * complex(column, row), factor)


def _coarse(points: Points) -> Points:
    """The spectrum of a picture of the points, less what all eyes share."""
    limits = [(-_COARSE_SIDE, _COARSE_SIDE)] * 2
    picture = np.histogram2d(points.imag, points.real, 2 * _COARSE_SIDE, limits)[0]
    return np.fft.rfft2(cv2.GaussianBlur(picture, (0, 0), 0.8) - cv2.GaussianBlur(picture, (0, 0), 3))


def _fit(first: Retina, second: Retina, alignment: Alignment, stages: tuple[tuple[float, int], ...]) -> Alignment:
    """Iterated closest points, with distances taken across the vessels."""
    source, target, size = _lines(first), _lines(second), second.field_of_view.diameter
    points, tangents = source.points[::_MOVED_EVERY], source.tangents[::_MOVED_EVERY]
    terms, first_zoom = alignment.terms(points), abs(alignment.coefficients[1])

    def match(reach: float) -> tuple[Points, Points, Mask]:
        """Each point's nearest vessel's normal, the miss, and whether that vessel is near and parallel."""
        moved, ways = terms @ alignment.coefficients, alignment.turned(points, tangents)
        distances, nearest = target.tree.query(moved[:, None].view(float), distance_upper_bound=reach * size)
        along, misses = (each.take(nearest, mode="clip") for each in (target.tangents, target.points))
        is_parallel = np.abs((ways * along.conj()).real) > _PARALLEL * np.abs(ways)
        return 1j * along, misses - moved, np.isfinite(distances) & is_parallel

    for reach, count in stages:
        normals, misses, is_matched = match(reach)
        across = (misses * normals.conj()).real[is_matched]
        slopes = (terms[:, :count].conj() * normals[:, None])[is_matched].view(float)
        weighted = slopes.T / (1 + (across / (reach * size / 3)) ** 2)
        stiffness = np.diag(np.repeat(_STIFFNESS[:count], 2) + 1e-3)
        change = np.linalg.solve(weighted @ slopes + stiffness, weighted @ across).view(complex)
        alignment = replace(alignment, coefficients=alignment.coefficients + np.pad(change, (0, 6 - count)))

    # Every point finds a vessel under a map that shrinks or folds the photo onto one.
    zoom, distortion = abs(alignment.coefficients[1]), np.abs(alignment.coefficients[2:]).max()
    if abs(zoom / first_zoom - 1) > _MOST_DISTORTION or distortion > _MOST_DISTORTION * zoom:
        return replace(alignment, agreement=0.0)
    # The photo that shows fewer vessels in the common part sets the measure.
    moved = alignment.to_second(source.points)
    hull = cv2.convexHull(moved[:, None].view(float).astype(np.float32))
    in_first = sum(cv2.pointPolygonTest(hull, (z.real, z.imag), False) > 0 for z in target.points[::40].tolist()) * 40
    common = min(second.in_picture(moved).sum(), in_first * _points_per_point(first, second, alignment)) / _MOVED_EVERY
    matched = match(max(_NEAR, stages[-1][0] / 2))[2].sum()
    return replace(alignment, agreement=min(float(matched / max(common, 2 * _FEWEST_POINTS)), 1))


def _points_per_point(first: Retina, second: Retina, alignment: Alignment) -> float:
    """How many of the first photo's points stand for one of the second's."""
    one, other = (
        max(round(_SPACING * each.frame.diameter), 1) * each.field_of_view.diameter / each.frame.diameter
        for each in (first, second)
    )
    return other / (one * alignment.magnification + 1e-9)
