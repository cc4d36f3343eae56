import drawn
import numpy as np
import pytest

from retivas.imaging.directions import crests, line_opening_range, smooth_along, strongest_lines
from retivas.imaging.gabor import GaborBank, responses_by_angle

MIDDLE = np.s_[30:66, 30:66]


def normals_of(image):
    return strongest_lines(responses_by_angle(image, GaborBank()), 1.5)[1]


@pytest.mark.parametrize("angle", [0, 0.4, 1.2, 2.5])
def test_the_normal_of_a_straight_line(angle):
    normals = normals_of(drawn.ridge(angle=angle))
    assert abs(normals.x[48, 48] * np.cos(angle) + normals.y[48, 48] * np.sin(angle)) > np.cos(0.05)


def test_smoothing_along_a_line_keeps_its_height_and_lessens_noise():
    line = drawn.ridge(angle=0.4)
    noise = np.random.default_rng(0).normal(0, 0.1, line.shape).astype(np.float32)
    error = (smooth_along(line + noise, normals_of(line), 3) - line)[MIDDLE][line[MIDDLE] > 0.5]
    assert abs(error.mean()) < 0.05
    assert error.std() < 0.05


@pytest.mark.parametrize(("width", "columns"), [(1, [48]), (3, [47, 48, 49])])
def test_a_crest_is_as_wide_as_asked_whatever_the_line(width, columns):
    for sigma in (1.5, 3):
        line = drawn.ridge(sigma=sigma)
        assert np.flatnonzero((crests(line, normals_of(line), width) & (line > 0.2))[48]).tolist() == columns


def test_line_openings_tell_a_line_from_a_blob():
    line = drawn.ridge(angle=0.5)
    assert line_opening_range(line, 17)[48, 48] > 0.85
    assert line_opening_range(line * np.rot90(line), 17)[48, 48] < 0.01
