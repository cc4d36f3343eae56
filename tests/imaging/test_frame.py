import drawn
import numpy as np
import pytest

from retivas.imaging.field import find_field
from retivas.imaging.frame import Frame


@pytest.mark.parametrize("size", [301, 600, 1411, 2501])
def test_a_spot_returns_to_its_place(size):
    pixels = drawn.disc((size - 40, size), (size / 2, size / 2), 0.48 * size) * np.uint8(100)
    frame = Frame(find_field(pixels), pixels.shape, 300, margin=8, multiple=32)
    assert frame.inside.any(axis=0).sum() == pytest.approx(300, abs=2)
    assert frame.shape[0] % 32 == frame.shape[1] % 32 == 0

    spot = drawn.disc(pixels.shape, (0.7 * size, 0.35 * size), size / 20)
    returned = frame.to_photo(frame.to_working(spot.astype(np.float32))) > 0.5
    assert drawn.dice(returned, spot) > 0.985
    assert np.argwhere(returned).mean(axis=0) == pytest.approx(np.argwhere(spot).mean(axis=0), abs=0.2)


def test_no_diameter_keeps_the_pixels(eye):
    frame = Frame(find_field(eye.pixels), eye.field.shape, None, margin=5)
    returned = frame.to_photo(frame.to_working(eye.pixels))
    assert np.array_equal(returned[30:-30, 30:-30], eye.pixels[30:-30, 30:-30])
