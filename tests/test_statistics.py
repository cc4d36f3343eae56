from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from retivas.statistics import limits_of_agreement, mean_of, one_way_icc, rank_correlation, welch_difference

RATINGS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_shrout_and_fleiss_example():
    found = one_way_icc(RATINGS)
    assert (found.icc, found.low, found.high) == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert found.within_sd**2 == pytest.approx(6.26, abs=0.005)


def test_single_values_are_left_out_and_too_few_give_none():
    assert one_way_icc([*RATINGS, [100], []]) == one_way_icc(RATINGS)
    assert one_way_icc(RATINGS[:2]) is one_way_icc([[1, 1]] * 5) is None


def test_bland_and_altmans_peak_flow_example():
    large = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
    mini = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
    assert astuple(limits_of_agreement(np.subtract(large, mini))) == pytest.approx((-2.1, -78.1, 73.9), abs=0.05)


def test_means_differences_and_ranks_agree_with_scipy():
    rng = np.random.default_rng(0)
    one, other = rng.normal(0, 1, 12).round(1), rng.normal(1, 3, 7)
    welch, (difference, p) = stats.ttest_ind(other, one, equal_var=False), welch_difference(one, other)
    assert (difference.low, difference.high, p) == pytest.approx((*welch.confidence_interval(), welch.pvalue))
    assert astuple(mean_of(one))[1:] == pytest.approx(stats.ttest_1samp(one, 0).confidence_interval())
    tied = np.round(one + rng.normal(0, 1, 12))
    assert rank_correlation(one, tied).value == pytest.approx(stats.spearmanr(one, tied).statistic)
    assert welch_difference(np.ones(3), np.ones(2)) is rank_correlation(one, 0 * one) is None
