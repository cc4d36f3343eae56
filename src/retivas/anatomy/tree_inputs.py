"""What the tree network sees, in training and in use: each piece of vessel, and how it lies to its neighbours.

Nothing here changes when the photo is turned or mirrored.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.anatomy.pieces import Pieces
from retivas.arrays import Bytes, Floats, Integers, Mask, Points
from retivas.imaging.outlines import Outline

PIECE_FEATURES, LINK_FEATURES = 18, 19
_AT_EACH_END, _ON_EACH_SIDE = 5, 1
NEIGHBOURS = 2 * (_AT_EACH_END + _ON_EACH_SIDE)
_ROWS_AT_ONCE = 512  # of the table of distances, so that a mask full of specks needs little memory
_LOGIT_LIMIT = 7.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """A photo on a working frame, with the vessel network's logits at the frame's size."""

    pixels: Bytes
    vessels: Mask
    artery: Floats
    crossing: Floats
    disc: Outline | None
    diameter: float  # of the field

    @classmethod
    def of(cls, pixels: Bytes, vessels: Mask, class_logits: Floats, disc: Outline | None, diameter: float) -> "Evidence":
        limited = class_logits.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)
        artery, crossing = (cv2.resize(plane, vessels.shape[::-1]) for plane in limited)
        return cls(pixels, vessels, artery, crossing, disc, diameter)


def describe(pieces: Pieces, evidence: Evidence) -> tuple[Floats, Integers, Floats]:
    """The pieces' features (pieces, n), their neighbours (pieces, k), and the features of those links (pieces, k, m)."""
    middles = pieces.mean(pieces.points.real) + 1j * pieces.mean(pieces.points.imag)
    axes = _unit(pieces.ends[:, 1] - pieces.ends[:, 0])
    widths = np.log(pieces.mean(pieces.radii) * 1024 / evidence.diameter)
    colours = _colours(pieces, evidence.pixels, axes)
    distance, outward = _from_disc(middles, evidence.disc)

    artery = _at(evidence.artery, pieces.points)
    across = 0.7j * axes[pieces.owners] * pieces.radii
    left, right = (np.tanh(_at(evidence.artery, pieces.points + side) / 3) for side in (across, -across))
    lengths = np.bincount(pieces.owners)
    features = [
        pieces.mean(artery) / 3,
        pieces.mean(np.tanh(artery / 2)),
        pieces.mean(np.abs(artery)) / 3,
        2 * np.abs(pieces.mean(left - right)),  # large where an artery and a vein share one centreline
        3 * pieces.mean(_chance(_at(evidence.crossing, pieces.points))),
        2 * widths - 1.5,
        2 * (widths - np.quantile(widths, 0.9)) + 1,
        np.log(lengths / 20),
        3 * (1 - np.abs(pieces.ends[:, 1] - pieces.ends[:, 0]) / lengths),
        *colours.T,
        np.log(distance + 0.5) - 1.5 * (distance > 0),
        (distance > 0) & (distance < 1.1),
        np.abs((axes * outward.conj()).real),
    ]

    neighbours, gaps, own_ends, other_ends = _neighbours(pieces, middles, axes, widths)
    own_heading = np.take_along_axis(pieces.headings, own_ends, axis=1)
    other_heading = pieces.headings[neighbours, other_ends]
    start = np.take_along_axis(pieces.ends, own_ends, axis=1)
    bridge = _unit(gaps + 4 * (own_heading - other_heading))
    apart = (middles[neighbours] - middles[:, None]) * axes.conj()[:, None]
    is_beside = np.broadcast_to(np.arange(NEIGHBOURS) >= 2 * _AT_EACH_END, neighbours.shape)
    links = [
        np.log(np.abs(gaps) / 12 + 0.3),
        2 * np.exp(-np.abs(gaps) / 8),
        np.mean([_at(evidence.vessels, start + share * gaps) for share in (0.2, 0.4, 0.6, 0.8)], axis=0),
        2 * _chance(_at(evidence.crossing, start + gaps / 2)),
        pieces.branches[neighbours] == pieces.branches[:, None],
        -(own_heading * other_heading.conj()).real,
        (own_heading * bridge.conj()).real,
        -(other_heading * bridge.conj()).real,
        np.log(np.abs((gaps * own_heading.conj()).imag) / 5 + 0.5),
        np.log(np.abs((gaps * other_heading.conj()).imag) / 5 + 0.5),
        np.log(np.abs(apart.imag) / 30 + 0.3),
        np.abs((axes[neighbours] * axes.conj()[:, None]).real),
        2 * (widths[neighbours] - widths[:, None]),
        2 * np.abs(widths[neighbours] - widths[:, None]),
        np.abs(colours[neighbours, :3] - colours[:, None, :3]).mean(axis=2),
        (own_heading * outward.conj()[:, None]).real,
        (other_heading * outward[neighbours].conj()).real,
        is_beside,
        neighbours == np.arange(len(pieces))[:, None],
    ]
    return np.stack(features, -1).astype(np.float32), neighbours, np.stack(links, -1).astype(np.float32)


