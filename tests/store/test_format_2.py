"""Corrections as format 2 stores them. They are users' work, so this text must open in every later release."""

import hashlib

import numpy as np
from PIL import Image

import retivas

STORED = """{"photo_sha256": "SHA", "review": "accepted", "note": "seen twice", "edits": [
{"action": "paint", "label": "artery", "strokes": [{"width": 9.0, "points": [[380.0, 400.0], [440.0, 400.0]]}]},
{"action": "relabel", "label": "vein", "strokes": [{"width": 20.0, "points": [[425.0, 400.0], [440.0, 400.0]]}]},
{"action": "paint", "label": "background", "strokes": [{"width": 12.0, "points": [[380.0, 400.0]]}]},
{"action": "disc", "x": 130.0, "y": 360.0, "diameter": 110.0}, {"action": "fovea", "x": 410.0, "y": 390.0}]}"""


def test_stored_corrections_are_applied(tmp_path, photo):
    Image.fromarray(photo).save(path := tmp_path / "a.png")
    list(retivas.Cohort(path, out := tmp_path / "out"))
    (out / "corrections").mkdir()
    (out / "corrections" / "a.png.json").write_text(
        STORED.replace("SHA", hashlib.sha256(path.read_bytes()).hexdigest())
    )
    (row,) = retivas.Cohort(path, out)
    assert [row[name] for name in ("corrected", "review", "review_note")] == ["yes", "accepted", "seen twice"]
    assert [round(row[name]) for name in ("disc_x_px", "disc_diameter_px", "fovea_y_px")] == [130, 110, 390]
    painted = np.array(Image.open(out / row["artery_vein"]))[400, [380, 400, 435]]
    assert painted.tolist() == [[0, 0, 0], [255, 0, 0], [0, 0, 255]]
