"""What a grader does to the vessels behind CRAE and CRVE, through the session that the page talks to."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import retivas
from retivas.errors import RetivasError
from retivas.measure.calibre_vessels import chosen_vessels
from retivas.viewer.actions import anchor_of, next_fork
from retivas.viewer.messages import Change
from retivas.viewer.session import ReviewSession


class Grader:
    def __init__(self, session, name="a.png"):
        self.session, self.name = session, name

    @property
    def eye(self):
        return self.session.eye(self.name)

    @property
    def values(self):
        return self.eye.calibres.raw

    def vessels(self, kind, least_share=0.5):
        return [each for each in chosen_vessels(self.eye.retina, least_share) if each.course.kind == kind]

    def do(self, action, segment=None, **fields):
        place = dict(zip("xy", anchor_of(segment), strict=True)) if segment else {}
        edit = {"action": action, **place, **fields}
        self.session.edit(self.name, Change(version=self.session.version(self.name), edit=edit))
        return self.values

    def share_of(self, vessel):
        vessels = chosen_vessels(self.eye.retina, 0)
        return sum(each.share for each in vessels if each.course.places[0] == vessel.course.places[0])


@pytest.fixture
def grader(out):
    session = ReviewSession(out)
    with closing(session.folder):
        yield Grader(session)
        session.save()


def course_widths(retina):
    return sorted(each.course.widths.tolist() for each in chosen_vessels(retina, 0))


def check_every_swap(grader):
    first, values, widths = grader.eye.retina, grader.values, course_widths(grader.eye.retina)
    for vessel in chosen_vessels(first):
        grader.do("swap", vessel.segment)
        now, tree = grader.eye.retina, vessel.course.segments[:1]
        for segment in tree:
            tree += segment.daughters
        pairs = list(zip(first.segments(), now.segments(), strict=True))
        assert {before for before, after in pairs if before.kind != after.kind} == set(tree)
        assert all(before.width == after.width for before, after in pairs) and course_widths(now) == widths
        assert np.array_equal(now.codes > 0, first.codes > 0)
        x, y = np.rint(anchor_of(vessel.segment)).astype(int)
        assert now.codes[y, x] == 3 - first.codes[y, x] or first.codes[y, x] == 3
        assert grader.do("swap", vessel.segment) == values and not grader.eye.edits


def test_a_swap_changes_one_vessels_class_and_nothing_else(grader):
    check_every_swap(grader)


def test_the_same_where_vessels_touch(data, tmp_path):
    list(retivas.Cohort(data / "DRIVE" / "test" / "images" / "02_test.tif", tmp_path))
    session = ReviewSession(tmp_path)
    with closing(session.folder):
        check_every_swap(Grader(session, "02_test.tif"))
        session.save()


def test_a_second_swap_takes_the_first_back_also_after_others(grader):
    artery, vein, codes = (
        grader.vessels("artery")[0].segment,
        grader.vessels("vein")[0].segment,
        grader.eye.retina.codes,
    )
    first, only_vein = grader.values, grader.do("swap", vein)
    grader.do("undo")
    assert grader.do("swap", artery) != first
    assert grader.do("swap", vein) != only_vein == grader.do("swap", artery)
    assert grader.do("swap", vein) == first and np.array_equal(grader.eye.retina.codes, codes)


def test_one_segment_can_be_swapped(grader):
    before = grader.eye.retina.segments()
    middle = next(each.segments[1] for each in grader.eye.retina.vessels() if len(each.segments) > 2)
    grader.do("swap_segment", middle)
    pairs = zip(before, grader.eye.retina.segments(), strict=True)
    assert [old for old, new in pairs if old.kind != new.kind] == [middle]


def test_a_tick_takes_a_vessel_out_or_gives_it_a_place(grader):
    first, widest = grader.values, grader.vessels("artery")[0]
    without = grader.do("tick", widest.segment)
    assert grader.share_of(widest) == 0
    assert without["crae_px"] < first["crae_px"]
    assert without["crve_px"] == pytest.approx(first["crve_px"], rel=0.02)  # it had a small chance of being a vein
    grader.do("tick", widest.segment)
    assert grader.share_of(widest) == pytest.approx(widest.share)

    twig = min(grader.vessels("vein", least_share=0), key=lambda vessel: (vessel.share, vessel.width))
    assert twig.share < 0.5
    grader.do("tick", twig.segment)
    assert grader.share_of(twig) == pytest.approx(1)
    assert sum(each.share for each in grader.vessels("vein", least_share=0)) <= 6 + 1e-9


def test_daughters_take_their_trunks_place(grader):
    retina, first = grader.eye.retina, grader.values
    trunk = next(each for each in chosen_vessels(retina) if each.share > 0.5 and next_fork(retina, each))
    fork = retina.segments().index(next_fork(retina, trunk))
    assert grader.do("daughters", trunk.segment) != first
    daughters = grader.eye.retina.segments()[fork].daughters
    courses = [each.course for each in chosen_vessels(grader.eye.retina, 0) if each.course.segments[0] in daughters]
    assert grader.share_of(trunk) == 0 and len(courses) > 1 and all(each.is_taken_whole for each in courses)
    assert grader.do("daughters", trunk.segment) == first


def test_choices_are_stored_by_place_and_outlast_a_new_run(grader, out, read_table):
    vein, artery = grader.vessels("vein")[0], grader.vessels("artery")[0]
    (x, y), first = anchor_of(vein.segment), grader.values
    grader.do("width", vein.segment, edges=[(x - 1, y), (x + 1, y)])
    assert grader.do("width", vein.segment, edges=[(x - 9, y - 12), (x + 9, y + 12)])["crve_px"] > first["crve_px"]
    grader.do("tick", grader.vessels("artery")[1].segment)
    disc = grader.eye.retina.disc
    grader.do("cup", x=disc.centre[0], y=disc.centre[1], diameter=disc.diameter / 4)
    shown = grader.do("swap", artery.segment)
    grader.session.save()
    stored = json.loads((out / "corrections" / "a.png.json").read_text())["edits"]
    assert [edit["action"] for edit in stored] == ["width", "tick", "cup", "swap"]

    list(retivas.Cohort(out.parent / "photos" / "a.png", out, pixel_size_um=17, raw=True))
    (row,) = read_table(out)
    assert float(row["avr"]) == pytest.approx(shown["avr"], rel=1e-4)
    assert "30" in [each["calibre_width_px"] for each in read_table(out, "segments.csv")]
    cup = np.array(Image.open(out / row["cup"])) > 0
    assert row["cup"].startswith("corrected/") and cup.sum() == pytest.approx(np.pi * disc.diameter**2 / 64, rel=0.1)


def test_requests_that_come_at_once_get_one_set_of_vessels(grader):
    def vessels(_):
        with grader.session.measuring("a.png") as eye:
            return [each.course for each in chosen_vessels(eye.retina)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(vessels, range(4))
    assert first and all(each == first for each in others)


def test_undo_and_redo(grader):
    segment, first = grader.vessels("vein")[0].segment, grader.values
    swapped = grader.do("swap", segment)
    grader.do("swap", segment)
    assert [grader.do(step) for step in ("undo", "undo", "redo")] == [swapped, first, swapped]
    grader.do("fovea", x=400, y=400)
    with pytest.raises(RetivasError, match="nothing to redo"):
        grader.do("redo")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"action": "fovea", "x": -40, "y": 400}, "outside the photo"),
        ({"action": "fovea", "x": 5, "y": 5}, "outside the photo"),
        ({"action": "disc", "x": 400, "y": 900, "diameter": 90}, "outside the photo"),
        ({"action": "cup", "x": 400, "y": 400, "diameter": 30}, "within the disc"),
        ({"action": "swap", "x": 2, "y": 2}, "no traced vessel"),
    ],
)
def test_an_edit_in_an_impossible_place_is_refused(grader, out, edit, reason):
    with pytest.raises(RetivasError, match=reason):
        grader.do(**edit)
    assert not (out / "corrections").exists()
