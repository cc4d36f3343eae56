"""The grey wolf optimiser (Ou section 5.1)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retivas.arrays import Floats
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters, between

_LEADERS = 3  # alpha, beta and delta


@dataclass(frozen=True)
class Pack(Parameters):
    wolves: int = between(20, _LEADERS, 10_000, "The number of wolves.")
    rounds: int = between(25, 0, 100_000, "How often the pack moves.")


def hunt(
    fitness: Callable[[Floats], Floats], low: ArrayLike, high: ArrayLike, pack: Pack, rng: np.random.Generator
) -> Optimum:
    """Maximise a function within a box. ``fitness`` takes (wolves, dimensions) and gives one number for each wolf.

    The wolves move in a cube centred on 0, because eq. 21 scales a leader's position and so depends on the origin.
    The leaders are the best three positions so far, so the curve never falls.
    """
    middle, half = (np.asarray(high, float) + low) / 2, (np.asarray(high, float) - low) / 2
    wolves = rng.uniform(-1, 1, (pack.wolves, len(middle)))
    leaders, merits, curve = wolves[:0], np.empty(0), []
    for done in range(pack.rounds + 1):
        if done:
            reach = 2 * (1 - (done - 1) / pack.rounds)  # eq. 25
            first, second = rng.random((2, _LEADERS, *wolves.shape))
            distance = np.abs(2 * second * leaders[:, None] - wolves)  # eq. 21, 24
            wolves = (leaders[:, None] - reach * (2 * first - 1) * distance).mean(axis=0).clip(-1, 1)  # eq. 22, 23
        merits = np.append(merits, fitness(middle + half * wolves))
        best = np.argsort(-merits, kind="stable")[:_LEADERS]
        leaders, merits = np.vstack([leaders, wolves])[best], merits[best]
        curve.append(merits[0])
    return Optimum(middle + half * leaders[0], np.array(curve), "highest fitness")
