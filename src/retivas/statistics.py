"""Agreement between repeated measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Agreement:
    icc: float
    low: float  # its 95 % interval
    high: float
    within_sd: float
    mean: float
    groups: int


def one_way_icc(groups: Sequence[Sequence[float]]) -> Agreement | None:
    """ICC(1,1) of Shrout and Fleiss 1979, for groups of any sizes. It needs three groups with two values or more."""
    from scipy.special import fdtri

    kept = [np.array(group, float) for group in groups if len(group) > 1]
    if len(kept) < 3 or not np.ptp(values := np.concatenate(kept)):
        return None
    sizes, means = np.array([len(group) for group in kept]), np.array([group.mean() for group in kept])
    freedom_between, freedom_within = len(kept) - 1, len(values) - len(kept)
    between = sizes @ (means - values.mean()) ** 2 / freedom_between
    within = ((values - np.repeat(means, sizes)) ** 2).sum() / freedom_within
    usual_size = (len(values) - sizes @ sizes / len(values)) / freedom_between
    scaled = between / np.array([1, *fdtri(freedom_between, freedom_within, [0.975, 0.025])])
    icc, low, high = ((scaled - within) / (scaled + (usual_size - 1) * within)).tolist()
    return Agreement(icc, low, high, float(within**0.5), float(values.mean()), len(kept))
