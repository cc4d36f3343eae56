import gzip
import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from retivas import Photo, PhotoError


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.bmp", "a.ppm", "a.jp2", "眼 底.b.png"])
def test_lossless_formats_give_the_same_pixels(tmp_path, eye, name):
    Image.fromarray(eye.pixels).save(tmp_path / name)
    assert np.array_equal(Photo(tmp_path / name).pixels, eye.pixels)


def test_content_decides_the_format_and_gz_is_unpacked(tmp_path, eye):
    (tmp_path / "a.jpg.gz").write_bytes(gzip.compress(cv2.imencode(".ppm", eye.pixels[..., ::-1])[1]))
    assert np.array_equal(Photo(tmp_path / "a.jpg.gz").pixels, eye.pixels)


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("kind", ["png", "tif", "ppm", "planar", "grey", "float"])
def test_deep_files_give_the_same_pixels(tmp_path, eye, kind, bits):
    expected = eye.pixels[..., 0] if kind == "grey" else eye.pixels
    deep, path = np.rint(expected * ((2**bits - 1) / 255)).astype(np.uint16), tmp_path / "deep"
    if kind == "planar":
        tifffile.imwrite(path, deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", compression="lzw")
    elif kind == "float":
        tifffile.imwrite(path, (deep / (2**bits - 1)).astype(np.float32), photometric="rgb")
    elif kind == "grey":
        tifffile.imwrite(path, deep, byteorder=">")
    else:
        path.write_bytes(cv2.imencode(f".{kind}", deep[..., ::-1])[1])
    assert np.array_equal(Photo(path).pixels, expected)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_exif_orientation_is_applied(tmp_path, eye, suffix):
    upright, exif = eye.pixels[:400], Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(Photo(tmp_path / f"a.{suffix}").pixels - upright.astype(int)).mean() <= 3 * (suffix == "jpg")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_tiffs_turn_like_shallow_ones(tmp_path, eye, orientation):
    for name, pixels in (("8.tif", eye.pixels[:400]), ("16.tif", eye.pixels[:400] * np.uint16(257))):
        tifffile.imwrite(tmp_path / name, pixels, compression="lzw", extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(Photo(tmp_path / "16.tif").pixels, Photo(tmp_path / "8.tif").pixels)


def test_white_is_zero_is_undone(tmp_path, eye):
    tifffile.imwrite(tmp_path / "a.tif", ~(eye.pixels[..., 0] * np.uint16(257)), photometric="miniswhite")
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels[..., 0])


def test_a_hot_pixel_does_not_set_the_scale(eye):
    deep = np.rint(eye.pixels * (4095 / 255)).astype(np.uint16)
    deep[0, 0] = 65535
    assert np.array_equal(Photo(deep).pixels[1:], eye.pixels[1:])


def test_damage_inside_a_jpeg_is_refused_but_padding_is_not(tmp_path, eye):
    Image.fromarray(eye.pixels).save(tmp_path / "a.jpg", quality=95)
    whole, expected = (tmp_path / "a.jpg").read_bytes(), Photo(tmp_path / "a.jpg").pixels
    (tmp_path / "a.jpg").write_bytes(whole[:-2] + bytes(40) + whole[-2:])
    assert np.array_equal(Photo(tmp_path / "a.jpg").pixels, expected)
    for damaged in (whole[:9000] + whole[-2:], whole[:9000] + bytes(4096) + whole[9000 + 4096 :]):
        (tmp_path / "a.jpg").write_bytes(damaged)
        with pytest.raises(PhotoError, match="damaged"):
            Photo(tmp_path / "a.jpg")


def test_arrays_of_any_type_give_the_same_pixels(eye):
    opaque = np.dstack([eye.pixels, np.full(eye.field.shape, 255, np.uint8)])
    white_but_transparent = np.where(eye.field[..., None], opaque, np.array([255, 255, 255, 0], np.uint8))
    for array in (eye.pixels / 255, eye.pixels.astype(float), eye.pixels.astype(int), opaque, white_but_transparent):
        assert np.array_equal(Photo(array).pixels, eye.pixels)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 100, 100)), "shape"),
        (np.zeros((10, 10)), "limits"),
        (np.full((99, 99), np.nan), "NaN"),
        (np.zeros((99, 99), bool), "bool"),
    ],
)
def test_wrong_arrays_are_refused(array, cause):
    with pytest.raises(PhotoError, match=cause):
        Photo(array)


def test_broken_files_name_their_cause(tmp_path, eye):
    jpeg = io.BytesIO()
    Image.fromarray(eye.pixels).save(jpeg, "JPEG")
    for content, cause in ((b"", "empty"), (b"notes", "not a picture"), (jpeg.getvalue()[:6000], "cut off")):
        (tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(PhotoError, match=cause):
            Photo(tmp_path / "a.jpg")
    with pytest.raises(PhotoError, match="cannot read"):
        Photo(tmp_path / "absent.jpg")


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    png = bytearray(cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(PhotoError, match="100 megapixels"):
        Photo(tmp_path / "a.png")


@pytest.mark.parametrize(
    "landmarks", [{}, {"tile": (64, 64)}, {"bigtiff": True, "byteorder": ">"}, {"rowsperstrip": 9999}]
)
@pytest.mark.parametrize("compression", ["lzw", "zlib"])
@pytest.mark.parametrize("kind", ["chunky", "planar", "planar with alpha", "white is zero"])
def test_packed_deep_tiffs(tmp_path, eye, kind, compression, landmarks):
    expected = eye.pixels[..., 0] if kind == "white is zero" else eye.pixels
    deep, options = expected * np.uint16(257), {"photometric": "rgb"}
    if kind == "white is zero":
        deep, options = ~deep, {"photometric": "miniswhite"}
    elif kind != "chunky":
        planes = [*deep.transpose(2, 0, 1), np.full_like(deep[..., 0], 65535)]
        deep, options["planarconfig"] = np.array(planes[: 3 if kind == "planar" else 4]), "separate"
    tifffile.imwrite(tmp_path / "a.tif", deep, compression=compression, predictor=True, **options, **landmarks)
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, expected)


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("container", ["jp2", "j2k"])
def test_deep_colour_jpeg_2000(tmp_path, eye, container, bits):
    deep = np.rint(eye.pixels * ((2**bits - 1) / 255)).astype(np.uint16)
    content = imagecodecs.jpeg2k_encode(deep, 0, codecformat=container, bitspersample=bits)
    (tmp_path / "a").write_bytes(content)
    assert np.array_equal(Photo(tmp_path / "a").pixels, eye.pixels)
    (tmp_path / "a").write_bytes(content[:-3000])
    with pytest.raises(PhotoError, match="cut off"):
        Photo(tmp_path / "a")


def test_a_devices_archive_gets_a_row_that_says_how_to_export(retivas_command, read_table, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("a.fda", "b.FDS", "c.E2E", "d.vol"):
        (tmp_path / "photos" / name).write_bytes(b"scans")
    assert retivas_command("segment", tmp_path / "photos", "-o", tmp_path / "out").status == 1
    rows = read_table(tmp_path / "out")
    assert [(row["status"], "export the fundus photo" in row["message"]) for row in rows] == [("failed", True)] * 4
