import csv
import gzip
import io
import json

import numpy as np
import pytest
from PIL import Image


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wb") if path.suffix == ".gz" else path.open("wb") as stream:
        Image.fromarray(pixels).save(stream, "PNG")


@pytest.fixture
def folders(tmp_path, eye):
    for number, mask in (("01", eye.vessels), ("02", np.zeros_like(eye.vessels))):
        save(tmp_path / "masks" / f"{number}_test.png", mask)
        save(tmp_path / "truth" / f"{number}_manual1.png", eye.vessels)
        save(tmp_path / "field" / f"{number}_test_mask.png", eye.field)
    return tmp_path / "masks", tmp_path / "truth", tmp_path / "field"


def test_every_format_says_which_pixels_count(retivas_command, folders, tmp_path):
    masks, truth, field = folders
    assert "Pixels counted: whole image" in retivas_command("evaluate", masks, truth).out
    rows = list(csv.DictReader(io.StringIO(retivas_command("evaluate", masks, truth, "--format", "csv").out)))
    assert [(row["image"], row["pixels"], row["dice"]) for row in rows[1:3]] == [
        ("02_test.png", "whole image", "0"),
        ("mean", "whole image", "0.5"),
    ]
    assert retivas_command("evaluate", masks, truth, "--field", field, "-o", tmp_path / "a.json").status == 0
    report = json.loads((tmp_path / "a.json").read_text())
    assert (report["pixels"], report["mean"]["dice"], report["photos"][1]["precision"]) == ("field", 0.5, None)


def test_what_cannot_be_scored_is_named(retivas_command, folders, eye):
    masks, truth, _ = folders
    save(masks / "03_test.png", eye.vessels)
    save(masks / "02_test.png", ~eye.vessels)
    save(truth / "04_manual1.png", eye.vessels)
    save(masks / "05.png", eye.vessels)
    save(truth / "05.png", eye.pixels)
    run = retivas_command("evaluate", masks, truth)
    assert run.status == 1
    assert "Scored 1 of 4" in run.out
    for words in ("03_test.png: no truth", "inverted", "04_manual1.png", "a photo"):
        assert words in run.err


def test_a_tools_name_on_every_mask_is_disregarded(retivas_command, folders):
    masks, truth, _ = folders
    for path in list(masks.iterdir()):
        path.rename(path.with_stem(f"{path.stem}_unet"))
    assert "Scored 2 of 2" in retivas_command("evaluate", masks, truth).out


def test_labels_are_refused_as_a_field(retivas_command, folders):
    assert "Scored 0 of 2" in retivas_command("evaluate", *folders[:2], "--field", folders[1]).out


def test_an_output_folder_is_scored_by_its_vessels(retivas_command, folders, eye, tmp_path):
    save(tmp_path / "01_test.png", eye.pixels)
    out = tmp_path / "out"
    retivas_command("segment", tmp_path / "01_test.png", "-o", out)
    report = json.loads(retivas_command("evaluate", out, folders[1], "--field", out, "--format", "json").out)
    assert (report["scored"], report["no_mask"]) == (1, ["02_manual1.png"])
    assert report["mean"]["dice"] > 0.75
    assert retivas_command("evaluate", out, folders[1], "-o", out / "results.csv").status == 2


def test_benchmark_sets_ours_beside_the_observer_and_the_papers(retivas_command, tmp_path, eye):
    for name, pixels in (("im0001", eye.pixels), ("ah/im0001.ah", eye.vessels), ("vk/im0001.vk", eye.vessels)):
        save(tmp_path / f"{name}.ppm.gz", pixels)
    rows = json.loads(retivas_command("benchmark", tmp_path, "--method", "fcm", "--format", "json").out)["rows"]
    rows = {(row["source"], row["pixels"]): row for row in rows}
    assert rows["second observer", "field"]["dice"] == 1
    assert rows["retivas fcm", "field"]["accuracy"] < rows["retivas fcm", "whole image"]["accuracy"]
    assert rows["Memari 2019", "whole image (inferred)"]["accuracy"] == 0.951
    assert "STARE" in retivas_command("benchmark", tmp_path).out


def test_benchmark_names_the_sets_that_it_knows(retivas_command, tmp_path):
    run = retivas_command("benchmark", tmp_path)
    assert run.status == 2
    assert "CHASE_DB1" in run.err


@pytest.mark.parametrize(("version", "status"), [(1, 0), (99, 2)])
def test_format_1_opens_and_a_newer_one_is_refused(retivas_command, folders, eye, tmp_path, version, status):
    out = tmp_path / "stored"
    save(out / "vessels" / "01_test.tif.png", eye.vessels * np.uint8(255))
    record = {"format_version": version, "retivas_version": "0.1.0", "command": "segment", "method": "net", "seed": 0}
    (out / "retivas.json").write_text(json.dumps(record))
    run = retivas_command("evaluate", out, folders[1])
    assert run.status == status
    assert "Scored 1 of 1" in run.out or "newer retivas" in run.err
