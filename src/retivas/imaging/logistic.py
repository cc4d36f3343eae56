"""From a network's logits to chances."""

import numpy as np

from retivas.arrays import Floats


def to_chance(logits: Floats) -> Floats:
    """The logistic curve, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
