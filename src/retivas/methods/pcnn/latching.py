"""The network whose neurons stay on once fired, and link along the crests of the vessels.

A neuron is on from the first step n at which A + F gamma L > V_E exp(-alpha n), with A = F (1 + G) and L from the
step before. Only neurons on a crest are linked, so a wave runs along a vessel and does not widen it. Every other
neuron needs only the last threshold.
"""

import numpy as np

from retivas.arrays import Bytes, Floats, Integers, Mask
from retivas.imaging.jit import kernel
from retivas.methods.pcnn.neurons import Network, feeding, modulation

_MARGIN = 1 + 1e-5  # for float32 rounding
# A neighbourhood's state is coded as (edge neighbours on) + 5 x (corner neighbours on).
_EDGES, _CORNERS = np.arange(25) % 5, np.arange(25) // 5


class _Ranked:
    """Some neurons in the order of falling drive A, so that those above any threshold come first."""

    def __init__(self, chosen: Mask, inside: Mask, drive: Floats, terms: Integers) -> None:
        rows = np.flatnonzero(chosen[inside])
        pixels = np.flatnonzero(chosen)
        order = np.argsort(-drive.ravel()[pixels])
        self.pixels, self.terms = pixels[order], terms[rows[order]]
        self.drive = drive.ravel()[self.pixels]
        self._rising_drive = -self.drive
        self.running_sums = np.vstack([np.zeros(4, np.int64), np.cumsum(self.terms, axis=0, dtype=np.int64)])

    def count_above(self, thresholds: Floats) -> Integers:
        return np.searchsorted(self._rising_drive, -thresholds)


class LatchingNetwork:
    """Runs the network for positions (alpha, gamma, V_E) between ``low`` and ``high``.

    Parameters
    ----------
    stimulus : (H, W) float32
        From 1 to 255 in the field, and 0 outside it.
    crest : (H, W) bool
        The neurons that link.
    terms : (pixels of the field, 4) int
        What the fitness sums over the fired neurons.
    """

    def __init__(
        self, stimulus: Floats, crest: Mask, terms: Integers, network: Network, low: Floats, high: Floats
    ) -> None:
        self._steps = network.steps
        edge, corner = network.linking_weights()
        self._links = (edge * _EDGES + corner * _CORNERS).astype(np.float32)
        feed, inside = feeding(stimulus, network), stimulus > 0
        drive = self._drive = feed * modulation(stimulus, network)

        lowest = low[2] * np.exp(-high[0] * (network.steps - 1)) / _MARGIN  # of all thresholds in the box
        self._unlinked = _Ranked(inside & ~crest & (drive > lowest), inside, drive, terms)
        self._linked = _Ranked(inside & crest, inside, drive, terms)
        self._feed = feed.ravel()[self._linked.pixels]
        self._neighbours = _neighbour_ranks(self._linked.pixels, *stimulus.shape)

    def measure(self, positions: Floats) -> tuple[Integers, Floats]:
        """For each position, the sums of the fitness terms over the fired neurons, and the loose ends.

        Those are the quiet crest neurons that touch a fired one, for each fired crest neuron.
        """
        thresholds, gains = self._schedule(positions)
        sure = self._linked.count_above(thresholds)
        sums = self._unlinked.running_sums[self._unlinked.count_above(thresholds[:, -1])]
        sums += self._linked.running_sums[sure[:, -1]]
        loose_ends = np.empty(len(positions))
        for wolf in range(len(positions)):
            counts, _, touched = self._run(thresholds[wolf], gains[wolf], sure[wolf])
            captured = _add_captured(sums[wolf], self._linked.terms, counts, sure[wolf, -1])
            loose_ends[wolf] = touched / max(sure[wolf, -1] + captured, 1)
        return sums, loose_ends

    def fire(self, position: Floats) -> tuple[Bytes, Floats]:
        """The firing map, which counts each neuron's steps on, and its margin over the last threshold."""
        (thresholds,), (gains,) = self._schedule(position[None])
        firing = np.zeros(self._drive.shape, np.uint8)
        for count in self._unlinked.count_above(thresholds):
            firing.ravel()[self._unlinked.pixels[:count]] += 1
        counts, codes, _ = self._run(thresholds, gains, self._linked.count_above(thresholds))
        firing.ravel()[self._linked.pixels] = counts
        activity = self._drive.copy()
        activity.ravel()[self._linked.pixels] += self._feed * gains[codes] * (counts > 0)
        return firing, activity / thresholds[-1] - 1

    def _run(self, thresholds: Floats, gains: Floats, sure: Integers) -> tuple[Bytes, Bytes, int]:
        return _spread(self._linked.drive, self._feed, self._neighbours, thresholds, gains, sure)

    def _schedule(self, positions: Floats) -> tuple[Floats, Floats]:
        decay, strength, amplitude = positions.T[..., None]
        thresholds = np.maximum(amplitude * np.exp(-decay * np.arange(self._steps)), 1e-3)  # far below any drive
        return thresholds.astype(np.float32), strength.astype(np.float32) * self._links


def _neighbour_ranks(pixels: Integers, height: int, width: int) -> Integers:
    """Each neuron's four edge neighbours, then its four corner neighbours. One that is not linked is ranked last."""
    ranks = np.full((height + 2) * (width + 2), len(pixels), np.uint32)
    places = pixels + 2 * (pixels // width) + width + 3
    ranks[places] = np.arange(len(pixels))
    row = width + 2
    return ranks[places[:, None] + [-1, 1, -row, row, -row - 1, -row + 1, row - 1, row + 1]]


@kernel
def _spread(
    drive: Floats, feed: Floats, neighbours: Integers, thresholds: Floats, gains: Floats, sure: Integers
) -> tuple[Bytes, Bytes, int]:
    """Each neuron's steps on and its neighbourhood's last state, and how many quiet neurons touch a fired one.

    ``sure`` counts the neurons that need no linking at each step. Beyond those, only the waves' front is looked at.
    """
    size, steps = len(drive), len(thresholds)
    counts, codes = np.zeros(size + 1, np.uint8), np.zeros(size + 1, np.uint8)
    is_seen = np.zeros(size + 1, np.bool_)
    is_seen[size] = True
    front, fresh = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    front_size = 0
    for step in range(steps):
        fresh_size = waiting = 0
        for neuron in range(sure[step - 1] if step else 0, sure[step]):
            fresh[fresh_size] = neuron
            fresh_size += not is_seen[neuron]
            is_seen[neuron] = True
        for neuron in front[:front_size]:
            fires = drive[neuron] + feed[neuron] * gains[codes[neuron]] > thresholds[step]  # eq. 4, 8
            fresh[fresh_size] = front[waiting] = neuron
            fresh_size += fires
            waiting += not fires
        front_size = waiting
        for neuron in fresh[:fresh_size]:
            counts[neuron] = steps - step
            for side in range(8):
                other = neighbours[neuron, side]
                codes[other] += 1 if side < 4 else 5  # eq. 7
                front[front_size] = other
                front_size += not is_seen[other]
                is_seen[other] = True
    return counts[:size], codes[:size], front_size


@kernel
def _add_captured(sums: Integers, terms: Integers, counts: Bytes, first: int) -> int:
    """Add the terms of the neurons that fired only through linking, and count them."""
    captured = 0
    for neuron in range(first, len(counts)):
        if counts[neuron]:
            captured += 1
            for term in range(4):
                sums[term] += terms[neuron, term]
    return captured
