import cv2
import numpy as np
import pytest
from skimage import morphology

from retivas.imaging.thinning import GUO_HALL, ZHANG_SUEN, Sketch, thin


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.9])
@pytest.mark.parametrize(("rule", "reference"), [(ZHANG_SUEN, morphology.skeletonize), (GUO_HALL, morphology.thin)])
def test_thinning_equals_scikit_images(rule, reference, share):
    mask = np.random.default_rng(5).random((300, 300)) < share
    assert np.array_equal(thin(mask, rule), reference(mask))
    assert np.array_equal(thin(mask.T, rule), reference(mask.T.copy()))


def test_lines_dots_and_loops_are_followed_pixel_by_pixel():
    canvas = cv2.line(cv2.circle(np.zeros((60, 99), np.uint8), (30, 30), 20, 1), (60, 50), (98, 0), 1)
    canvas[0, 0] = 1
    sketch = Sketch(canvas > 0)
    order, starts = sketch.take_lines()
    pixels = np.column_stack(sketch.rows_and_columns(order))
    assert (len(pixels), len(starts)) == (canvas.sum(), 3)
    assert all(np.abs(np.diff(line, axis=0)).max(initial=1) == 1 for line in np.split(pixels, starts[1:]))
