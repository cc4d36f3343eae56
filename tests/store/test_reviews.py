"""A reviewer's work follows its photo, and holds only for the result that was seen."""

import json
import shutil

import numpy as np
import pytest
from dicoms import write_dicom
from PIL import Image

import retivas
from retivas.store.labels import reviewed_eyes

FOVEA = {"action": "fovea", "x": 222, "y": 211}
STROKE = {"action": "paint", "label": "vein", "strokes": [{"width": 5, "points": [[210, 225], [250, 225]]}]}
OTHER = {"parameters": {"threshold": 0.25}}


def review_flags(row):
    return ";".join(flag for flag in row["flags"].split(";") if flag.startswith(("review_", "edits_")))


def work_in(row):
    return row["review"] or None, row["review_note"] or None, row["corrected"] and row["fovea_x_px"]


@pytest.mark.parametrize("verdict", ["excluded", "accepted"])
def test_work_follows_a_rename_a_move_and_a_clash_of_names(study, small_photo, verdict, read_table):
    study.review("a.png", FOVEA, review=verdict, note="mine")
    (study.photos / "x").mkdir()
    (study.photos / "a.png").rename(study.photos / "x" / "c.png")
    assert work_in(study.run()["x/c.png"]) == (verdict, "mine", 222)

    (study.home / "more" / "x").mkdir(parents=True)
    Image.fromarray(small_photo[::-1]).save(study.home / "more" / "x" / "c.png")
    rows = study.run(study.home / "more", study.photos)
    assert work_in(rows["photos/x/c.png"]) == (verdict, "mine", 222)
    assert work_in(rows["more/x/c.png"]) == (None, None, None)
    assert [row["review"] for row in read_table(study.out)] == ["", "", verdict]
    assert work_in(study.run()["x/c.png"]) == (verdict, "mine", 222)


def test_two_photos_swap_their_names(study):
    study.review("a.png", FOVEA, review="excluded")
    study.review("b.png", review="accepted")
    for old, new in (("a", "t"), ("b", "a"), ("t", "b")):
        (study.photos / f"{old}.png").rename(study.photos / f"{new}.png")
    rows = study.run()
    assert [work_in(rows[name]) for name in ("a.png", "b.png")] == [("accepted", None, None), ("excluded", None, 222)]


def test_work_outlasts_a_rewritten_dicom_header(study, small_photo):
    write_dicom(study.photos / "c.dcm", small_photo[::-1])
    study.run()
    study.review("c.dcm", FOVEA, review="accepted")
    write_dicom(study.photos / "c.dcm", small_photo[::-1], PatientName="Anonymous", PatientID="1")
    assert work_in(study.run()["c.dcm"]) == ("accepted", None, 222)


def test_one_of_two_copies_can_be_excluded(study):
    shutil.copy(study.photos / "a.png", study.photos / "twin.png")
    study.run()
    study.review("twin.png", review="excluded")
    (study.home / "more").mkdir()
    shutil.copy(study.photos / "b.png", study.home / "more" / "b.png")
    rows = study.run(study.photos, study.home / "more")
    assert [name for name, row in rows.items() if row["review"]] == ["photos/twin.png"]
    (study.photos / "twin.png").unlink()
    rows = study.run(study.photos, study.home / "more")
    assert not any(row["review"] for row in rows.values())
    assert [name for name, row in rows.items() if "review_of_copy" in review_flags(row)] == ["photos/a.png"]
    shutil.copy(study.photos / "a.png", study.photos / "twin.png")
    rows = study.run(study.photos, study.home / "more")
    assert (rows["photos/twin.png"]["review"], review_flags(rows["photos/a.png"])) == ("excluded", "")


def test_work_waits_while_another_photo_has_the_name(study, small_photo):
    study.review("a.png", FOVEA, note="first")
    Image.fromarray(small_photo[::-1]).save(study.photos / "a.png")
    row = study.run()["a.png"]
    assert (work_in(row), review_flags(row)) == ((None, None, None), "review_of_other_photo")
    study.review("a.png", note="second")
    Image.fromarray(small_photo).save(study.photos / "a.png", compress_level=1)
    assert work_in(study.run()["a.png"]) == (None, "first", 222)
    assert any("second" in path.read_text() for path in (study.out / "corrections").iterdir())


def test_a_stopped_run_never_shows_a_renamed_photo_without_its_exclusion(study, read_table):
    study.review("a.png", review="excluded")
    (study.photos / "a.png").rename(study.photos / "0.png")
    rows = iter(retivas.Cohort(study.photos, study.out, seed=1))
    assert next(rows)["image"] == "b.png"
    rows.close()
    assert "not processed yet" in read_table(study.out)[0]["message"]
    assert study.run(seed=1)["0.png"]["review"] == "excluded"


