import csv
import json

import numpy as np
import pytest
from PIL import Image
from skimage.data import retina

import retivas


@pytest.fixture
def photos(tmp_path, photo):
    folder = tmp_path / "my photos"
    (folder / "x").mkdir(parents=True)
    for name in ("a.png", "a.jpg", "x/a.png", "=1+1.png"):
        Image.fromarray(photo).save(folder / name, compress_level=1)
    return folder


def rows_of(folder):
    with (folder / "results.csv").open(encoding="utf-8") as stream:
        return {row["image"]: row for row in csv.DictReader(stream)}


def test_every_photo_gets_a_row_and_a_broken_one_stops_nothing(retivas_command, photos, photo):
    (photos / "broken.jpg").write_bytes((photos / "a.jpg").read_bytes()[:5000])
    out = photos / "out"
    for _ in range(2):  # the second run must not take the first one's masks for photos
        run = retivas_command("segment", photos, "-o", out, "--save-score")
        rows = rows_of(out)
        assert (run.status, run.out) == (1, "")
        assert list(rows) == ["'=1+1.png", "a.jpg", "a.png", "broken.jpg", "x/a.png"]
    assert (rows["broken.jpg"]["status"], rows["broken.jpg"]["vessels"]) == ("failed", "")
    assert "cut off" in rows["broken.jpg"]["message"]
    assert "broken.jpg" in run.err
    assert len({row["vessels"] for row in rows.values()}) == 5

    expected = retivas.segment(photo)
    vessels, field, score = (
        np.array(Image.open(out / rows["x/a.png"][name])) for name in ("vessels", "field", "score")
    )
    assert np.array_equal(vessels, expected.vessels * 255)
    assert np.array_equal(field, expected.field * 255)
    assert np.abs(score / 255 - expected.score).max() < 0.003


def test_two_jobs_write_what_one_job_writes(retivas_command, photos, tmp_path):
    contents = []
    for jobs in ("1", "2"):
        out = tmp_path / jobs
        assert retivas_command("segment", photos, "-o", out, "--jobs", jobs).status == 0
        contents.append({path.relative_to(out): path.read_bytes() for path in out.rglob("*.[cjp]*") if path.is_file()})
    assert contents[0] == contents[1]


def test_a_parameter_file_is_used_and_recorded(retivas_command, photos, tmp_path):
    (tmp_path / "a.toml").write_text("min_blob = 100000")
    out = tmp_path / "out"
    retivas_command("segment", photos / "a.png", "-o", out, "--method", "fcm", "--parameters", tmp_path / "a.toml")
    record = json.loads((out / "retivas.json").read_text())
    assert (record["format_version"], record["method"], record["parameters"]["min_blob"]) == (3, "fcm", 100000)
    assert not np.any(Image.open(out / "vessels" / "a.png.png"))


def test_a_photo_that_now_fails_keeps_no_old_mask(retivas_command, photos, tmp_path):
    retivas_command("segment", photos / "a.png", "-o", tmp_path / "out")
    (photos / "a.png").write_bytes(b"")
    assert retivas_command("segment", photos / "a.png", "-o", tmp_path / "out").status == 1
    assert not list((tmp_path / "out").rglob("*.png"))


def test_settings_are_never_mixed_in_one_folder(retivas_command, photos, tmp_path):
    out = tmp_path / "out"
    assert retivas_command("segment", photos, "-o", out, "--method", "tophat").status == 0
    assert "other settings" in retivas_command("segment", photos / "a.png", "-o", out).err
    assert retivas_command("analyze", photos, "-o", out).status == 0
    assert "would drop" in retivas_command("segment", photos, "-o", out).err
    assert len(rows_of(out)) == 4


def test_someone_elses_table_is_not_overwritten(retivas_command, photos):
    (photos / "results.csv").write_text("mine")
    assert retivas_command("segment", photos, "-o", photos).status == 2
    assert (photos / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "mistake", [["--method", "x"], ["--preset", "x"], ["--jobs", "0"], ["--parameters", "x"], ["x"]]
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(retivas_command, photos, tmp_path, mistake):
    run = retivas_command("segment", photos, "-o", tmp_path / "out", *mistake)
    assert run.status == 2
    assert "Error" in run.err
    assert not (tmp_path / "out").exists()


def test_the_example(retivas_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert retivas_command("example").status == 0
    assert retivas_command("segment", "retina.jpg", "-o", "out").status == 0
    assert Image.open("out/vessels/retina.jpg.png").size == (1411, 1411)
    assert retivas_command("example", "out/results.csv").status == 2


def test_analyze_adds_the_classes_or_says_why_not(retivas_command, tmp_path, photo):
    Image.fromarray(retina()).save(tmp_path / "colour.png", compress_level=1)
    Image.fromarray(photo[..., 1]).save(tmp_path / "grey.png")
    assert retivas_command("analyze", tmp_path, "-o", tmp_path / "out", "--save-score").status == 0
    colour, grey = rows_of(tmp_path / "out").values()
    assert np.array_equal(Image.open(tmp_path / "out" / colour["artery_vein"]), retivas.analyze(retina()).artery_vein)
    assert (tmp_path / "out" / colour["artery_score"]).is_file()
    assert (grey["status"], grey["artery_vein"]) == ("ok", "")
    assert "red-free" in grey["message"]
