"""Users' masks and edits, laid over an eye."""

import numpy as np
import pytest

import retivas
from retivas.overrides import Brush, Disc, Fovea, Stroke, apply_overrides


def traced_length(eye):
    return sum(segment["length_px"] for segment in eye.segments)


def along_longest_vessel(eye, label):
    points = max(eye.retina.vessels(), key=lambda vessel: len(vessel.points)).points[::5]
    return Brush("paint", label, [Stroke(7, [(z.real, z.imag) for z in points.tolist()])])


def test_edits_apply_in_order_and_leave_the_automatic_eye_alone(analyzed):
    before = analyzed.retina.codes.copy()
    edits = [
        Brush("paint", "artery", [Stroke(9, [(380, 400), (440, 400)])]),
        Brush("relabel", "vein", [Stroke(20, [(425, 400), (440, 400)])]),
        Brush("paint", "background", [Stroke(12, [(380, 400)])]),
        Disc("disc", 130, 360, 110),
        Fovea("fovea", 410, 390),
    ]
    eye = apply_overrides(analyzed, edits)
    assert eye.artery_vein[400, [380, 400, 435]].tolist() == [[0, 0, 0], [255, 0, 0], [0, 0, 255]]
    assert [round(eye.measurements[name]) for name in ("disc_x_px", "disc_diameter_px", "fovea_y_px")] == [
        130,
        110,
        390,
    ]
    assert np.array_equal(analyzed.retina.codes, before)


def test_a_mask_that_reaches_beyond_the_field_is_clipped(photo, analyzed):
    mask = analyzed.vessels.copy()
    mask[:60, :60] = True
    assert 0.03 < mask[~analyzed.field].sum() / mask.sum() < 0.1
    eye = retivas.analyze(photo, vessels=mask)
    assert eye.flags == ("mask_clipped",) and "outside the field" in eye.notes[-1]
    assert np.array_equal(eye.field, analyzed.field) and np.array_equal(eye.vessels, analyzed.vessels)
    assert eye.measurements == analyzed.measurements


def test_one_artery_painted_on_a_red_free_photo_leaves_the_rest_traced(photo):
    before = retivas.analyze(photo[..., 1])
    eye = apply_overrides(before, [along_longest_vessel(before, "artery")])
    assert {segment["kind"] for segment in eye.segments} == {"artery", "vessel"}
    assert (before.flags, eye.flags) == ((), ("unclassed_vessels",))
    assert traced_length(eye) == pytest.approx(traced_length(before), rel=0.05)
    for name in ("vessel_fractal_dimension", "vessel_tortuosity"):
        assert eye.measurements[name] == pytest.approx(before.measurements[name], rel=0.02)


def test_a_stroke_with_no_class_stays_traced(analyzed):
    eye = apply_overrides(analyzed, [along_longest_vessel(analyzed, "vessel")])
    assert sum(segment["length_px"] for segment in eye.segments if segment["kind"] == "vessel") > 400
    assert traced_length(eye) == pytest.approx(traced_length(analyzed), rel=0.05)
