import numpy as np
import pytest
from PIL import Image

from retivas import PhotoError
from retivas.io.masks import is_graded, read_classes, read_levels, read_mask, to_classes, to_mask, write_picture


def palette(mask):
    image = Image.fromarray((~mask).astype(np.uint8)).convert("P")
    image.putpalette([252, 254, 252, 4, 2, 4])
    return image


ENCODINGS = {
    "bit.png": Image.fromarray,
    "one.png": lambda mask: Image.fromarray(mask.astype(np.uint8)),
    "full.tif": lambda mask: Image.fromarray(mask * np.uint8(255)),
    "deep.png": lambda mask: Image.fromarray(mask * np.uint16(65535)),
    "float.tif": lambda mask: Image.fromarray(mask.astype(np.float32)),
    "palette.gif": palette,
    "blue.png": lambda mask: Image.fromarray(mask[..., None] * np.array([0, 0, 128], np.uint8)),
    "layer.png": lambda mask: Image.fromarray(mask[..., None] * np.array([0, 0, 0, 255], np.uint8)),
    "labels.png": lambda mask: Image.fromarray(mask * (1 + np.indices(mask.shape, np.uint8)[0] % 3)),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_encoding_gives_the_same_mask(tmp_path, eye, name):
    ENCODINGS[name](eye.vessels).save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), eye.vessels)
    assert not is_graded(read_levels(tmp_path / name))


@pytest.mark.parametrize("quality", [75, 95, 100])
def test_jpeg_noise_is_neither_vessel_nor_score(tmp_path, eye, quality):
    Image.fromarray(eye.vessels * np.uint8(255)).save(tmp_path / "a.jpg", quality=quality)
    assert np.array_equal(read_mask(tmp_path / "a.jpg"), eye.vessels)
    assert not is_graded(read_levels(tmp_path / "a.jpg"))


@pytest.mark.parametrize(("value", "expected"), [(0, False), (4, False), (1, True), (255, True)])
def test_a_mask_of_one_value(value, expected):
    assert (to_mask(np.full((4, 4), value, np.uint8)) == expected).all()


def test_a_score_map_may_overshoot(eye):
    score = 1.05 * eye.vessels + np.random.default_rng(0).uniform(-0.05, 0.05, eye.vessels.shape)
    assert np.array_equal(to_mask(score), eye.vessels)


def test_ambiguous_pictures_are_refused(eye):
    percent = (np.indices(eye.field.shape)[0] % 101).astype(np.uint8)
    for picture, cause in (
        (eye.pixels, "photo"),
        (np.where(eye.vessels[..., None], [255, 0, 0], [0, 0, 255]), "background"),
        (np.dstack([~eye.vessels, eye.vessels]), "2-D"),
        (percent, "0 to 100"),
        (percent - 50.0, "-50 to 50"),
    ):
        with pytest.raises(PhotoError, match=cause):
            to_mask(picture)


def test_written_masks_hold_0_and_255(tmp_path, eye):
    write_picture(tmp_path / "a.png", eye.vessels)
    assert np.array_equal(Image.open(tmp_path / "a.png"), eye.vessels * 255)


def classed(vessels):
    """Arteries, veins, and vessels that are neither; the first two overlap."""
    columns = np.indices(vessels.shape)[1] / vessels.shape[1]
    return vessels & (columns < 0.5), vessels & (columns > 0.47) & (columns < 0.85)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_map_with_a_channel_for_each_class(tmp_path, eye, name):
    arteries, veins = classed(eye.vessels)
    Image.fromarray(np.dstack([arteries, veins, eye.vessels]) * np.uint8(255)).save(
        tmp_path / name, quality=95, subsampling=0
    )
    assert np.array_equal(read_classes(tmp_path / name), [arteries, veins])


def test_magenta_crossings_are_not_taken_for_that_coding(eye):
    arteries, veins = classed(eye.vessels)
    assert np.array_equal(to_classes(np.dstack([arteries, 0 * veins, veins]) * 255), [arteries, veins])


def test_a_map_in_an_unclear_coding_is_refused(eye):
    arteries, veins = classed(eye.vessels)
    nothing = np.zeros_like(veins)
    for channels in ([arteries, veins, nothing], [arteries, veins, veins], [arteries, nothing, eye.vessels]):
        with pytest.raises(PhotoError, match="save it as red artery, blue vein"):
            to_classes(np.dstack(channels) * 255)


@pytest.mark.parametrize("shape", [(1, 1), (700, 901), (700, 901, 3)])
def test_a_picture_of_several_bands_of_rows_is_written_whole(tmp_path, shape):
    levels = np.random.default_rng(0).integers(0, 2, shape, np.uint8) * np.uint8(255)
    write_picture(tmp_path / "a.png", levels if len(shape) == 3 else levels > 0)
    assert np.array_equal(Image.open(tmp_path / "a.png"), levels)
