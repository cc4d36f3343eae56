"""The change of width between two aligned photos: the stretch that turns one's profiles into the other's.

So neither the masks nor a model of the vessel's shape has a say. A difference in blur is fitted along with it, and may
vary over the field.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from retivas.arrays import Floats, Integers, Points
from retivas.measure.profiles import SIDE
from retivas.measure.retina import ARTERY, VEIN, VESSEL, Retina
from retivas.measure.vasculature import Stations
from retivas.statistics import Estimate
from retivas.study.alignment import Alignment

_ALONG, _ACROSS, _NARROWEST, _NEIGHBOURHOOD = 1 / 160, 1 / 350, 1 / 300, 1 / 30  # of the field's diameter
_SAMPLES = np.linspace(-1, 1, 33)
_EXTRA_BLUR = 0.6  # pixels, so that the two pixel grids do not show
_LEAST_WIDENING = 1.15  # of the greater blur, which calms the grain of the more blurred photo
_LEAST_MISFIT = 0.003  # of a profile's variance
_FEWEST_VESSELS, _FEWEST_PLACES = 3, 15
_OF_ANY_PAIR, _PER_BLUR = 0.021, 0.8  # parts of the standard error that no scatter shows, fitted on RIDB
_KINDS = [ARTERY, VEIN, VESSEL]


@dataclass(frozen=True, eq=False)
class _Matches:
    first: Stations
    second: Stations
    zooms: Floats  # across the vessel
    kinds: Integers
    vessels: Integers
    reaches: Floats  # of the compared profile on either side, in the first photo's pixels


@dataclass(frozen=True, eq=False)
class _Fit:
    stretches: Floats  # by kind
    pulls: Floats  # each place's own stretch, less its kind's, times its weight
    weights: Floats


def width_changes(first: Retina, second: Retina, alignment: Alignment) -> tuple[dict[str, Estimate], Points, Floats]:
    """The change by kind, the places that were compared, and the change about each."""
    blurs = first.optics.sigma, second.optics.sigma / alignment.magnification
    sigma = max(math.hypot(max(blurs), _EXTRA_BLUR), _LEAST_WIDENING * max(blurs))
    matches = _match(first, second, alignment, sigma)
    if len(matches.kinds) < _FEWEST_PLACES:
        return {}, np.empty(0, complex), np.empty(0)
    added = [math.sqrt(sigma**2 - blur**2) for blur in blurs]
    one, other = _blurred(matches.first, added[0]), _blurred(matches.second, alignment.magnification * added[1])
    fit = _fit(matches, one, other, sigma, added[0] / sum(added))

    estimates = {}
    for index, kind in enumerate(_KINDS):
        is_kind = (matches.kinds == index) | (kind == VESSEL)
        if is_kind.sum() >= _FEWEST_PLACES and len(set(matches.vessels[is_kind].tolist())) >= _FEWEST_VESSELS:
            weights = fit.weights * is_kind
            stretch = float(fit.stretches[matches.kinds] @ weights / weights.sum())
            by_vessel = np.bincount(matches.vessels, fit.pulls * is_kind) / weights.sum()
            of_blur = (
                _PER_BLUR * abs(blurs[0] ** 2 - blurs[1] ** 2) / np.average(matches.first.widths, weights=weights) ** 2
            )
            margin = 1.96 * math.hypot(float(np.linalg.norm(by_vessel)), _OF_ANY_PAIR, of_blur)
            estimates[kind] = Estimate(*(math.expm1(stretch + side * margin) for side in (0, -1, 1)))
    return estimates, matches.first.places, _local_changes(matches, fit, first.field_of_view.diameter)


def _match(first: Retina, second: Retina, alignment: Alignment, sigma: float) -> _Matches:
    """Pairs of stations at one place on one vessel, which is wide enough, clear of others and has one class in both."""
    (one, kinds, vessels), (other, other_kinds, _) = _stations(first), _stations(second)
    size = second.field_of_view.diameter
    moved, tangents = alignment.to_second(one.places), alignment.turned(one.places, 1j * one.normals)
    distances, nearest = cKDTree(other.places[:, None].view(float)).query(moved[:, None].view(float))
    other, other_kinds = other[nearest], other_kinds[nearest]
    zooms = np.abs((alignment.turned(one.places, one.normals) * tangents.conj()).imag) / np.abs(tangents)
    widths = (one.widths + other.widths / zooms) / 2
    reaches = 0.7 * widths + 2.2 * sigma + 1

    is_there = (distances < _ALONG * size) & (
        np.abs(((moved - other.places) * other.normals.conj()).real) < _ACROSS * size
    )
    is_parallel = np.abs((tangents * other.normals.conj()).imag) > 0.9 * np.abs(tangents)
    is_clear = np.minimum(one.clearances, other.clearances / zooms) > reaches
    kept = is_there & is_parallel & is_clear & (widths > _NARROWEST * first.field_of_view.diameter)
    # A place whose class the photos disagree on still counts among all vessels.
    kinds = np.where(kinds == other_kinds, kinds, _KINDS.index(VESSEL))
    ways = np.sign((alignment.turned(one.places, one.normals) * other.normals.conj()).real)
    return _Matches(one[kept], other[kept], (ways * zooms)[kept], kinds[kept], vessels[kept], reaches[kept])


def _stations(retina: Retina) -> tuple[Stations, Integers, Integers]:
    """With each one's kind and vessel."""
    segments = [(segment, number) for number, vessel in enumerate(retina.vessels()) for segment in vessel.segments]
    counts = [len(segment.stations.widths) for segment, _ in segments]
    labels = np.repeat([(_KINDS.index(segment.kind), number) for segment, number in segments], counts, axis=0)
    return Stations.joined([segment.stations for segment, _ in segments]), labels[:, 0], labels[:, 1]


