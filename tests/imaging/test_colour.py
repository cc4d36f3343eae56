import cv2
import numpy as np
import pytest

from retivas.imaging.colour import without_tint
from retivas.imaging.field import find_field


def saved(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels.clip(0, 255).astype(np.uint8)[..., ::-1])[1], 1)[..., ::-1].copy()


@pytest.mark.parametrize("colour", [(250, 126, 75), (300, 140, 80), (200, 100, 50)])
def test_an_evenly_lit_orange_photo_is_a_colour_photo(photo, colour):
    inside = find_field(photo).mask(photo.shape[:2])
    lit, weight = (cv2.blur(each.astype(np.float32), (41, 41)) for each in (photo * inside[..., None], inside))
    even = (photo / (lit / (weight[..., None] + 1e-3) + 1)) ** 0.6 * colour * inside[..., None]
    assert without_tint(saved(even), inside).ndim == 3


@pytest.mark.parametrize("tint", [(1, 0.8, 0.55), (1, 0.5, 0.2), (0.3, 1, 0.6)])
def test_a_tinted_photo_is_not(photo, tint):
    assert without_tint(saved(photo[..., 1:2] * tint), find_field(photo).mask(photo.shape[:2])).ndim == 2
