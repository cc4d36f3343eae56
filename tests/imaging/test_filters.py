import drawn
import numpy as np
import pytest
from reference import plain_fcm

from retivas.imaging import contrast, morphology
from retivas.imaging.border import extend_border
from retivas.imaging.frangi import FrangiScales, frangi
from retivas.imaging.gabor import GaborBank, gabor_kernel, gabor_response


def noise(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def test_border_equals_repeated_dilation():
    image, inside = (255 * noise((60, 70))).astype(np.uint8), drawn.disc((60, 70), (20, 30), 22)
    expected, reached = plain_fcm.extend_border(image, inside, 12)
    assert np.abs(extend_border(image, inside, erode=0, rings=12) - expected)[reached].max() <= 0.501


def test_border_leaves_no_edge_around_an_even_field():
    inside = drawn.disc((90, 90), (45, 45), 20)
    assert (extend_border(inside * np.uint8(77), inside, rings=9) == 77).all()


@pytest.mark.parametrize("shape", [(48, 60), (45, 75), (50, 45)])
def test_gabor_equals_direct_convolution(shape):
    image, bank = noise(shape), GaborBank(angles=6, wavelength=6, sigma=1.5, aspect=0.4)
    assert gabor_response(image, bank) == pytest.approx(plain_fcm.gabor(image, 6, 6, 1.5, 0.4), abs=1e-5)


def test_gabor_ignores_brightness_and_direction():
    assert gabor_kernel(GaborBank(), 0.3).sum() == pytest.approx(0, abs=1e-9)
    peaks = [gabor_response(drawn.ridge(angle=angle) + 50, GaborBank())[48, 48] for angle in np.linspace(0, 3, 9)]
    assert min(peaks) > 0.7 * max(peaks) > 0


def test_frangi_equals_the_equations():
    image, scales = noise((50, 60)), FrangiScales(3, 1, 3, scale_power=2, alpha=0.9, beta=0.1)
    expected = plain_fcm.frangi(image.astype(float), [1, 2, 3], 2, 0.9, 0.1)
    assert frangi(image, scales)[1:-1, 1:-1] == pytest.approx(expected[1:-1, 1:-1], abs=1e-3)


def test_frangi_prefers_bright_lines_to_blobs_and_dark_lines():
    line, scales = drawn.ridge(), FrangiScales(alpha=0.5, beta=0.1)
    assert frangi(line, scales)[48, 48] > 0.9
    assert frangi(line * line.T, scales)[48, 48] < 0.2
    assert frangi(-line, scales)[48, 48] == 0
    assert not frangi(np.ones((20, 20)), scales).any()


@pytest.mark.parametrize("radius", [0, 1, 2, 5, 8, 12])
def test_the_octagon_is_close_to_a_disc(radius):
    point = np.zeros((31, 31), np.uint8)
    point[15, 15] = 1
    grown = morphology.dilate(point, radius) > 0
    assert grown[15].sum() == 2 * radius + 1
    assert drawn.dice(grown, drawn.disc((31, 31), (15, 15), radius + 0.3)) > 0.9


def test_hats_measure_narrow_detail_only():
    image = np.full((40, 80), 100, np.uint8)
    image[:, 10:13], image[:, 25:28], image[:, 45:70] = 130, 80, 60
    assert morphology.top_hat(image, 4)[20, [11, 26, 57]].tolist() == [30, 0, 0]
    assert morphology.bottom_hat(image, 4)[20, [11, 26, 57]].tolist() == [0, 20, 0]
    assert morphology.combine_hats(image, 4, 1, 2)[20, [11, 26, 57]].tolist() == [160, 40, 60]


def test_blobs_are_counted_with_corner_neighbours():
    diagonal, mask = np.eye(30, dtype=bool), np.eye(30, dtype=bool)
    mask[0:4, 20:27] = True
    assert np.array_equal(morphology.remove_small_blobs(mask, 30), diagonal)


def test_flattening_ignores_exposure(eye):
    green = extend_border(eye.pixels[..., 1].copy(), eye.field)
    bright, dim = (contrast.flatten(picture, eye.field, 40, 0.1)[eye.vessels].mean() for picture in (2 * green, green))
    assert bright == pytest.approx(dim, rel=0.03)
    assert dim > 3


def test_clahe_takes_matlabs_clip_limit():
    image = (120 + 10 * noise((256, 256))).astype(np.uint8)
    assert contrast.clahe(image, 0.0023).std() / image.std() == pytest.approx(2.5, abs=0.5)
