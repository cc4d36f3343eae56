import io

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
from dicoms import ENCODINGS, write_dicom
from PIL import Image
from pydicom import Dataset, encaps, uid

import retivas


@pytest.mark.parametrize("encoding", [None, *ENCODINGS])
@pytest.mark.parametrize("kind", ["colour", "grey", "deep colour", "deep grey"])
def test_pixels_come_back_as_they_were(tmp_path, eye, encoding, kind):
    pixels = eye.pixels if "colour" in kind else eye.pixels[..., 0]
    stored = np.rint(pixels * (4095 / 255)).astype(np.uint16) if "deep" in kind and encoding != "jpeg" else pixels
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


@pytest.mark.parametrize(("spacing", "cause"), [([1, 1], "implausible"), ([0.01, 0], "not two plausible")])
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


def with_stream(path, pixels, stream, syntax=uid.JPEGBaseline8Bit, **fields):
    dataset = pydicom.dcmread(write_dicom(path, pixels, "jpeg-ls", **fields))
    dataset.file_meta.TransferSyntaxUID, dataset.PixelData = syntax, encaps.encapsulate([bytes(stream)], 3)
    dataset.save_as(path)
    return path


def jpeg(pixels, kind):
    """A stream whose first segment and component names say what it holds, or say nothing."""
    stream, is_rgb = io.BytesIO(), kind.startswith("rgb")
    Image.fromarray(pixels).save(stream, "JPEG", quality=97, subsampling=2 if "420" in kind else 0, keep_rgb=is_rgb)
    content = stream.getvalue()
    rest = content[4 + int.from_bytes(content[4:6]) :]
    if "adobe" in kind:
        return b"\xff\xd8\xff\xee\0\x0eAdobe\0d\0\0\0\0\1" + rest
    if "bare" in kind:
        rest = rest.replace(b"R\x11\0G\x11\0B\x11\0", b"\1\x11\0\2\x11\0\3\x11\0", 1)
        return b"\xff\xd8" + rest.replace(b"\3R\0G\0B\0", b"\3\1\0\2\0\3\0", 1)
    return content


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize("tag", ["RGB", "YBR_FULL_422"])
@pytest.mark.parametrize("kind", ["420", "420 adobe", "420 bare", "444", "444 adobe", "444 bare", "rgb", "rgb bare"])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[250:550, 250:550]], ids=["whole", "no surround"])
def test_a_jpegs_colours_are_right_whatever_the_header_says(tmp_path, photo, part, kind, tag, planar):
    if (kind, tag) == ("rgb bare", "YBR_FULL_422") and part != np.s_[:]:
        pytest.skip("only a black surround can outweigh both the header and the stream")
    pixels = np.ascontiguousarray(photo[part])
    fields = {"PhotometricInterpretation": tag, "PlanarConfiguration": planar}
    found = retivas.Photo(with_stream(tmp_path / "a.dcm", pixels, jpeg(pixels, kind), **fields)).pixels
    assert np.abs(found - pixels.astype(int)).mean() < 2


@pytest.mark.parametrize("encoding", [None, "rle", "lossless", "jpeg-ls", "jpeg2000"])
def test_lossless_ybr_is_converted_once(tmp_path, eye, encoding):
    stored = cv2.cvtColor(eye.pixels, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
    path = write_dicom(
        tmp_path / "a", stored, None if encoding == "rle" else encoding, PhotometricInterpretation="YBR_FULL"
    )
    if encoding == "rle":
        dataset = pydicom.dcmread(path)
        dataset.compress(uid.RLELossless, stored)
        dataset.save_as(path)
    assert np.abs(retivas.Photo(path).pixels - eye.pixels.astype(int)).max() <= 2


@pytest.mark.parametrize("tag", ["YBR_RCT", "RGB", "YBR_FULL"])
def test_jpeg_2000_with_its_own_colour_transform(tmp_path, eye, tag):
    deep = eye.pixels * np.uint16(257)
    stream = imagecodecs.jpeg2k_encode(deep, 0, codecformat="j2k", mct=True)
    path = with_stream(tmp_path / "a", deep, stream, uid.JPEG2000Lossless, PhotometricInterpretation=tag)
    assert np.array_equal(retivas.Photo(path).pixels, eye.pixels)


def test_12_bit_jpeg(tmp_path, eye):
    deep = np.rint(eye.pixels * (4095 / 255)).astype(np.uint16)
    stream = imagecodecs.jpeg8_encode(deep, 97)
    fields = {"PhotometricInterpretation": "YBR_FULL_422", "BitsStored": 12}
    path = with_stream(tmp_path / "a", deep, stream, uid.JPEGExtended12Bit, **fields)
    assert np.abs(retivas.Photo(path).pixels - eye.pixels.astype(int)).mean() < 1.5


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_damage_never_ends_the_process(tmp_path, eye, encoding):
    pixels, (syntax, encode), rng = eye.pixels[200:280, 200:280].copy(), ENCODINGS[encoding], np.random.default_rng(0)
    whole, refused = bytes(encode(pixels)), 0
    for reach in [60, len(whole)] * 15:
        start = rng.integers(reach)
        stream = whole[:start] + rng.bytes(8) + whole[start + 8 :]
        try:
            assert retivas.Photo(with_stream(tmp_path / "a", pixels, stream, syntax)).shape == (80, 80)
        except retivas.PhotoError as error:
            refused += "damaged" in str(error)
    assert refused > 5


def in_group(sequence, **fields):
    group, item = Dataset(), Dataset()
    item.update(fields)
    setattr(group, sequence, [item])
    return [group]


@pytest.mark.parametrize("groups", ["SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"])
def test_functional_groups_give_size_and_side(tmp_path, eye, groups):
    group = in_group("PixelMeasuresSequence", PixelSpacing=[0.017, 0.017])
    group[0].update(in_group("FrameAnatomySequence", FrameLaterality="R")[0])
    header = retivas.Photo(write_dicom(tmp_path / "a.dcm", eye.pixels, **{groups: group})).header
    assert (header.pixel_size_um, header.eye) == (17, "right")


@pytest.mark.parametrize(
    ("stored_size", "fields", "size"),
    [
        ((800, 640), {"PixelSpacing": [0.02, 0.016]}, 16),
        ((640, 800), {"PixelSpacing": [0.016, 0.02]}, 16),
        ((800, 640), {"PixelAspectRatio": [5, 4]}, None),
    ],
)
def test_oblong_pixels_are_made_square(tmp_path, photo, analyzed, stored_size, fields, size):
    stored = cv2.resize(photo, stored_size, interpolation=cv2.INTER_CUBIC)
    eye = retivas.analyze(write_dicom(tmp_path / "a.dcm", stored, **fields))
    assert (eye.vessels.shape, eye.measurements["pixel_size_um"]) == ((800, 800), size)
    assert np.abs(eye.photo.pixels - photo.astype(int)).mean() < 1
    assert eye.landmarks.disc.centre == pytest.approx(analyzed.landmarks.disc.centre, abs=2)
