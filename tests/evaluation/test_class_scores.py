import json

import numpy as np
from PIL import Image

import retivas
from retivas.evaluation.artery_vein import ClassScores, evaluate_classes

COLOURS = {"a": (255, 0, 0), "v": (0, 0, 255), "x": (0, 255, 0), "?": (255, 255, 255), ".": (0, 0, 0)}


def row(letters):
    return np.array([[COLOURS[letter] for letter in letters]], np.uint8)


def test_crossings_and_unknown_pixels_are_in_neither_class():
    scores = evaluate_classes(row("aavvvax.v"), row("aaavvxv.?"))
    assert scores == ClassScores(artery_dice=4 / 6, vein_dice=4 / 7, mean_dice=(4 / 6 + 4 / 7) / 2, right_class=4 / 5)


def test_evaluate_sees_exchanged_classes():
    scores = retivas.evaluate(row("vva....."), row("aav....."))
    assert (scores.dice, scores.classes) == (1, ClassScores(0, 0, 0, 0))


def test_one_class_is_judged_but_a_plain_mask_is_not():
    assert retivas.evaluate(row("aaaa...."), row("aavv....")).classes.right_class == 0.5
    assert retivas.evaluate(row("????...."), row("aavv....")).classes is None


def test_classes_count_inside_the_field_only():
    field = np.array([[1, 1, 0, 0, 1, 1]], bool)
    assert retivas.evaluate(row("avav.."), row("avva.."), field).classes.mean_dice == 1


def test_the_command_scores_maps_by_class(retivas_command, tmp_path):
    for name, letters in (("found.png", "vva....."), ("truth.png", "aav.....")):
        Image.fromarray(row(letters)).save(tmp_path / name)
    run = retivas_command("evaluate", tmp_path / "found.png", tmp_path / "truth.png", "--format", "json")
    mean = json.loads(run.out)["mean"]
    assert (mean["dice"], mean["artery_dice"], mean["right_class"]) == (1, 0, 0)
