"""The network whose neurons stay on once fired, under a threshold that decays from V_E.

A neuron is on at step n if A + F gamma L > V_E exp(-alpha n), with A = F (1 + G) and L from the step before. L only
rises and the threshold only falls. So with the neurons ranked by A, those ahead of one rank are surely on at a step and
those behind another surely off, and the search need only settle the band between.
"""

import numpy as np

from retivas.arrays import Bytes, Floats, Integers
from retivas.imaging.jit import kernel
from retivas.methods.pcnn.neurons import Network, feeding, modulation

_UNKNOWN, _ASKED, _OFF, _ON = 0, 1, 2, 3
_MARGIN = 1 + 1e-5  # for float32 rounding
# A neighbourhood's state is coded as (edge neighbours on) + 5 x (corner neighbours on).
_EDGES, _CORNERS = np.arange(25) % 5, np.arange(25) // 5


class LatchingNetwork:
    """Positions are (alpha, gamma, V_E), between ``low`` and ``high``."""

    def __init__(self, stimulus: Floats, terms: Integers, network: Network, low: Floats, high: Floats) -> None:
        self._steps = network.steps
        edge, corner = network.linking_weights()
        self._links = (edge * _EDGES + corner * _CORNERS).astype(np.float32)
        feed = feeding(stimulus, network)
        drive = self._whole_drive = feed * modulation(stimulus, network)

        least = low[2] * np.exp(-high[0] * (network.steps - 1)) / (1 + high[1] * self._links[-1]) / _MARGIN
        inside = stimulus > 0
        rows = np.flatnonzero(drive[inside] > least)  # no other neuron can fire anywhere in the box
        pixels = np.flatnonzero(inside)[rows]
        order = np.argsort(-drive.ravel()[pixels])
        self._pixels, self._terms = pixels[order], terms[rows[order]]
        self._drive, self._feed = drive.ravel()[self._pixels], feed.ravel()[self._pixels]
        self._rising_drive = -self._drive
        self._running_sums = np.vstack([np.zeros(4, np.int64), np.cumsum(self._terms, axis=0, dtype=np.int64)])
        self._neighbours = _neighbour_ranks(self._pixels, *stimulus.shape)
        self._states = np.zeros((network.steps, len(pixels) + 1), np.uint8)
        self._queues = np.empty((2, network.steps, len(pixels) + 1), np.int32)

    def fired_sums(self, positions: Floats) -> Integers:
        """For each position, the sums of the fitness terms over the neurons that are on at the last step."""
        thresholds, gains = self._schedule(positions)
        sure = np.searchsorted(self._rising_drive, -thresholds)
        possible = np.searchsorted(self._rising_drive, -thresholds / (1 + gains[:, -1:]) / np.float32(_MARGIN))
        possible[:, 0] = sure[:, 0]  # nothing is linked at the first step
        sums = self._running_sums[sure[:, -1]]
        for wolf in range(len(positions)):
            schedule = thresholds[wolf], gains[wolf], sure[wolf], possible[wolf]
            _add_band(
                sums[wolf],
                self._terms,
                self._drive,
                self._feed,
                self._neighbours,
                *schedule,
                self._states,
                *self._queues,
            )
        return sums

    def fire(self, position: Floats) -> tuple[Bytes, Floats]:
        """The firing map, which counts each neuron's steps on, and its margin over the last threshold."""
        (thresholds,), (gains,) = self._schedule(position[None])
        counts, activity = _run(self._drive, self._feed, self._neighbours, thresholds, gains)
        firing, margin = np.zeros(self._whole_drive.shape, np.uint8), self._whole_drive / thresholds[-1] - 1
        firing.ravel()[self._pixels], margin.ravel()[self._pixels] = counts, activity / thresholds[-1] - 1
        return firing, margin

    def _schedule(self, positions: Floats) -> tuple[Floats, Floats]:
        decay, strength, amplitude = positions.T[..., None]
        thresholds = np.maximum(amplitude * np.exp(-decay * np.arange(self._steps)), 1e-3)  # far below any drive
        return thresholds.astype(np.float32), strength.astype(np.float32) * self._links


