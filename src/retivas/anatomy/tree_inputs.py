"""What the tree network sees, in training and in use: each piece of vessel, and how it lies to its neighbours.

Nothing here changes when the photo is turned or mirrored. Colours are left to the vessel network: given them, this one
learnt its cameras, and did worse on others.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.anatomy.links import Links, find_links
from retivas.anatomy.pieces import Pieces, unit
from retivas.arrays import Floats, Integers, Mask, Points
from retivas.imaging.logistic import to_chance
from retivas.imaging.outlines import Outline
from retivas.imaging.sampling import values_at

PIECE_FEATURES, LINK_FEATURES = 12, 18
_LOGIT_LIMIT = 7.0
_USUAL_DIAMETER = 1024


@dataclass(frozen=True, eq=False)
class Evidence:
    """A vessel mask on a working frame, with the vessel network's logits at the same size."""

    vessels: Mask
    artery: Floats
    crossing: Floats
    disc: Outline | None
    diameter: float  # of the field

    @classmethod
    def of(cls, vessels: Mask, class_logits: Floats, disc: Outline | None, diameter: float) -> Evidence:
        limited = np.rint(64 * class_logits.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)) / 64  # so that they enlarge exactly
        artery, crossing = (cv2.resize(plane, vessels.shape[::-1]) for plane in limited)
        return cls(vessels, artery, crossing, disc, diameter)


def describe(pieces: Pieces, evidence: Evidence) -> tuple[Floats, Integers, Floats]:
    """The pieces' features (pieces, n), their neighbours (pieces, k), and the links' features (pieces, k, m).

    Each feature is scaled to about 1.
    """
    widths = np.log(pieces.mean(pieces.radii) * _USUAL_DIAMETER / evidence.diameter)
    distances, outward = _from_disc(pieces.middles, evidence.disc)
    links = find_links(pieces, widths)
    features = _piece_features(pieces, evidence, widths, distances, outward)
    link_features = _link_features(pieces, links, evidence, widths, outward)
    return np.stack(features, -1, dtype=np.float32), links.others, np.stack(link_features, -1, dtype=np.float32)


def _piece_features(
    pieces: Pieces, evidence: Evidence, widths: Floats, distances: Floats, outward: Points
) -> list[NDArray]:
    artery, lengths = values_at(evidence.artery, pieces.points), np.bincount(pieces.owners)
    across = 0.7j * pieces.axes[pieces.owners] * pieces.radii
    left, right = (np.tanh(values_at(evidence.artery, pieces.points + side) / 3) for side in (across, -across))
    crookedness = 1 - np.abs(pieces.ends[:, 1] - pieces.ends[:, 0]) / lengths
    return [
        pieces.mean(artery) / 3,  # the network counts on this being the first
        pieces.mean(np.tanh(artery / 2)),
        pieces.mean(np.abs(artery)) / 3,
        2 * np.abs(pieces.mean(left - right)),  # large where an artery and a vein share one centreline
        3 * pieces.mean(to_chance(values_at(evidence.crossing, pieces.points))),
        2 * widths - 1.5,
        2 * (widths - np.quantile(widths, 0.9)) + 1,
        np.log(lengths / 20),
        3 * crookedness,
        np.log(distances + 0.5) - 1.5 * (distances > 0),
        (distances > 0) & (distances < 1.1),  # on the disc, where all vessels touch
        np.abs(_cosine(pieces.axes, outward)),
    ]


def _link_features(pieces: Pieces, links: Links, evidence: Evidence, widths: Floats, outward: Points) -> list[NDArray]:
    others, gaps, own_heading, other_heading = links.others, links.gaps, links.own_headings, links.other_headings
    bridge = unit(gaps + 4 * (own_heading - other_heading))
    apart = (pieces.middles[others] - pieces.middles[:, None]) * pieces.axes.conj()[:, None]
    along_gap = [values_at(evidence.vessels, links.starts + share * gaps) for share in (0.2, 0.4, 0.6, 0.8)]
    own_miss, other_miss = (np.abs((gaps * heading.conj()).imag) for heading in (own_heading, other_heading))
    widening = widths[others] - widths[:, None]
    return [
        np.log(np.abs(gaps) / 12 + 0.3),
        2 * np.exp(-np.abs(gaps) / 8),
        np.mean(along_gap, axis=0),
        2 * to_chance(values_at(evidence.crossing, links.starts + gaps / 2)),
        pieces.branches[others] == pieces.branches[:, None],
        -_cosine(own_heading, other_heading),
        _cosine(own_heading, bridge),
        -_cosine(other_heading, bridge),
        np.log(own_miss / 5 + 0.5),
        np.log(other_miss / 5 + 0.5),
        np.log(np.abs(apart.imag) / 30 + 0.3),
        np.abs(_cosine(pieces.axes[others], pieces.axes[:, None])),
        2 * widening,
        2 * np.abs(widening),
        _cosine(own_heading, outward[:, None]),
        _cosine(other_heading, outward[others]),
        links.is_beside,
        others == np.arange(len(pieces))[:, None],  # there were too few pieces to fill the list
    ]


def _from_disc(middles: Points, disc: Outline | None) -> tuple[Floats, Points]:
    """The distance in disc radii, and the direction; 0 with no disc."""
    if disc is None:
        return np.zeros(len(middles)), 0 * middles
    offsets = middles - complex(*disc.centre)
    return np.abs(offsets) / (disc.diameter / 2), unit(offsets)


def _cosine(one: Points, other: Points) -> Floats:
    return (one * other.conj()).real
