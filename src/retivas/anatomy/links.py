"""Choose each piece's neighbours: those that may continue it, and those that run beside it."""

from dataclasses import dataclass

import numpy as np

from retivas.anatomy.pieces import Pieces
from retivas.arrays import Floats, Integers, Mask, Points

_AT_EACH_END = 5
NEIGHBOURS = 2 * _AT_EACH_END + 2
_OWN_ENDS = np.repeat([0, 1, 0], [_AT_EACH_END, _AT_EACH_END, 2])
_AHEAD = 5  # pixels beyond an end, from where its neighbours are looked for
_MUCH_THINNER = 0.45  # in the logarithm of the width
_ROWS_AT_ONCE = 256  # of a table of distances, which then stays small
_FAR = np.float32(1e5)


@dataclass(frozen=True, eq=False)
class Links:
    """Each array is (pieces, `NEIGHBOURS`). A link leads from an end of a piece across a gap to an end of another."""

    others: Integers
    starts: Points
    gaps: Points
    own_headings: Points
    other_headings: Points
    is_beside: Mask


def find_links(pieces: Pieces, log_widths: Floats) -> Links:
    """The nearest pieces ahead of each end; then a like vessel on each side, as arteries and veins alternate."""
    batches = np.array_split(np.arange(len(pieces)), len(pieces) // _ROWS_AT_ONCE + 1)
    ahead = np.concatenate([_ends_ahead(pieces, some) for some in batches])
    beside = np.concatenate([_pieces_beside(pieces, some, log_widths) for some in batches])
    is_reversed = (pieces.axes[beside] * pieces.axes.conj()[:, None]).real < 0
    others, other_ends = np.hstack([ahead // 2, beside]), np.hstack([ahead % 2, is_reversed])

    starts = pieces.ends[:, _OWN_ENDS]
    is_beside = np.broadcast_to(np.arange(NEIGHBOURS) >= 2 * _AT_EACH_END, others.shape)
    sideways = pieces.middles[others] - pieces.middles[:, None]
    gaps = np.where(is_beside, sideways, pieces.ends[others, other_ends] - starts)
    return Links(others, starts, gaps, pieces.headings[:, _OWN_ENDS], pieces.headings[others, other_ends], is_beside)


def _ends_ahead(pieces: Pieces, some: Integers) -> Integers:
    """Ends are numbered 2 * piece + end. Each piece is taken once, by its nearer end."""
    probes = (pieces.ends + _AHEAD * pieces.headings).astype(np.complex64)
    distances = np.abs(probes[some].reshape(-1, 1) - probes.ravel())
    rows, taken = np.arange(len(distances)), [2 * np.repeat(some, 2)]
    for _ in range(_AT_EACH_END):
        distances[rows, taken[-1]] += _FAR
        distances[rows, taken[-1] ^ 1] += _FAR
        taken.append(distances.argmin(axis=1))
    return np.column_stack(taken[1:]).reshape(len(some), -1)


def _pieces_beside(pieces: Pieces, some: Integers, log_widths: Floats) -> Integers:
    middles = pieces.middles.astype(np.complex64)
    offsets = (middles - middles[some, None]) * pieces.axes[some, None].conj().astype(np.complex64)
    along, across = np.abs(offsets.real), np.abs(offsets.imag)
    is_unfit = (log_widths < log_widths[some, None] - _MUCH_THINNER) | (across < 0.7 * along + 4)
    cost = across + 2 * along + _FAR * is_unfit
    return np.column_stack([(cost + _FAR * (side * offsets.imag < 0)).argmin(axis=1) for side in (1, -1)])
