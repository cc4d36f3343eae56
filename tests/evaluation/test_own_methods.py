"""Anyone's method in the benchmark, as a folder or as a function."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import retivas

IDS = ("11L", "12L", "13L")


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95)


@pytest.fixture
def chase(tmp_path, eye):
    for id in IDS:
        save(tmp_path / "set" / f"Image_{id}.jpg", eye.pixels)
        save(tmp_path / "set" / f"Image_{id}_1stHO.png", eye.vessels)
        save(tmp_path / "perfect" / "CHASE_DB1" / f"Image_{id}_unet.png", eye.vessels)
        save(tmp_path / "perfect" / "DRIVE" / f"Image_{id}_unet.png", ~eye.vessels)
    return tmp_path / "set"


def rows_of(rows, subset="11-14"):
    return {row["source"]: row for row in rows if row["subset"] == subset and row["pixels"] == "field"}


def test_a_folder_and_a_function_are_scored_compared_and_drawn(chase, tmp_path, eye):
    left_half = eye.vessels & (np.arange(480) < 240)
    expected = 2 * left_half.sum() / (left_half.sum() + eye.vessels.sum())
    others = {"perfect": tmp_path / "perfect", "_half $x^$": lambda pixels: 0.1 + 0.8 * left_half}
    result = retivas.benchmark(chase, [], others=others, jobs=2)
    rows = rows_of(result.rows)
    assert (rows["perfect"]["dice"], rows["_half $x^$"]["dice"]) == pytest.approx((1, expected), abs=0.005)
    assert np.isnan(rows["perfect"]["roc_auc"]) and rows["_half $x^$"]["roc_auc"] > 0.7
    paired = result.compare("perfect", "_half $x^$", ["dice"]).rows[0]
    assert (paired["difference"], paired["higher"]) == pytest.approx((1 - expected, 3), abs=0.005)
    for path in retivas.draw_benchmark(result, tmp_path / "figures", "svg"):
        assert "perfect" in path.read_text() and "_half" in path.read_text()


def test_both_presets_and_a_folder_in_one_command(retivas_command, chase, tmp_path):
    (tmp_path / "perfect" / "CHASE_DB1" / "Image_12L_unet.png").unlink()
    run = retivas_command(
        *("benchmark", chase, "--method", "fcm", "--method", "fcm:paper", "--masks", f"@mine={tmp_path / 'perfect'}"),
        *("--against", "@mine", "--format", "json", "-j", 1, "--figures", tmp_path / "f", "--figure-format", "pdf"),
    )
    report = json.loads(run.out)
    rows = rows_of(report["rows"])
    assert list(rows) == ["retivas fcm", "retivas fcm:paper", "@mine"]
    assert report["parameters"]["fcm"] != report["parameters"]["fcm:paper"]
    assert (rows["@mine"]["photos"], rows["@mine"]["missing"]) == (2, 1)
    assert "@mine lacks 1" in run.err
    paired = rows_of(report["rows"], "11-14, paired")["retivas fcm"]
    assert (paired["against"], paired["photos"], paired["lower"]) == ("@mine", 2, 2)
    assert (tmp_path / "f" / "CHASE_DB1-zoom.pdf").read_bytes().startswith(b"%PDF")


def test_each_report_format_keeps_a_name_as_text(retivas_command, chase, tmp_path):
    for suffix, shown in ((".tex", r"@a\&b"), (".md", r"@a\&b"), (".csv", "'@a&b")):
        report = tmp_path / f"report{suffix}"
        arguments = "--method", "none", "--masks", f"@a&b={tmp_path / 'perfect'}", "--per-photo", "-j", 1
        assert retivas_command("benchmark", chase, *arguments, "-o", report).status == 0
        assert shown in report.read_text()
    with report.open() as stream:
        assert sum(row["image"] == "Image_12L.jpg" for row in csv.DictReader(stream)) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"others": {"mine": lambda pixels: np.zeros((5, 7))}}, "mine: the mask is 7 x 5"),
        ({"others": {"mine": lambda pixels: None}}, "2-D array"),
        ({"others": {"mine": "absent"}}, "does not exist"),
        ({"others": {"mine": 3}}, "folder or a function"),
        ({"others": {"second observer": "."}}, "choose another"),
        ({"methods": "fcm:fast"}, "no preset"),
        ({"methods": "fcm", "against": "pcnn"}, "retivas fcm"),
        ({}, "nothing to score"),
    ],
)
def test_mistakes_are_named(chase, call, cause):
    with pytest.raises(retivas.RetivasError, match=cause):
        retivas.benchmark(chase, **{"methods": [], **call})


def test_an_artery_vein_map_keeps_its_own_classes(tmp_path, photo, analyzed):
    save(tmp_path / "GAVE" / "test" / "images" / "a.png", photo)
    save(tmp_path / "GAVE" / "test" / "av" / "a.png", analyzed.artery_vein)
    result = retivas.benchmark(tmp_path, [], others={"swapped": lambda pixels: analyzed.artery_vein[..., ::-1]})
    by_subset = {row["subset"]: row for row in result.rows}
    assert by_subset["test"]["dice"] == 1
    assert by_subset["test, artery/vein"]["right_class"] == 0
    assert by_subset["test, agreement"]["source"] == "swapped"


def test_two_folders_are_compared_photo_by_photo(retivas_command, chase, tmp_path, eye):
    for id in IDS:
        save(tmp_path / "empty" / f"Image_{id}.png", np.zeros_like(eye.vessels))
    folders = tmp_path / "perfect" / "CHASE_DB1", tmp_path / "empty"
    perfect, empty = (retivas.evaluate_folders(folder, chase) for folder in folders)
    assert (perfect.summary["mean"]["dice"], empty.summary["mean"]["dice"]) == (1, 0)
    report = json.loads(retivas_command("evaluate", folders[0], chase, "--against", folders[1], "--format", "json").out)
    assert next(row for row in report["paired"] if row["metric"] == "dice")["difference"] == 1
