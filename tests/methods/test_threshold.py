import numpy as np
import pytest

from retivas.methods.threshold import ThresholdParameters, apply_rule


@pytest.mark.parametrize(
    ("rule", "columns"),
    [("level", [3, 4, 5, 15]), ("otsu", [3, 4, 5, 15]), ("share", [3]), ("hysteresis", [3, 4, 5])],
)
def test_each_rule_on_a_strong_line_with_a_weak_side_and_a_weak_line_apart(rule, columns):
    feature = np.zeros((30, 30), np.float32)
    feature[:, [3, 4, 5, 15]] = 0.95, 0.6, 0.6, 0.6
    vessels, _ = apply_rule(feature, np.ones((30, 30), bool), ThresholdParameters(rule=rule, share=0.1))
    assert np.flatnonzero(vessels.any(axis=0)).tolist() == columns
