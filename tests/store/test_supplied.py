"""What the user gives with a run: it is remembered, recorded, and goes to the right photo."""

import hashlib
import json
import shutil

import cv2
import pytest
from PIL import Image

import retivas
from retivas.io.models import VESSELS, shipped
from retivas.store.migrate import open_folder


@pytest.fixture
def given(study):
    (study.home / "m.csv").write_text("image,id,pixel_size_um\na.png,007,29\nb.png,008,\n")
    (study.home / "maps").mkdir()
    for name in ("a.png", "b.png"):
        shutil.copy(study.out / "artery_vein" / f"{name}.png", study.home / "maps" / name)
    study.run(manifest=study.home / "m.csv", pixel_size_um=31, artery_vein=study.home / "maps")


def test_the_folder_remembers_says_so_and_can_forget(study, given, retivas_command, read_table):
    def run(*options):
        done = retivas_command("analyze", study.photos, "-o", study.out, *options)
        return [
            (row.get("id"), row["pixel_size_um"], bool(row["supplied_masks"])) for row in read_table(study.out)
        ], done.err

    rows, said = run()
    assert rows == [("007", "29", True), ("008", "31", True)]
    assert all(each in said for each in ("--manifest", "--pixel-size-um 31", "--artery-vein", "2 from an earlier run"))
    assert run("--forget", "pixel-size-um", "--forget", "artery-vein")[0] == [("007", "29", False), ("008", "", False)]
    assert "the choices are" in run("--forget", "x")[1]
    assert run("--forget", "all")[0] == run()[0] == [(None, "", False)] * 2


def test_a_remembered_manifest_is_read_again_and_outlives_its_file(study, given):
    (study.home / "m.csv").write_text("image,id\na.png,new\n")
    assert study.run()["a.png"]["id"] == "new"
    (study.home / "m.csv").unlink()
    assert study.run()["a.png"]["id"] == "new"


def test_remembered_masks_move_with_the_study_and_are_missed_if_gone(study, given):
    study.home = study.home.rename(study.home.with_name("moved"))
    written = (study.out / "vessels" / "a.png.png").stat().st_mtime_ns
    assert study.run()["a.png"]["supplied_masks"]
    assert (study.out / "vessels" / "a.png.png").stat().st_mtime_ns == written
    shutil.rmtree(study.home / "maps")
    with pytest.raises(retivas.RetivasError, match="--forget artery-vein"):
        study.run()


def test_what_is_remembered_does_not_pass_to_a_namesake(study, given):
    (study.home / "v2").mkdir()
    shutil.copy(study.photos / "b.png", study.home / "v2" / "a.png")
    with pytest.raises(retivas.RetivasError, match="another photo"):
        study.run(study.home / "v2")


def test_what_is_remembered_does_not_pass_between_photos_that_swap_names(study, given):
    Image.open(study.photos / "a.png").save(study.photos / "a.png", compress_level=1)
    assert study.run()["a.png"]["status"] == "ok"  # the same picture in another file
    for old, new in (("a", "t"), ("b", "a"), ("t", "b")):
        (study.photos / f"{old}.png").rename(study.photos / f"{new}.png")
    with pytest.raises(retivas.RetivasError, match="another photo"):
        study.run()


def test_a_mask_for_another_folder_is_not_given_to_a_namesake(study):
    masks = study.home / "masks"
    for name in ("v2/a.png", "v2/b.png", "photos/b.png"):
        (masks / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(study.out / "vessels" / ("b.png.png" if "photos" in name else "a.png.png"), masks / name)
    rows = study.run(vessels=masks)
    assert "no vessels file" in rows["a.png"]["message"]
    assert rows["b.png"]["supplied_masks"] == f"vessels {sha256(masks / 'photos/b.png')[:16]}"


def test_manifest_columns_pass_through_a_review_whatever_their_names(study, read_table):
    (study.home / "m.csv").write_text("image,+site,net_income\na.png,Bern,5\n")
    study.run(manifest=study.home / "m.csv")
    study.review("a.png", {"action": "fovea", "x": 222, "y": 211}, review="accepted")
    row = read_table(study.out)[0]
    assert (row["'+site"], row["net_income"], row["review"]) == ("Bern", "5", "accepted")


def test_a_manifest_column_and_a_methods_choice_may_share_a_name(study):
    (study.home / "m.csv").write_text("image,threshold_level\na.png,mine\n")
    row = study.run(manifest=study.home / "m.csv", method="threshold")["a.png"]
    assert (row["threshold_level"], row["threshold_level_chosen"]) == ("mine", 0.54)


def test_a_result_records_what_made_it(study, given, monkeypatch):
    folder = open_folder(study.out)
    made_with = folder.get("a.png").made_with
    assert made_with["masks"]["artery_vein"]["sha256"] == sha256(study.home / "maps" / "a.png")
    assert made_with["shipped_weights"] == {path.name: sha256(path) for path in shipped(VESSELS).parent.iterdir()}
    assert f"opencv {cv2.__version__}; numpy" in folder.row("a.png")["made_with"]
    assert json.loads((study.out / "retivas.json").read_text())["libraries"] == made_with["libraries"]
    folder.close()
    monkeypatch.setattr("retivas.batch.job.library_versions", lambda: {"opencv": "99"})
    assert study.run()["a.png"]["made_with"].endswith("opencv 99")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
