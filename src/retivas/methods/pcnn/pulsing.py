"""The networks whose neurons pulse and reset: the paper's improved one (eq. 4-11) and the traditional one (eq. 1-5).

A neuron is compared with the threshold of the step before. A pixel is vessel if it pulses in more than half the steps.
"""

import numpy as np

from retivas.arrays import Bytes, Floats, Integers
from retivas.imaging.jit import kernel
from retivas.methods.pcnn.neurons import Network, feeding, modulation


class PulsingNetwork:
    """Positions are (alpha, gamma, V_E)."""

    def __init__(self, stimulus: Floats, terms: Integers, network: Network) -> None:
        self._network, self._inside, self._terms = network, stimulus > 0, terms
        self._stimulus = np.pad(stimulus, 1)
        self._feed, self._modulation = feeding(stimulus, network), modulation(stimulus, network)

    def measure(self, positions: Floats) -> tuple[Integers, Floats]:
        """For each position, the sums of the fitness terms over the vessel pixels. No loose ends are counted."""
        vessels = (self._pulses(position)[self._inside] > self._network.steps / 2 for position in positions)
        sums = np.array([self._terms[np.flatnonzero(on)].sum(axis=0, dtype=np.int64) for on in vessels])
        return sums, np.zeros(len(positions))

    def fire(self, position: Floats) -> tuple[Bytes, Floats]:
        """The firing map, which counts each neuron's pulses, and a margin that is positive on vessels."""
        firing = self._pulses(position).astype(np.uint8)
        return firing, (firing - np.float32(self._network.steps // 2 + 0.5)) / 2

    def _pulses(self, position: Floats) -> Floats:
        network = self._network
        constants = np.array([np.exp(-position[0]), *position[1:], *network.linking_weights()], np.float32)
        fired, firing = np.zeros((2, *self._stimulus.shape), np.float32)
        pulses, threshold, feed, link = np.zeros((4, *self._inside.shape), np.float32)
        gaussian = network.gaussian_kernel()
        # Eq. 11: between two neurons that both fired, the sharpening kernel's weight replaces the Gaussian's.
        switch = network.sharpening_kernel() - gaussian if network.sharpening else 0 * gaussian
        leaks = np.exp([-network.feeding_decay, -network.linking_decay]).astype(np.float32)
        for _ in range(network.steps):
            if network.kind == "traditional":
                spread = np.float32(network.feeding_gain) * gaussian
                _traditional_step(self._stimulus, feed, link, spread, leaks, constants, fired, firing, threshold)
            else:
                _improved_step(
                    self._stimulus, self._feed, self._modulation, switch, constants, fired, firing, threshold
                )
            pulses += firing[1:-1, 1:-1]
            fired, firing = firing, fired
        return pulses


@kernel
def _improved_step(
    stimulus: Floats,
    feed: Floats,
    modulation: Floats,
    switch: Floats,
    constants: Floats,
    fired: Floats,
    firing: Floats,
    threshold: Floats,
) -> None:
    decay, strength, amplitude, edge, corner = constants
    centre_switch, edge_switch, corner_switch = switch[1, 1], switch[0, 1], switch[0, 0]
    activity = np.empty(feed.shape[1], np.float32)
    for y in range(feed.shape[0]):
        f0, f1, f2, s0, s1, s2 = fired[y], fired[y + 1], fired[y + 2], stimulus[y], stimulus[y + 1], stimulus[y + 2]
        for x in range(feed.shape[1]):
            sides = f0[x + 1] * s0[x + 1] + f1[x] * s1[x] + f1[x + 2] * s1[x + 2] + f2[x + 1] * s2[x + 1]
            corners = f0[x] * s0[x] + f0[x + 2] * s0[x + 2] + f2[x] * s2[x] + f2[x + 2] * s2[x + 2]
            change = centre_switch * s1[x + 1] + edge_switch * sides + corner_switch * corners
            link = _weighted(f0, f1, f2, x, edge, corner)  # eq. 7
            activity[x] = (feed[y, x] + f1[x + 1] * change) * (modulation[y, x] + strength * link)  # eq. 6, 8
        _pulse(activity, threshold[y], firing[y + 1, 1:], decay, amplitude)


@kernel
def _traditional_step(
    stimulus: Floats,
    feed: Floats,
    link: Floats,
    spread: Floats,
    leaks: Floats,
    constants: Floats,
    fired: Floats,
    firing: Floats,
    threshold: Floats,
) -> None:
    decay, strength, amplitude, edge, corner = constants
    feed_leak, link_leak, own, edge_spread, corner_spread = leaks[0], leaks[1], spread[1, 1], spread[0, 1], spread[0, 0]
    activity = np.empty(feed.shape[1], np.float32)
    for y in range(feed.shape[0]):
        f0, f1, f2, s = fired[y], fired[y + 1], fired[y + 2], stimulus[y + 1]
        for x in range(feed.shape[1]):
            around = own * f1[x + 1] + _weighted(f0, f1, f2, x, edge_spread, corner_spread)
            feed[y, x] = feed_leak * feed[y, x] + s[x + 1] + around * np.float32(s[x + 1] > 0)  # eq. 1
            link[y, x] = link_leak * link[y, x] + _weighted(f0, f1, f2, x, edge, corner)  # eq. 2
            activity[x] = feed[y, x] * (np.float32(1) + strength * link[y, x])  # eq. 3
        _pulse(activity, threshold[y], firing[y + 1, 1:], decay, amplitude)


@kernel
def _weighted(above: Floats, row: Floats, below: Floats, x: int, edge: np.float32, corner: np.float32) -> np.float32:
    sides = above[x + 1] + row[x] + row[x + 2] + below[x + 1]
    return edge * sides + corner * (above[x] + above[x + 2] + below[x] + below[x + 2])


@kernel
def _pulse(activity: Floats, threshold: Floats, firing: Floats, decay: np.float32, amplitude: np.float32) -> None:
    for x in range(len(activity)):
        firing[x] = np.float32(activity[x] > threshold[x])  # eq. 4
        threshold[x] = decay * threshold[x] + amplitude * firing[x]  # eq. 5