def _blurred(stations: Stations, sigma: float) -> Floats:
    mirrored = np.hstack([stations.profiles, stations.profiles[:, ::-1]])
    frequencies = 2 * np.pi * np.fft.rfftfreq(mirrored.shape[1]) / stations.steps[:, None]
    return np.fft.irfft(np.fft.rfft(mirrored) * np.exp(-0.5 * (sigma * frequencies) ** 2))[:, : 2 * SIDE + 1]


def _sampled(stations: Stations, profiles: Floats, offsets: Floats) -> Floats:
    """At offsets from the vessel's middle, with a mean of 0 and a spread of 1."""
    middles = ((stations.edges.mean(axis=1) - stations.places) * stations.normals.conj()).real
    at = ((offsets + middles[:, None]) / stations.steps[:, None] + SIDE).clip(0, 2 * SIDE - 1e-6)
    before, after = (np.take_along_axis(profiles, at.astype(int) + step, axis=1) for step in (0, 1))
    levels = before + (after - before) * (at % 1)
    return (levels - levels.mean(axis=1, keepdims=True)) / (levels.std(axis=1, keepdims=True) + 1e-3)


def _fit(matches: _Matches, one: Floats, other: Floats, sigma: float, share_of_first: float) -> _Fit:
    """Weighted least squares on the difference of the profiles, linearised again at each turn.

    The profile that was blurred more here has less noise left. Their mean leans to it, or the noise would bias the fit.
    """
    offsets, reaches = matches.reaches[:, None] * _SAMPLES, matches.reaches[:, None]
    where = matches.first.places - matches.first.places.mean()
    where /= np.abs(where).max() + 1e-9
    of_blur = np.column_stack([np.ones(len(where)), where.real, where.imag, np.abs(where) ** 2])
    of_kind = np.eye(len(_KINDS))[matches.kinds]
    stretches, blurs = np.zeros(len(_KINDS)), np.zeros(of_blur.shape[1])
    for _ in range(4):
        half = np.exp(stretches[matches.kinds] / 2)[:, None]
        before = _sampled(matches.first, one, offsets / half)
        after = _sampled(matches.second, other, offsets * half * matches.zooms[:, None])
        mean = share_of_first * before + (1 - share_of_first) * after
        slope = np.gradient(mean, _SAMPLES, axis=1)
        bend = np.gradient(slope, _SAMPLES, axis=1) * (sigma / reaches) ** 2
        # Brightness, contrast, a sloping background and a shift may differ freely at each place.
        free = np.linalg.qr(np.stack(np.broadcast_arrays(1.0, mean, _SAMPLES, slope), axis=-1))[0]
        # A vessel that widens does not widen its blur, as stretching the whole profile does.
        of_stretched_blur = stretches[matches.kinds, None] * bend
        parts = np.stack([after - before + of_stretched_blur, -_SAMPLES * slope - bend, bend], axis=-1)
        difference, by_stretch, by_blur = np.moveaxis(parts - free @ (free.swapaxes(1, 2) @ parts), -1, 0)

        misses = difference - by_blur * (of_blur @ blurs)[:, None]
        trust = 1 / ((misses**2).mean(axis=1) + _LEAST_MISFIT)
        design = np.concatenate([by_stretch[..., None] * of_kind[:, None], by_blur[..., None] * of_blur[:, None]], -1)
        rooted = np.sqrt(trust)[:, None]
        flat = (design * rooted[..., None]).reshape(-1, design.shape[-1])
        solution = np.linalg.solve(flat.T @ flat + np.eye(flat.shape[1]), flat.T @ (difference * rooted).ravel())
        stretches, blurs = stretches + solution[: len(_KINDS)], solution[len(_KINDS) :]
    pulls = trust * ((difference - design @ solution) * by_stretch).sum(axis=1)
    return _Fit(stretches, pulls, trust * (by_stretch**2).sum(axis=1))


def _local_changes(matches: _Matches, fit: _Fit, field_diameter: float) -> Floats:
    """Averaged along each vessel."""
    places, changes = matches.first.places, fit.stretches[matches.kinds]
    for vessel in set(matches.vessels.tolist()):
        own = np.flatnonzero(matches.vessels == vessel)
        nearness = np.exp(-0.5 * (np.abs(places[own, None] - places[own]) / (_NEIGHBOURHOOD * field_diameter)) ** 2)
        changes[own] += nearness @ fit.pulls[own] / (nearness @ fit.weights[own] + np.median(fit.weights))
    return np.expm1(changes)
