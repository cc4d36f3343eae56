"""Folders as the released versions wrote them. They are users' work, so they must open in every later release.

released.zip has the example photo at 448 pixels as photos/a.jpg, mirrored as x/b.jpg and upside down as c.jpg, and:

- format_1: `analyze --method fcm` at commit 78da89c.
- format_2: `analyze --manifest m.csv --pixel-size-um 30` at 8a8329a. In its viewer, a.jpg got a swap, a stroke, a disc
  and a fovea and was accepted, x/b.jpg was accepted, and c.jpg was excluded.
- format_2_own_masks: `analyze photos/a.jpg --artery-vein masks` at 8a8329a.
"""

import json
import os
import shutil
import sys
from contextlib import closing
from itertools import count

import pytest

import retivas
from retivas.store.labels import reviewed_eyes
from retivas.store.migrate import open_folder

NEW_COLUMNS = {"flags", "made_with", "supplied_masks"}


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and "sqlite" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def convert(folder):
    open_folder(folder).close()


def test_format_2_opens_whole(released, read_table):
    out = released / "format_2"
    rows, files = read_table(out), contents(out)
    rows[0]["'+site"], rows[3]["'+site"] = "Z\u00fcrich", "Bern"  # its viewer had blanked these in the table
    convert(out)
    for old, new in zip(rows, read_table(out), strict=True):
        old["manifest_flags"] = old.pop("flags")
        assert {name: cell for name, cell in new.items() if name in old} == old
        assert not any(cell for name, cell in new.items() if name not in {*old, *NEW_COLUMNS})
    kept = {name: content for name, content in files.items() if name.endswith(".png")}
    kept["segments.csv"] = (
        files["segments.csv"].replace(b"\n", b",,\n").replace(b",,\n", b",calibre_share,artery_chance\n", 1)
    )
    assert kept.items() <= contents(out).items()
    assert not any((out / name).exists() for name in ("records", "landmarks", "segments", "photos.json", "set_aside"))
    first, second = reviewed_eyes(out)
    assert (first.vessels, first.fovea) == (out / "corrected" / "vessels" / "a.jpg.png", (230, 218))
    assert (second.name, second.vessels) == ("x/b.jpg", out / "vessels" / "x" / "b.jpg.png")


def test_a_converted_eye_can_be_corrected_further(released, study):
    study.home = released
    (released / "format_2").rename(study.out)
    row = study.review("a.jpg", {"action": "undo"}, review="accepted")
    assert (row["review"], row["pixel_size_um"], round(row["disc_diameter_px"])) == ("accepted", 29, 60)
    assert row["fovea_x_px"] != 230


def test_a_new_run_keeps_format_2s_work_and_options_but_not_its_acceptances(released, study, read_table):
    out = released / "format_2"
    accepted_density = float(read_table(out)[0]["vessel_density"])
    (released / "photos" / "c.jpg").rename(released / "photos" / "d.jpg")
    rows = {row["image"]: row for row in retivas.Cohort(released / "photos", out, parameters={"threshold": 0.3})}
    first, second, third = (rows[name] for name in ("a.jpg", "x/b.jpg", "d.jpg"))
    assert [first[name] for name in ("id", "+site", "pixel_size_um", "eye_source")] == [
        "007",
        "Z\u00fcrich",
        29,
        "manifest",
    ]
    assert [first[name] for name in ("review", "review_note", "fovea_x_px")] == ["", "seen twice", 230]
    assert (first["flags"], second["flags"], second["pixel_size_um"]) == ("review_outdated", "review_outdated", 30)
    assert (third["review"], third["review_note"]) == ("excluded", "upside down")
    (record,) = json.loads((out / "corrections" / "a.jpg.json").read_text())["acceptances"]
    assert record["values"]["vessel_density"] == pytest.approx(accepted_density, rel=1e-5)
    assert record["made_with"]["retivas_version"] == "0.2.0"


def test_corrections_copied_from_format_2_apply_but_are_no_acceptance_of_a_new_result(released, study):
    study.run(released / "photos" / "a.jpg", forget="all")
    shutil.copytree(released / "format_2" / "corrections", study.out / "corrections")
    row = study.run(released / "photos" / "a.jpg")["a.jpg"]
    assert (row["fovea_x_px"], row["review"], row["flags"]) == (230, "", "review_outdated")


def test_format_2s_supplied_masks_are_not_dropped_in_silence(released):
    photo, out = released / "photos" / "a.jpg", released / "format_2_own_masks"
    with pytest.raises(retivas.RetivasError, match="masks of your own"):
        retivas.Cohort(photo, out)
    for options in ({"artery_vein": released / "masks"}, {}):
        (row,) = retivas.Cohort(photo, out, **options)
        assert row["supplied_masks"].startswith("artery_vein")


def test_what_a_user_changed_in_format_2_is_kept(released):
    out = released / "format_2"
    mine = {
        "results.csv": b"1",
        "segments/a.jpg.csv": b"2\n",
        "records/notes.txt": b"3",
        "corrections/c.jpg.json": b"{",
    }
    for name, content in mine.items():
        (out / name).write_bytes(content)
    (out / ".results.csv.seal").unlink()
    with closing(open_folder(out)) as folder:
        assert "damaged" in folder.row("c.jpg")["message"]
    assert set(mine.values()) <= set(contents(out).values())


def test_format_1_opens_whole(released, read_table):
    out = released / "format_1"
    rows, files = read_table(out), contents(out)
    convert(out)
    assert all(old.items() <= new.items() for old, new in zip(rows, read_table(out), strict=True))
    assert set(files.values()) - {files["retivas.json"]} <= set(contents(out).values())


def test_an_edited_table_of_format_1_is_set_aside(released, study):
    out = released / "format_1"
    (out / "results.csv").write_bytes(edited := b"image;grade\nM\xfcller.jpg;3\n")
    with closing(open_folder(out)) as folder:
        assert [entry.image for entry in folder.index.entries()] == ["a.jpg", "c.jpg", "x/b.jpg"]
    assert sum(row["status"] == "ok" for row in retivas.Cohort(released / "photos", out)) == 3
    assert (out / "set_aside" / "1" / "results.csv").read_bytes() == edited


def test_a_users_folder_under_a_newer_name_is_not_taken_over(released):
    (released / "format_1" / "disc").mkdir()
    with pytest.raises(retivas.RetivasError, match=r"'disc'.*rename it"):
        convert(released / "format_1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_a_conversion_can_be_killed_before_any_change_of_a_file(released, name):
    def convert_and_die(folder, steps):
        changes = count()

        def die_in_time(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(changes) == steps:
                os._exit(9)

        sys.addaudithook(die_in_time)
        try:
            convert(folder)
        finally:
            os._exit(0)

    convert(whole := shutil.copytree(released / name, released / "whole"))
    for steps in count():
        folder = shutil.copytree(released / name, released / "killed")
        if not (child := os.fork()):
            convert_and_die(folder, steps)
        was_killed = os.waitpid(child, 0)[1]
        convert(folder)
        assert contents(folder) == contents(whole), steps
        shutil.rmtree(folder)
        if not was_killed:
            break
    assert steps > 10