@pytest.mark.parametrize("options", [("--method", "fcm"), ("--parameters", "other.toml")])
def test_an_acceptance_holds_for_the_result_that_was_seen(study, retivas_command, read_table, monkeypatch, options):
    monkeypatch.chdir(study.home)
    (study.home / "other.toml").write_text("threshold = 0.25")
    seen, mask = study.review("a.png", review="accepted"), (study.out / "artery_vein" / "a.png.png").read_bytes()
    study.review("b.png", review="excluded")
    assert [eye.name for eye in reviewed_eyes(study.out)] == ["a.png"]

    run = retivas_command("analyze", "photos", "-o", "out", *options)
    assert "look at again, as their result is not the one that was reviewed: 1" in run.err
    assert [(row["review"], review_flags(row)) for row in read_table(study.out)] == [
        ("", "review_outdated"),
        ("excluded", ""),
    ]
    with pytest.raises(retivas.RetivasError, match="no eye"):
        reviewed_eyes(study.out)
    assert (study.out / "set_aside" / "1" / "artery_vein" / "a.png.png").read_bytes() == mask

    again = study.review("a.png", review="accepted")
    records = json.loads((study.out / "corrections" / "a.png.json").read_text())["acceptances"]
    assert (again["review"], review_flags(again)) == ("accepted", "")
    assert [each["values"]["vessel_density"] for each in records] == [seen["vessel_density"], again["vessel_density"]]


def test_an_acceptance_outlasts_what_leaves_the_result_as_it_was(study):
    study.review("a.png", STROKE, review="accepted")
    row = study.run(pixel_size_um=30, seed=3, overlays=True)["a.png"]
    assert (row["review"], review_flags(row), row["pixel_size_um"]) == ("accepted", "", 30)
    assert not (study.out / "set_aside").exists()


def test_an_edit_lifts_an_acceptance_until_it_is_undone(study):
    study.review("a.png", review="accepted")
    assert study.review("a.png", STROKE)["flags"] == "review_outdated"
    assert study.review("a.png", {"action": "undo"})["review"] == "accepted"
    assert not list((study.out / "corrected").rglob("*.png"))


def test_edits_on_another_result_are_applied_but_flagged_and_not_trained_on(study):
    study.review("a.png", STROKE, FOVEA)
    (labels,) = reviewed_eyes(study.out)
    assert labels.fovea == (222, 211) and np.array(Image.open(labels.artery_vein))[225, 230].tolist() == [0, 0, 255]
    finished = labels.artery_vein.read_bytes()
    row = study.run(**OTHER)["a.png"]
    assert (row["corrected"], review_flags(row)) == ("yes", "review_outdated")
    assert (study.out / "set_aside" / "1" / row["artery_vein"]).read_bytes() == finished
    with pytest.raises(retivas.RetivasError, match="no eye"):
        reviewed_eyes(study.out)


def test_a_review_that_is_moved_away_leaves_the_row(study):
    before = study.run()["a.png"]
    study.review("a.png", FOVEA, review="excluded")
    shutil.rmtree(study.out / "corrections")
    assert study.run()["a.png"] == before


def test_reviews_outlive_the_index(study):
    before = study.review("a.png", STROKE, review="accepted", note="mine")
    (study.out / "retivas.sqlite").write_bytes(b"damaged" * 1000)
    with pytest.raises(retivas.RetivasError, match="damaged: delete it"):
        study.run()
    (study.out / "retivas.sqlite").unlink()
    assert study.run()["a.png"] == before


@pytest.mark.parametrize(
    "edits", ['[{"action": "disc"}]', '[{"action": "fovea", "x": NaN, "y": 1}]', '[{"action": "x"}]', "[3]", "[{"]
)
def test_a_malformed_stored_edit_fails_its_row_alone(study, edits):
    study.review("a.png", review="excluded")
    file = study.out / "corrections" / "a.png.json"
    sound = file.read_text()
    file.write_text(sound.replace('"edits": []', f'"edits": {edits}'))
    rows = study.run()
    assert [rows[name]["status"] for name in ("a.png", "b.png")] == ["failed", "ok"]
    assert "corrections/a.png.json is damaged" in rows["a.png"]["message"]
    file.write_text(sound)
    assert study.run()["a.png"]["review"] == "excluded"


def test_moving_the_fovea_leaves_a_supplied_disc_as_it_is(study):
    disc = np.array(Image.open(study.out / "disc" / "a.png.png"))
    y, x = np.argwhere(disc).mean(axis=0).astype(int)
    disc[y - 4 : y + 4, x:] = 0  # a notch, which a hull would fill
    Image.fromarray(disc).save(study.home / "disc.png")
    study.run(study.photos / "a.png", disc=study.home / "disc.png")
    row = study.review("a.png", FOVEA)
    assert row["corrected"] == "yes" and np.array_equal(Image.open(study.out / row["disc"]), disc)
