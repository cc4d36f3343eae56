import pytest

from retivas.statistics import one_way_icc

RATINGS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_shrout_and_fleiss_example():
    found = one_way_icc(RATINGS)
    assert (found.icc, found.low, found.high) == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert found.within_sd**2 == pytest.approx(6.26, abs=0.005)


def test_single_values_are_left_out_and_too_few_give_none():
    assert one_way_icc([*RATINGS, [100], []]) == one_way_icc(RATINGS)
    assert one_way_icc(RATINGS[:2]) is one_way_icc([[1, 1]] * 5) is None
