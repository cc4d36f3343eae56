import numpy as np

from retivas.evaluation.artery_vein import ClassScores, evaluate_classes

COLOURS = {"a": (255, 0, 0), "v": (0, 0, 255), "x": (0, 255, 0), "?": (255, 255, 255), ".": (0, 0, 0)}


def row(letters):
    return np.array([[COLOURS[letter] for letter in letters]], np.uint8)


def test_crossings_and_unknown_pixels_are_in_neither_class():
    scores = evaluate_classes(row("aavvvax.v"), row("aaavvxv.?"))
    assert scores == ClassScores(artery_dice=4 / 6, vein_dice=4 / 7, mean_dice=(4 / 6 + 4 / 7) / 2, right_class=4 / 5)
