import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from retivas import Photo, PhotoError
from retivas.own_masks import read_overrides


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("compression", ["lzma", "zstd", "lzw", "packbits", "jpeg2000", "png"])
def test_compressions(tmp_path, eye, compression, scale):
    tifffile.imwrite(tmp_path / "a.tif", eye.pixels * scale, compression=compression)
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels)


@pytest.mark.parametrize("layout", ["marked", "unmarked", "below", "after"])
def test_a_thumbnail_is_passed_over(tmp_path, eye, layout):
    pages = [eye.pixels[::4, ::4], eye.pixels][:: -1 if layout == "after" else 1]
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(pages[0], subfiletype=int(layout == "marked"), subifds=1 if layout == "below" else None)
        tiff.write(pages[1])
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels)


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "CMYK"])
def test_of_several_pages_the_first_is_read(tmp_path, eye, mode):
    first = Image.fromarray(eye.pixels).convert(mode)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[first.rotate(90)])
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, Photo(first).pixels)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_channels_on_pages_of_their_own_are_one_photo(tmp_path, eye, kind, scale):
    planes = eye.pixels.transpose(2, 0, 1) * scale
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="minisblack", metadata={"axes": "CYX"}, **{kind: True})
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_no_cut_leaves_one_channel_to_pass_for_the_photo(tmp_path, eye, kind, compression):
    pixels, path = eye.pixels[::4, ::4], tmp_path / "a.tif"
    options = {"photometric": "minisblack", "metadata": {"axes": "CYX"}, "compression": compression, kind: True}
    tifffile.imwrite(path, pixels.transpose(2, 0, 1), **options)
    whole = path.read_bytes()
    for length in [*range(100, len(whole), len(whole) // 40), *range(len(whole) - 1500, len(whole), 37)]:
        path.write_bytes(whole[:length])
        try:
            assert np.array_equal(Photo(path).pixels, pixels), length
        except PhotoError as error:
            assert "cut off" in str(error)


def test_a_file_whose_directory_is_cut_off_says_so(tmp_path, eye):
    Image.fromarray(eye.pixels).save(path := tmp_path / "a.tif", compression="tiff_lzw")
    path.write_bytes(path.read_bytes()[:30000])
    with pytest.raises(PhotoError, match=r"cut off$"):
        Photo(path)


def test_imagejs_colour_tables_name_the_channels(tmp_path, eye):
    order = [2, 0, 1]
    tables = [np.outer(np.eye(3)[colour], np.arange(256)).astype(np.uint8) for colour in order]
    metadata = {"axes": "CYX", "mode": "composite", "LUTs": tables}
    tifffile.imwrite(tmp_path / "a.tif", eye.pixels.transpose(2, 0, 1)[order], imagej=True, metadata=metadata)
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels)


def test_channels_that_are_no_colours_are_refused(tmp_path, eye):
    tifffile.imwrite(tmp_path / "a.tif", eye.pixels.transpose(2, 0, 1)[:2], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(PhotoError, match="2 separate channels"):
        Photo(tmp_path / "a.tif")


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_oblong_pixels_are_made_square(tmp_path, photo, scale, orientation):
    stored = cv2.resize(photo, (640, 800), interpolation=cv2.INTER_CUBIC) * scale
    tifffile.imwrite(tmp_path / "a.tif", stored, resolution=(240, 300), extratags=[(274, "H", 1, orientation)])
    found, expected = Photo(tmp_path / "a.tif"), photo if orientation == 1 else np.rot90(photo, -1)
    assert np.abs(found.pixels - expected.astype(int)).mean() < 1
    assert np.array_equal(Photo(found).pixels, found.pixels) and found.header.pixel_size_um is None


@pytest.mark.parametrize("resolution", [(300, 1), (300, 0), (300, 301)])
def test_a_placeholder_or_a_rounding_stretches_nothing(tmp_path, eye, resolution):
    tifffile.imwrite(tmp_path / "a.tif", eye.pixels, resolution=resolution)
    assert np.array_equal(Photo(tmp_path / "a.tif").pixels, eye.pixels)


def test_a_mask_of_the_stored_size_is_stretched_with_its_photo():
    stored = np.zeros((80, 100), bool)
    stored[40:44] = True
    (override,) = read_overrides((100, 100), stored, None, None, None, pixel_aspect=1.25)
    assert np.flatnonzero(override.codes[:, 0]).tolist() == [50, 51, 52, 53, 54]


@pytest.mark.parametrize("compression", [None, "lzw", "lzma", "packbits", "zlib"])
def test_a_cut_off_file_is_refused(tmp_path, eye, compression):
    tifffile.imwrite(path := tmp_path / "a.tif", eye.pixels * np.uint16(257), compression=compression)
    path.write_bytes(path.read_bytes()[:-30000])
    with pytest.raises(PhotoError, match="cut off"):
        Photo(path)
