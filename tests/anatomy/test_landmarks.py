import cv2
import drawn
import numpy as np
import pytest
from skimage import data as samples

import retivas
from retivas.evaluation.landmark_sets import find_landmark_sets
from retivas.evaluation.landmarks import LandmarkScorer, landmark_rows, reported
from retivas.imaging.outlines import Outline


def place(eye, name):
    return np.array([eye.measurements[f"{name}_x_px"], eye.measurements[f"{name}_y_px"]])


@pytest.mark.parametrize("radius", [20, 60.3, 170])
def test_an_outline_keeps_a_circles_size_and_pixels(radius):
    mask = drawn.disc((400, 400), (201.3, 190.6), radius)
    (outline,) = Outline.all_in(mask)
    assert outline.centre == pytest.approx([201.3, 190.6], abs=0.15)
    assert outline.diameter == pytest.approx(2 * radius, abs=0.35)
    assert drawn.dice(outline.mask(mask.shape), mask) > 0.995


def test_the_example_is_a_left_eye_with_its_cup_inside_its_disc(analyzed):
    assert analyzed.measurements["eye"] == "left"
    assert place(analyzed, "disc") == pytest.approx([128, 365], abs=20)
    assert place(analyzed, "fovea") == pytest.approx([400, 398], abs=25)
    assert 0 < analyzed.cup.sum() < 0.7 * analyzed.disc.sum()
    assert not (analyzed.cup & ~analyzed.disc).any()


def test_landmarks_follow_a_mirror_and_a_margin(photo, analyzed):
    moved = retivas.analyze(np.pad(photo[:, ::-1], [(70, 0), (0, 200), (0, 0)]))
    assert moved.measurements["eye"] == "right"
    assert drawn.dice(moved.disc[70:, 799::-1], analyzed.disc) > 0.97
    assert place(moved, "fovea") * [-1, 1] + [799, -70] == pytest.approx(place(analyzed, "fovea"), abs=4)


@pytest.mark.parametrize(("mirrored", "true_side"), [(False, "left"), (True, "right")])
def test_an_upside_down_photo_gets_its_true_side_or_none(photo, mirrored, true_side):
    upright = photo[:, ::-1] if mirrored else photo
    eye = retivas.analyze(np.ascontiguousarray(np.rot90(upright, 2)))
    assert eye.measurements["eye"] == true_side or (eye.measurements["eye"] is None and "upside" in " ".join(eye.notes))


@pytest.mark.parametrize(
    ("centre", "absent", "present"), [((500, 400), "disc", "fovea"), ((130, 365), "fovea", "disc")]
)
def test_what_is_out_of_the_picture_is_absent(photo, analyzed, centre, absent, present):
    narrow = retivas.analyze(photo * drawn.disc((800, 800), centre, 260 if absent == "disc" else 215)[..., None])
    assert narrow.measurements[f"{absent}_x_px"] is None
    assert f"no {absent}" in " ".join(narrow.notes)
    assert place(narrow, present) == pytest.approx(place(analyzed, present), abs=15)


@pytest.mark.parametrize("name", ["chelsea", "coffee", "astronaut", "camera", "moon", "page", "immunohistochemistry"])
def test_other_pictures_are_refused(name):
    with pytest.raises(retivas.PhotoError, match="not a fundus"):
        retivas.analyze(getattr(samples, name)())


FAULTS = {
    "blur": lambda pixels, amount: cv2.GaussianBlur(pixels, (0, 0), 7 * amount),
    "dark": lambda pixels, amount: (pixels * 0.05**amount).round().astype(np.uint8),
    "shrink": lambda pixels, amount: cv2.resize(pixels, None, fx=0.14**amount, fy=0.14**amount, interpolation=3),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_poor_photo_is_processed_and_rated_lower(photo, analyzed, fault):
    mild, severe = (retivas.analyze(FAULTS[fault](photo, amount)).measurements["quality"] for amount in (0.5, 1))
    assert 0 < severe < min(mild, analyzed.measurements["quality"] - 0.05) < 1


def test_the_public_test_parts_keep_their_scores(data):
    sets = find_landmark_sets(data)
    scores = {case: LandmarkScorer()(case) for cases in sets.values() for case in reported(cases)}
    rows = {row["dataset"]: row for row in landmark_rows(sets, scores)}
    assert [row["photos"] for row in rows.values()] == [51, 15, 103, 27, 64]
    assert all(row["taken_as_fundus"] == 1 for row in rows.values())
    assert rows["IDRiD segmentation"]["disc_dice"] >= 0.96
    assert rows["Drishti-GS"]["disc_dice"] >= 0.96 and rows["Drishti-GS"]["cup_dice"] >= 0.85
    assert rows["REFUGE"]["cup_disc_error"] <= 0.06 and rows["Drishti-GS"]["cup_disc_error"] <= 0.045
    assert rows["HRF"]["within_quarter_diameter"] == 1
    assert rows["IDRiD localization"]["fovea_error_px"] <= 20 and rows["IDRiD localization"]["right_side"] >= 0.97
