import numpy as np
import pytest
from dicoms import ENCODINGS, write_dicom

import retivas


@pytest.mark.parametrize("encoding", [None, *ENCODINGS])
@pytest.mark.parametrize("kind", ["colour", "grey", "deep grey"])
def test_pixels_come_back_as_they_were(tmp_path, eye, encoding, kind):
    pixels = eye.pixels if kind == "colour" else eye.pixels[..., 0]
    stored = np.rint(pixels * (4095 / 255)).astype(np.uint16) if kind == "deep grey" and encoding != "jpeg" else pixels
    found = retivas.Photo(write_dicom(tmp_path / "IM0001", stored, encoding)).pixels
    assert np.abs(found - pixels.astype(int)).mean() <= (1.5 if encoding == "jpeg" else 0)


def test_a_file_with_no_preamble(tmp_path, eye):
    content = write_dicom(tmp_path / "a", eye.pixels).read_bytes()
    for start in (132, 144 + int.from_bytes(content[140:144], "little")):
        (tmp_path / "a").write_bytes(content[start:])
        assert np.array_equal(retivas.Photo(tmp_path / "a").pixels, eye.pixels)


def test_monochrome_1_is_turned_the_right_way_up(tmp_path, eye):
    path = write_dicom(tmp_path / "a.dcm", ~eye.pixels[..., 1], PhotometricInterpretation="MONOCHROME1")
    assert np.array_equal(retivas.Photo(path).pixels, eye.pixels[..., 1])


def test_the_header_gives_size_and_side_and_the_caller_wins(tmp_path, photo):
    path = write_dicom(tmp_path / "a.dcm", photo, PixelSpacing=[0.017, 0.017], ImageLaterality="R")
    eye = retivas.analyze(path)
    values = eye.measurements
    assert (values["pixel_size_um"], values["pixel_size_source"]) == (17, "dicom")
    assert values["crae_um"] == pytest.approx(17 * values["crae_px"])
    assert (values["eye"], values["eye_source"], values["eye_detected"]) == ("right", "dicom", "left")
    assert "disagrees" in eye.notes[0]
    given = retivas.analyze(path, pixel_size_um=15, eye="OS")
    assert (given.measurements["pixel_size_um"], given.measurements["eye"], given.notes) == (15, "left", ())


@pytest.mark.parametrize(("spacing", "cause"), [([1, 1], "implausible"), ([0.01, 0.02], "not square")])
def test_a_spacing_that_cannot_be_right_is_not_used(tmp_path, photo, spacing, cause):
    eye = retivas.analyze(write_dicom(tmp_path / "a.dcm", photo, PixelSpacing=spacing))
    assert eye.measurements["crae_um"] is None
    assert cause in eye.notes[0]


@pytest.mark.parametrize(
    ("fields", "cause"), [({"Rows": 20000, "Columns": 20000}, "100 mega"), ({"NumberOfFrames": 9}, "frames")]
)
def test_what_is_no_single_photo_is_refused(tmp_path, eye, fields, cause):
    with pytest.raises(retivas.PhotoError, match=cause):
        retivas.Photo(write_dicom(tmp_path / "a.dcm", eye.pixels, **fields))


@pytest.mark.parametrize("encoding", [None, *ENCODINGS])
def test_a_cut_off_file_is_refused(tmp_path, eye, encoding):
    path = write_dicom(tmp_path / "a.dcm", eye.pixels, encoding)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(retivas.PhotoError, match="cut off"):
        retivas.Photo(path)
