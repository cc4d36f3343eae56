"""Estimates with their 95 % intervals: means, differences, correlations and the agreement of repeats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retivas.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float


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


def mean_of(values: ArrayLike) -> Estimate:
    """With Student's interval. It needs two values."""
    values = np.asarray(values, float)
    return _with_interval(values.mean(), values.std(ddof=1) / len(values) ** 0.5, len(values) - 1)


def limits_of_agreement(differences: Floats) -> Estimate:
    """The bias, and Bland and Altman's 95 % limits."""
    bias, spread = float(np.mean(differences)), 1.96 * float(np.std(differences, ddof=1))
    return Estimate(bias, bias - spread, bias + spread)


def welch_difference(reference: Floats, other: Floats) -> tuple[Estimate, float] | None:
    """The second mean less the first, and its two-sided p (Welch 1947). None if neither group varies."""
    from scipy.special import stdtr

    sizes = np.array([len(reference), len(other)])
    variances = np.array([reference.var(ddof=1), other.var(ddof=1)]) / sizes
    if not variances.any():
        return None
    difference, error = other.mean() - reference.mean(), variances.sum() ** 0.5
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return _with_interval(difference, error, freedom), float(2 * stdtr(freedom, -abs(difference) / error))


def rank_correlation(one: Floats, other: Floats) -> Estimate | None:
    """Spearman's, with the interval of Bonett and Wright 2000. It needs five pairs that vary."""
    if len(one) < 5 or not (np.ptp(one) and np.ptp(other)):
        return None
    rho = float(np.clip(np.corrcoef(_ranks(one), _ranks(other))[0, 1], -1 + 1e-12, 1 - 1e-12))
    margin = 1.96 * ((1 + rho**2 / 2) / (len(one) - 3)) ** 0.5
    return Estimate(rho, *np.tanh(np.arctanh(rho) + np.array([-margin, margin])).tolist())


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank. SciPy's own would cost half a second to import."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[which]


def _with_interval(value: float, error: float, freedom: float) -> Estimate:
    from scipy.special import stdtrit

    margin = error * stdtrit(freedom, 0.975)
    return Estimate(float(value), float(value - margin), float(value + margin))
