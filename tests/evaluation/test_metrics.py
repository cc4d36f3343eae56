import math

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, t

from retivas import PhotoError, evaluate
from retivas.evaluation.metrics import curve_areas, mean_with_interval


def test_counts_worked_by_hand():
    truth = np.array([[1, 1, 1, 1, 0, 0, 0, 0, 0, 0]])
    found = np.array([[1, 1, 1, 0, 0, 1, 1, 0, 0, 0]])
    scores = evaluate(found, truth)
    assert (scores.sensitivity, scores.specificity, scores.accuracy, scores.precision) == (3 / 4, 4 / 6, 7 / 10, 3 / 5)
    assert (scores.dice, scores.fragments, scores.pixels) == (6 / 9, 2, "whole image")
    assert scores.mcc == pytest.approx(np.corrcoef(found, truth)[0, 1])
    assert scores.balanced_accuracy == pytest.approx(17 / 24)
    assert math.isnan(scores.roc_auc)

    inside = evaluate(found, truth, np.arange(10)[None] < 6)
    assert (inside.specificity, inside.fragments, inside.pixels) == (1 / 2, 2, "field")


def test_cldice_forgives_width_but_not_a_missing_stretch():
    truth, wide = np.zeros((2, 30, 200), bool)
    truth[14:17], wide[12:19] = True, True
    assert evaluate(wide, truth).cldice > 0.98
    assert evaluate(truth & (np.arange(200) < 100), truth).cldice == pytest.approx(2 / 3, abs=0.02)


def test_empty_masks():
    nothing, line = np.zeros((9, 9), bool), np.eye(9, dtype=bool)
    scores = evaluate(nothing, line)
    assert (scores.dice, scores.cldice, scores.mcc, scores.fragments) == (0, 0, 0, 0)
    assert math.isnan(scores.precision)
    assert evaluate(nothing, nothing).dice == 1


def test_areas_worked_by_hand():
    assert curve_areas(np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1], bool)) == pytest.approx((0.75, 5 / 6))


@pytest.mark.parametrize("seed", range(3))
def test_roc_area_is_the_rank_statistic_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((40, 40)) < 0.2
    score = (rng.integers(0, 12, truth.shape) * 15 + 60 * truth).astype(np.uint8)
    expected = mannwhitneyu(score[truth], score[~truth]).statistic / (truth.sum() * (~truth).sum())
    assert evaluate(score, truth).roc_auc == pytest.approx(expected)
    assert evaluate(score / 255, truth) == evaluate(score, truth)
    assert evaluate(score, truth, threshold=0.7).precision == 1


def test_the_interval_is_students():
    assert mean_with_interval([1, 2, 3, math.nan]) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841), abs=1e-4)


def test_other_sizes_are_refused():
    with pytest.raises(PhotoError, match="5 x 4 pixels but the truth is 4 x 5"):
        evaluate(np.ones((4, 5)), np.ones((5, 4)))


@pytest.mark.parametrize("count", [2, 3, 20, 5000])
def test_the_interval_equals_scipys(count):
    values = np.random.default_rng(0).random(count)
    mean, _, high = mean_with_interval(values.tolist())
    assert high - mean == pytest.approx(t.ppf(0.975, count - 1) * values.std(ddof=1) / count**0.5, rel=1e-5)
