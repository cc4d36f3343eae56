import cv2
import numpy as np
import pytest

from retivas.anatomy.artery_vein import classify
from retivas.anatomy.branches import find_branches
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.io.masks import from_codes

SHAPE = (256, 256)
FRAME = Frame(Field(np.array([[0, 0], [256, 0], [256, 256], [0, 256]]) - 0.5, 256), SHAPE, 256)
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


def lines(*ends):
    canvas = np.zeros(SHAPE, np.uint8)
    for start, end in ends:
        cv2.line(canvas, start, end, 1, 5)
    return canvas > 0


def picture(vessels, artery, crossing=None):
    logits = np.array([artery, np.full(SHAPE, -5) if crossing is None else crossing], np.float32)
    return from_codes(classify(vessels, FRAME, logits[:, 2::4, 2::4]).codes(vessels))


def test_a_cross_has_four_branches_and_two_straight_meetings():
    branches = find_branches(lines(((20, 128), (236, 128)), ((128, 20), (128, 236))))
    assert branches.count == 4
    assert branches.arms.tolist() == [4] * 6
    assert sorted(branches.straightness) == pytest.approx([0, 0, 0, 0, 1, 1], abs=0.15)


def test_a_wrong_stretch_is_outvoted():
    vessel, artery = lines(((20, 128), (236, 128))), np.full(SHAPE, 3.0)
    artery[:, 100:140] = -2
    assert (picture(vessel, artery)[vessel] == RED).all()


def test_a_class_runs_straight_through_a_crossing_and_not_round_the_corner():
    level, upright = lines(((20, 128), (165, 128))), lines(((128, 20), (128, 236)))
    artery, crossing = np.full(SHAPE, 3.0), np.full(SHAPE, -5.0)
    artery[:, 120:136], artery[:, 136:], crossing[124:132, 124:132] = -3, -0.3, 5
    classes = picture(level | upright, artery, crossing)
    assert [classes[y, x].tolist() for y, x in ((128, 50), (128, 155), (50, 128), (200, 128), (128, 128))] == [
        RED,
        RED,
        BLUE,
        BLUE,
        GREEN,
    ]


@pytest.mark.parametrize("shape", ["empty", "dot", "ring", "full"])
def test_any_mask_is_coloured_exactly(shape):
    vessels = np.full(SHAPE, shape == "full", np.uint8)
    if shape in ("dot", "ring"):
        cv2.circle(vessels, (128, 128), 60 * (shape == "ring"), 1)
    assert np.array_equal(picture(vessels > 0, np.ones(SHAPE)), vessels[..., None] * RED)
