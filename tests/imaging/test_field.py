import cv2
import drawn
import numpy as np
import pytest
from skimage.data import retina

from retivas import Photo, PhotoError
from retivas.evaluation.datasets import find_datasets
from retivas.imaging.field import find_field
from retivas.io.masks import read_mask


def stamped(pixels, field):
    pixels = cv2.putText(pixels.copy(), "2024-05-17 OD", (4, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255,) * 3, 4)
    size = len(field)
    pixels[int(0.13 * size) : int(0.2 * size), int(0.8 * size) : int(0.87 * size)] = (200, 100, 50)
    return pixels, field


def shadowed(pixels, field):
    return (pixels * np.linspace(-0.3, 1.5, field.shape[1]).clip(0, 1)[:, None]).astype(np.uint8), field


def padded(picture, value=0):
    return np.pad(picture, [(30, 200), (400, 10), (0, 0)][: picture.ndim], constant_values=value)


def jpeg(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_UNCHANGED)


def noisy(pixels):
    return (pixels + np.random.default_rng(0).normal(12, 5, pixels.shape)).clip(0, 255).astype(np.uint8)


CAMERAS = {
    "whole": lambda p, f: (p, f),
    "clipped": lambda p, f: (p[90:-90], f[90:-90]),
    "clipped on all sides": lambda p, f: (p[70:-70, 70:-70], f[70:-70, 70:-70]),
    "clipped within the picture": lambda p, f: (padded(p[90:-70]), padded(f[90:-70])),
    "off centre": lambda p, f: (padded(p), padded(f)),
    "over a corner": lambda p, f: (p[200:, 200:], f[200:, 200:]),
    "dim": lambda p, f: (p // 14, f),
    "very red": lambda p, f: ((p * [1, 0.1, 0]).astype(np.uint8), f),
    "grey": lambda p, f: (p[..., 1], f),
    "tab and stamp": stamped,
    "rim in shadow": shadowed,
    "white surround": lambda p, f: (np.where(f[..., None], p, np.uint8(255)), f),
    "grey surround": lambda p, f: (np.where(f[..., None], p, np.uint8(128)), f),
    "on a white page": lambda p, f: (padded(p, 255), padded(f)),
    "noisy": lambda p, f: (noisy(p), f),
    "compressed": lambda p, f: (jpeg(p), f),
}


@pytest.fixture(scope="module", params=["drawn", "real"])
def circle(request):
    if request.param == "drawn":
        pixels, _, field = drawn.eye(700)
        return pixels, field, 0.94 * 700
    field = drawn.disc((700, 700), (349.5, 349.5), 335)
    return cv2.resize(retina(), (700, 700), interpolation=cv2.INTER_AREA) * field[..., None], field, 670


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_circle_is_found(circle, camera):
    pixels, expected = CAMERAS[camera](*circle[:2])
    field = find_field(np.ascontiguousarray(pixels))
    assert drawn.overlap(field.mask(expected.shape), expected) > 0.98
    assert field.diameter == pytest.approx(circle[2], rel=0.015)


@pytest.mark.parametrize("exposure", [1, 0.4])
@pytest.mark.parametrize("channels", [slice(None), 1])
@pytest.mark.parametrize("part", [np.s_[130:570, 130:570], np.s_[200:450, 60:310]])
def test_a_photo_with_no_border_is_all_field(circle, channels, exposure, part):
    pixels = (circle[0][part][..., channels] * exposure).astype(np.uint8)
    assert find_field(pixels).mask(pixels.shape[:2]).all()


def test_an_oval_keeps_its_shape(circle):
    pixels, expected = (cv2.resize(picture.astype(np.uint8), (900, 600)) for picture in circle[:2])
    assert drawn.overlap(find_field(pixels).mask((600, 900)), expected > 0) > 0.98


def test_the_green_channel_of_scanned_film_gives_the_same_field(data):
    for path in data.glob("STARE/stare-images/*"):
        photo = Photo(path)
        colour, grey = (find_field(pixels).mask(photo.shape) for pixels in (photo.pixels, photo.green))
        assert drawn.overlap(colour, grey) > 0.95, path


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_picture_is_refused(level):
    with pytest.raises(PhotoError, match="blank"):
        find_field(np.full((100, 100, 3), level, np.uint8))


def test_fields_agree_with_the_supplied_masks(data):
    for case in (case for dataset in find_datasets(data) for case in dataset.cases if case.field):
        photo = Photo(case.photo)
        assert drawn.overlap(find_field(photo.pixels).mask(photo.shape), read_mask(case.field)) >= 0.98, case.photo


@pytest.mark.parametrize(
    ("pattern", "diameters"),
    [
        ("STARE/stare-images/*", [650, 689]),
        ("CHASE_DB1/*.jpg", [919, 892]),
        ("IDRiD/*/*/images/*", [852, 948]),
        ("Drishti-GS/*/images/*", [1022]),
    ],
)
def test_each_camera_gives_its_own_diameters_on_every_photo(data, pattern, diameters):
    for path in data.glob(pattern):
        assert np.abs(find_field(Photo(path).pixels).diameter / np.array(diameters) - 1).min() < 0.012, path


def test_a_shadowed_straight_edge_on_fogged_film(data):
    photo = Photo(data / "STARE" / "stare-images" / "im0291.ppm.gz")
    assert find_field(photo.pixels).outline[:, 1].max() == pytest.approx(573, abs=4)
