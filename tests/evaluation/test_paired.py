import math

import numpy as np
import pytest
from scipy import stats

import retivas


def test_a_difference_worked_out_on_paper():
    # The differences are 1 to 5: a mean of 3, a standard error of sqrt(1/2), and t(4, .975) = 2.776.
    found = retivas.compare_scores([2, 4, 6, 8, 10], [1, 2, 3, 4, 5])
    assert (found.photos, found.difference, found.higher, found.lower) == (5, 3, 5, 0)
    assert (found.low, found.high) == pytest.approx((3 - 1.963, 3 + 1.963), abs=1e-3)
    assert found.p_wilcoxon == pytest.approx(2 / 2**5)


def test_the_t_test_is_scipys_and_does_not_depend_on_the_order():
    first, second = np.random.default_rng(0).random((2, 20))
    forth, back = retivas.compare_scores(first, second), retivas.compare_scores(second, first)
    assert forth.p_t_test == back.p_t_test == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert (forth.low, forth.higher) == (-back.high, back.lower)


def test_equal_scores_missing_scores_and_one_photo():
    assert retivas.compare_scores([1, 2, 3], [1, 2, 3]).p_wilcoxon == 1
    lone = retivas.compare_scores([1, math.nan], [0, 5])
    assert (lone.photos, lone.difference) == (1, 1)
    assert math.isnan(lone.p_t_test)


@pytest.mark.parametrize("second", [[1], ["a", "b"], [[1, 2]]])
def test_lists_that_do_not_pair_are_refused(second):
    with pytest.raises(retivas.RetivasError, match="two lists"):
        retivas.compare_scores([1, 2], second)
