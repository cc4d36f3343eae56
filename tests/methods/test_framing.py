import cv2
import drawn
import numpy as np
import pytest

import retivas
from retivas.imaging.field import find_field
from retivas.methods import METHODS, load_method
from retivas.methods.framing import Framing

SETTINGS = [(method, preset) for method in METHODS if method != "net" for preset in load_method(method).PRESETS]


def bare_disc(size=600, noise=0.0, shading=0.0, soft_rim=0.0, quality=0):
    rows, columns = np.indices((size, size)) / size - 0.5
    light = (np.hypot(rows, columns) < 0.46) * (1 - shading * (rows**2 + (columns - 0.1) ** 2) / 0.32)
    light = cv2.GaussianBlur(light, (0, 0), soft_rim) if soft_rim else light
    pixels = light[..., None] * np.random.default_rng(0).normal([190, 100, 45], noise, (size, size, 3))
    pixels = np.rint(pixels).clip(0, 255).astype(np.uint8)
    if quality:
        return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    return pixels


DISCS = {
    "noisy": {"noise": 8},
    "shaded": {"shading": 0.7},
    "with a soft rim": {"soft_rim": 6, "noise": 1},
    "compressed": {"shading": 0.5, "noise": 2, "soft_rim": 2, "quality": 75},
    "small": {"size": 200, "noise": 3, "shading": 0.3},
}


@pytest.mark.parametrize("kind", DISCS)
def test_a_disc_with_no_vessels_gives_none(kind):
    photo = retivas.Photo(bare_disc(**DISCS[kind]))
    assert [each for each in SETTINGS if retivas.segment(photo, each[0], preset=each[1]).vessels.any()] == []


@pytest.mark.parametrize("method", ["fcm", "pcnn"])
def test_faint_vessels_are_found_and_the_rim_is_not(method):
    _, vessels, _ = drawn.eye(600)
    disc = bare_disc(noise=1, shading=0.5, soft_rim=3)
    found = retivas.segment(np.rint(disc * (1 - 0.06 * vessels[..., None])).astype(np.uint8), method).vessels
    assert drawn.dice(found, vessels) > 0.7
    rim = ~drawn.disc((600, 600), (300, 300), 0.43 * 600)
    far_from_vessels = cv2.dilate(vessels.view(np.uint8), np.ones((7, 7))) == 0
    assert (found & rim & far_from_vessels).sum() < 0.02 * vessels.sum()


@pytest.mark.parametrize(("size", "width", "diameter"), [(1500, 4, 1000), (1500, 24, 540), (800, 2, 736)])
def test_narrow_vessels_get_a_finer_frame_if_the_photo_has_the_pixels(size, width, diameter):
    lines = np.arange(size) % (size // 12) < width
    photo = retivas.Photo((bare_disc(size) * (1 - 0.3 * lines[:, None])).astype(np.uint8))
    frame = Framing(diameter=540, finest_diameter=1000).frame(find_field(photo.pixels), photo)
    assert frame.diameter == pytest.approx(diameter, rel=0.01)