def _neighbour_ranks(pixels: Integers, height: int, width: int) -> Integers:
    """Each neuron's four edge neighbours, then its four corner neighbours. One that never fires is ranked last."""
    ranks = np.full((height + 2) * (width + 2), len(pixels), np.uint32)
    places = pixels + 2 * (pixels // width) + width + 3
    ranks[places] = np.arange(len(pixels))
    row = width + 2
    return ranks[places[:, None] + [-1, 1, -row, row, -row - 1, -row + 1, row - 1, row + 1]]


@kernel
def _run(drive: Floats, feed: Floats, neighbours: Integers, thresholds: Floats, gains: Floats) -> tuple[Bytes, Floats]:
    counts, codes = np.zeros(len(drive), np.uint8), np.zeros(len(drive) + 1, np.uint8)
    activity = drive.copy()
    for step, threshold in enumerate(thresholds):
        for neuron in range(len(drive)):
            activity[neuron] = drive[neuron] + feed[neuron] * gains[codes[neuron]]  # eq. 8
        for neuron in range(len(drive)):
            if counts[neuron] == 0 and activity[neuron] > threshold:  # eq. 4
                counts[neuron] = len(thresholds) - step
                for side in range(8):
                    if neighbours[neuron, side] < len(drive):
                        codes[neighbours[neuron, side]] += 1 if side < 4 else 5  # eq. 7
    return counts, activity


@kernel
def _add_band(
    sums: Integers,
    terms: Integers,
    drive: Floats,
    feed: Floats,
    neighbours: Integers,
    thresholds: Floats,
    gains: Floats,
    sure: Integers,
    possible: Integers,
    states: Bytes,
    asked: Integers,
    open_cases: Integers,
) -> None:
    """Add the terms of the last step's band where it is on. ``states`` is all unknown, before and after."""
    last = len(thresholds) - 1
    asked_count, open_count = np.zeros(last + 1, np.int64), np.zeros(last + 1, np.int64)
    asked_count[last] = possible[last] - sure[last]
    for index in range(asked_count[last]):
        asked[last, index] = sure[last] + index

    # Back in time: settle a neuron from bounds on its linking, or else ask about its neighbours one step earlier.
    for step in range(last, 0, -1):
        were_on, may_have_been, threshold = sure[step - 1], possible[step - 1], thresholds[step]
        for neuron in asked[step, : asked_count[step]]:
            least, most = 0, 0
            for side in range(8):
                weight = 1 if side < 4 else 5
                least += weight * (neighbours[neuron, side] < were_on)
                most += weight * (neighbours[neuron, side] < may_have_been)
            is_on = drive[neuron] + feed[neuron] * gains[least] > threshold
            states[step, neuron] = _OFF + is_on
            if is_on != (drive[neuron] + feed[neuron] * gains[most] > threshold):
                open_cases[step, open_count[step]] = neuron
                open_count[step] += 1
                count = asked_count[step - 1]
                for side in range(8):
                    other = neighbours[neuron, side]
                    is_new = (other >= were_on) & (other < may_have_been) & (states[step - 1, other] == _UNKNOWN)
                    states[step - 1, other] |= _ASKED * is_new
                    asked[step - 1, count] = other
                    count += is_new
                asked_count[step - 1] = count

    for step in range(1, last + 1):
        for neuron in open_cases[step, : open_count[step]]:
            code = 0
            for side in range(8):
                other = neighbours[neuron, side]
                code += (1 if side < 4 else 5) * ((other < sure[step - 1]) | (states[step - 1, other] == _ON))
            states[step, neuron] = _OFF + (drive[neuron] + feed[neuron] * gains[code] > thresholds[step])

    for neuron in range(sure[last], possible[last]):
        for term in range(4):
            sums[term] += terms[neuron, term] * (states[last, neuron] == _ON)
    for step in range(last + 1):
        states[step, sure[step] : possible[step]] = _UNKNOWN
