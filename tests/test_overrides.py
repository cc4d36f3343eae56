"""Users' masks and edits, laid over an eye."""

import pickle

import numpy as np
import pytest

import retivas
from retivas.io.masks import ARTERY_BIT, VEIN_BIT
from retivas.overrides import Brush, Cup, Disc, Fovea, Stroke, Swap, VesselMask, apply_overrides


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
    assert "unclassed_vessels" in set(eye.flags) - set(before.flags)
    assert traced_length(eye) == pytest.approx(traced_length(before), rel=0.05)
    for name in ("vessel_fractal_dimension", "vessel_tortuosity"):
        assert eye.raw_measurements[name] == pytest.approx(before.raw_measurements[name], rel=0.02)


def test_a_stroke_with_no_class_stays_traced(analyzed):
    eye = apply_overrides(analyzed, [along_longest_vessel(analyzed, "vessel")])
    assert sum(segment["length_px"] for segment in eye.segments if segment["kind"] == "vessel") > 400
    assert traced_length(eye) == pytest.approx(traced_length(analyzed), rel=0.05)


def drawn_on(eye, *edits):
    """The map after strokes on a retina with no vessels."""
    blank = VesselMask(np.zeros_like(eye.retina.codes), has_classes=True)
    return apply_overrides(eye, [blank, *edits]).retina.codes


@pytest.mark.parametrize("width", [1, 2, 3, 5, 7, 20])
@pytest.mark.parametrize("row", [400, 400.3, 400.5])
def test_a_stroke_is_as_wide_as_the_brush(analyzed, width, row):
    codes = drawn_on(analyzed, Brush("draw", "vein", [Stroke(width, [(300, row), (500, row)])]))
    assert np.count_nonzero(codes[:, 400]) == width


def test_a_stroke_that_an_earlier_release_stored_keeps_its_width_and_its_cut(analyzed):
    vein, artery = Stroke(5, [(300, 400), (500, 400)]), Stroke(5, [(400, 300), (400, 500)])
    codes = drawn_on(analyzed, Brush("paint", "vein", [vein]), Brush("paint", "artery", [artery]))
    assert (np.count_nonzero(codes[:, 350]), codes[400, 400]) == (7, ARTERY_BIT)


def test_an_artery_across_a_vein_is_a_crossing_and_one_along_it_replaces_it(analyzed):
    vein = Brush("draw", "vein", [Stroke(7, [(300, 400), (500, 400)])])
    across, along = ([(370, 360), (430, 440)], [(350, 400), (450, 401)])
    for points, expected in ((across, ARTERY_BIT | VEIN_BIT), (along, ARTERY_BIT), ([(400, 400)], ARTERY_BIT)):
        assert drawn_on(analyzed, vein, Brush("draw", "artery", [Stroke(7, points)]))[400, 400] == expected


def test_nothing_is_drawn_outside_the_field(analyzed):
    codes = drawn_on(analyzed, Brush("draw", "vein", [Stroke(30, [(-20, -20), (400, 400)])]))
    assert codes[300, 300] and not codes[~analyzed.field].any()


def test_a_stroke_on_a_swapped_vessel_joins_it_and_leaves_other_swaps(analyzed):
    def longest(kind):
        return max(analyzed.retina.vessels(kind), key=lambda vessel: len(vessel.points))

    vein, artery = longest("vein"), longest("artery")
    place = complex(max((each.stations.places for each in vein.segments), key=len)[2])
    dot = Brush("draw", "artery", [Stroke(2, [(place.real, place.imag)])])
    swaps = [Swap.of(vein.segments), Swap.of(artery.segments)]
    before, after = (apply_overrides(analyzed, edits).retina for edits in (swaps, [*swaps, dot]))
    assert np.mean((after.codes != before.codes)[analyzed.vessels]) < 0.01
    assert after.traced.codes[round(place.imag), round(place.real)] == ARTERY_BIT
    assert {segment.kind for segment in after.segments() if segment.grade.is_swapped} == {"vein"}


def test_a_cup_can_be_removed_and_a_graded_eye_pickled(analyzed):
    eye = apply_overrides(analyzed, [Cup("cup", 0, 0, 0), Swap.of(analyzed.retina.segments("vein")[:1])])
    assert eye.cup is None and eye.raw_measurements["cup_disc_ratio"] is None
    assert pickle.loads(pickle.dumps(eye)).measurements == eye.measurements
