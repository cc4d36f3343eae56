"""Nothing of the patient reaches a picture that we draw, or a file that we keep."""

import gzip
import io
from contextlib import closing

import cv2
import numpy as np
import pytest
from dicoms import write_dicom
from PIL import Image

import retivas
from retivas.figures.stages import draw_stages
from retivas.viewer import pictures
from retivas.viewer.dropping import drop, start_empty
from retivas.viewer.session import ReviewSession


@pytest.fixture(scope="module")
def lettered(photo):
    return cv2.putText(photo.copy(), "Jane", (4, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (255, 255, 255), 4)


def corner(picture):
    picture = np.asarray(Image.open(io.BytesIO(picture))) if isinstance(picture, bytes) else picture
    return picture[: len(picture) // 14, : len(picture) // 7]


def test_text_outside_the_field_is_blanked(tmp_path, lettered):
    Image.fromarray(lettered).save(tmp_path / "a.png")
    eye = retivas.analyze(lettered)
    assert corner(lettered).max() == 255
    shown = [
        eye.overlay(),
        eye._repr_png_(),
        pictures.thumbnail(tmp_path / "a.png"),
        pictures.photo_jpeg(eye.photo, tmp_path, {}),
    ]
    assert [corner(picture).max() < 4 for picture in shown] == [True] * 4


def test_no_stage_of_a_method_shows_it(lettered):
    figure = draw_stages(retivas.Photo(lettered), retivas.segment(lettered))
    assert all(np.ptp(corner(axes.images[0].get_array())) == 0 for axes in figure.axes if axes.images)


@pytest.mark.parametrize("name", ["IM0001", "a.dcm.gz"])
def test_a_dropped_dicom_file_is_kept_without_its_patient(tmp_path, photo, name):
    stored = cv2.resize(photo, (800, 640))
    original = write_dicom(tmp_path / "a.dcm", stored, "jpeg", PixelSpacing=[0.02, 0.016], ImageLaterality="L")
    (out := tmp_path / "out").mkdir()
    start_empty(out)
    session = ReviewSession(out)
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    with closing(session.folder):
        row = session.row(drop(session, name, pack(original.read_bytes()), {}))
        session.save()
    assert (row["pixel_size_um"], row["eye"], row["eye_source"]) == ("16", "left", "dicom")
    kept = out / "dropped" / name
    assert np.array_equal(retivas.Photo(kept).pixels, retivas.Photo(original).pixels)
    content = unpack(kept.read_bytes())
    assert not any(secret in content for secret in (b"Secretname", b"ID90210", b"1.2.3.4"))
