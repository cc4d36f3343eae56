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
        neighbours = _neighbour_ranks(self._linked.pixels, *stimulus.shape)
        is_absent = neighbours == len(neighbours)
        self._weakest_neighbour = (neighbours * ~is_absent).max(axis=1, initial=0)
        # A spare rank for each side keeps the writes for absent neighbours from waiting for each other.
        self._neighbours = neighbours + is_absent * np.arange(8, dtype=np.uint32)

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
            fired, _, _, touched = self._run(thresholds[wolf], gains[wolf], sure[wolf], self._weakest_neighbour)
            _add_captured(sums[wolf], self._linked.terms, fired, sure[wolf, -1])
            loose_ends[wolf] = touched / max(len(fired), 1)
        return sums, loose_ends

    def fire(self, position: Floats) -> tuple[Bytes, Floats]:
        """The firing map, which counts each neuron's steps on, and its margin over the last threshold."""
        (thresholds,), (gains,) = self._schedule(position[None])
        firing = np.zeros(self._drive.shape, np.uint8)
        for count in self._unlinked.count_above(thresholds):
            firing.ravel()[self._unlinked.pixels[:count]] += 1
        skip_none = np.full_like(self._weakest_neighbour, len(self._feed))  # the margin needs every neuron's linking
        fired, fired_by_step, codes, _ = self._run(thresholds, gains, self._linked.count_above(thresholds), skip_none)
        pixels, activity = self._linked.pixels[fired], self._drive.copy()
        for count in fired_by_step:
            firing.ravel()[pixels[:count]] += 1
        activity.ravel()[pixels] += self._feed[fired] * gains[codes[fired]]
        return firing, activity / thresholds[-1] - 1

    def _run(
        self, thresholds: Floats, gains: Floats, sure: Integers, weakest_neighbour: Integers
    ) -> tuple[Integers, Integers, Bytes, int]:
        return _spread(self._linked.drive, self._feed, self._neighbours, weakest_neighbour, thresholds, gains, sure)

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
    drive: Floats,
    feed: Floats,
    neighbours: Integers,
    weakest_neighbour: Integers,
    thresholds: Floats,
    gains: Floats,
    sure: Integers,
) -> tuple[Integers, Integers, Bytes, int]:
    """Run the waves. ``sure`` counts the neurons that need no linking at each step; of the rest, the front is tried.

    It returns the fired neurons in their order, how many of them were on at each step, the state of each neighbourhood,
    and the number of quiet neurons that touch a fired one.
    """
    size = len(drive)
    codes, is_seen = np.zeros(size + 8, np.uint8), np.zeros(size + 8, np.bool_)
    is_seen[size:] = True
    front, fired = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    fired_by_step = np.empty(len(thresholds), np.int64)
    front_size = fired_size = 0
    for step, threshold in enumerate(thresholds):
        earlier, waiting = fired_size, 0
        for neuron in range(sure[step - 1] if step else 0, sure[step]):
            fired[fired_size] = neuron
            fired_size += not is_seen[neuron]
            is_seen[neuron] = True
        for neuron in front[:front_size]:
            fires = drive[neuron] + feed[neuron] * gains[codes[neuron]] > threshold  # eq. 4, 8
            fired[fired_size] = front[waiting] = neuron
            fired_size += fires
            waiting += not fires
        front_size, fired_by_step[step] = waiting, fired_size
        for neuron in fired[earlier:fired_size]:
            if weakest_neighbour[neuron] < sure[step]:  # all its neighbours are on already
                continue
            for side in range(8):
                other = neighbours[neuron, side]
                codes[other] += 1 if side < 4 else 5  # eq. 7
                front[front_size] = other
                front_size += not is_seen[other]
                is_seen[other] = True
    return fired[:fired_size], fired_by_step, codes, front_size


@kernel
def _add_captured(sums: Integers, terms: Integers, fired: Integers, first: int) -> None:
    """Add the terms of the neurons that fired only through linking."""
    for neuron in fired:
        if neuron >= first:
            for term in range(4):
                sums[term] += terms[neuron, term]