def _neighbours(pieces: Pieces, middles: Points, axes: Points, widths: Floats) -> tuple[Integers, Points, Integers, Integers]:
    """The pieces that are nearest ahead of each end, then a like vessel on each side, as arteries and veins alternate.

    With them come the gaps that lead to them, and which ends those gaps join.
    """
    ends, probes = pieces.ends.ravel(), (pieces.ends + 5 * pieces.headings).ravel()
    ahead = np.concatenate(
        [_nearest_ends(probes[first : first + _ROWS_AT_ONCE], probes, first) for first in range(0, len(ends), _ROWS_AT_ONCE)]
    ).reshape(len(pieces), -1)
    beside = np.concatenate(
        [_beside(np.s_[first : first + _ROWS_AT_ONCE], middles, axes, widths) for first in range(0, len(pieces), _ROWS_AT_ONCE)]
    )
    others = np.hstack([ahead, 2 * beside])
    own_ends = np.broadcast_to(np.repeat([0, 1, 0], [_AT_EACH_END, _AT_EACH_END, 2]), others.shape).copy()
    gaps = ends[others] - np.take_along_axis(pieces.ends, own_ends, axis=1)
    # Ends mean nothing for a vessel alongside, so those that face the same way stand in.
    gaps[:, -2:] = middles[beside] - middles[:, None]
    other_ends = others % 2
    other_ends[:, -2:] = (axes[beside] * axes.conj()[:, None]).real < 0
    return others // 2, gaps, own_ends, other_ends


def _nearest_ends(some: Points, probes: Points, first: int) -> Integers:
    distances = np.abs(some.astype(np.complex64)[:, None] - probes.astype(np.complex64))
    rows = np.arange(len(some))
    distances[rows, first + rows] = distances[rows, (first + rows) ^ 1] = 1e6
    nearest = []
    for _ in range(_AT_EACH_END):
        nearest.append(distances.argmin(axis=1))
        distances[rows, nearest[-1]] = distances[rows, nearest[-1] ^ 1] = 1e7
    return np.column_stack(nearest)


def _beside(some: slice, middles: Points, axes: Points, widths: Floats) -> Integers:
    offsets = (middles.astype(np.complex64) - middles[some, None].astype(np.complex64)) * axes[some, None].conj().astype(np.complex64)
    cost = np.abs(offsets.imag) + 2 * np.abs(offsets.real) + 1e4 * (widths < widths[some, None] - 0.45)
    cost += 1e4 * (np.abs(offsets.imag) < 0.7 * np.abs(offsets.real) + 4)
    return np.column_stack([(cost + 1e5 * (side * offsets.imag < 0)).argmin(axis=1) for side in (1, -1)])


def _colours(pieces: Pieces, pixels: Bytes, axes: Points) -> Floats:
    """Each channel's darkness against the retina, the light reflex and the retina's brightness, among this eye's."""
    normals = 1j * axes[pieces.owners]

    def light(offsets: Points) -> Floats:
        both = _at(pixels, pieces.points + offsets).astype(np.float32) + _at(pixels, pieces.points - offsets)
        return np.log(np.column_stack([pieces.mean(channel) for channel in both.T]) + 8)

    middle, flank, retina = light(0 * normals), light(0.5 * pieces.radii * normals), light((1.5 * pieces.radii + 3) * normals)
    darkness = retina - (middle + flank) / 2
    redness = darkness[:, 0] / (np.abs(darkness[:, 1]) + 0.03)
    values = np.column_stack([darkness, redness, (middle - flank)[:, 1], retina[:, 1]])
    weights = np.bincount(pieces.owners, pieces.radii)
    values -= np.average(values, 0, weights)
    return (values / (np.sqrt(np.average(values**2, 0, weights)) + 1e-3)).clip(-4, 4)


def _from_disc(middles: Points, disc: Outline | None) -> tuple[Floats, Points]:
    """The distance in disc radii, and the direction; 0 with no disc."""
    if disc is None:
        return np.zeros(len(middles)), 0 * middles
    offsets = middles - complex(*disc.centre)
    return np.abs(offsets) / (disc.diameter / 2), _unit(offsets)


def _at(picture: NDArray, places: Points) -> NDArray:
    rows, columns = np.rint(places.imag).astype(int), np.rint(places.real).astype(int)
    flat = picture.reshape(-1, *picture.shape[2:])
    return flat.take(np.ravel_multi_index((rows, columns), picture.shape[:2], "clip"), axis=0)


def _unit(directions: Points) -> Points:
    return directions / (np.abs(directions) + 1e-9)


def _chance(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
