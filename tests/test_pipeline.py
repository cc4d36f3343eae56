import inspect
import subprocess
import sys

import cv2
import drawn
import numpy as np
import pytest
from PIL import Image
from skimage.data import retina

import retivas
from retivas.methods import METHODS


@pytest.fixture(scope="module")
def photo():
    return cv2.resize(retina(), (700, 700), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module", params=METHODS)
def result(request, photo):
    return retivas.segment(photo, request.param)


@pytest.mark.parametrize("method", METHODS)
def test_drawn_vessels_are_found(eye, method):
    assert drawn.dice(retivas.segment(eye.pixels, method).vessels, eye.vessels) > 0.75


def test_results_have_the_photos_size_and_agree(result):
    assert result.vessels.shape == result.field.shape == result.score.shape == (700, 700)
    assert np.array_equal(result.vessels, result.score > 0.5)
    assert 0 <= result.score.min() < result.score.max() <= 1
    assert not (result.vessels & ~result.field).any()
    assert 0.05 < result.vessels[result.field].mean() < 0.2


def test_a_path_and_an_array_give_the_same_mask_every_time(tmp_path, photo, result):
    Image.fromarray(photo).save(tmp_path / "a.png")
    assert np.array_equal(retivas.segment(tmp_path / "a.png", result.method).vessels, result.vessels)


CHANGES = {
    "mirrored": (np.fliplr, np.fliplr),
    "turned": (np.rot90, lambda mask: np.rot90(mask, -1)),
    "dimmed": (lambda pixels: (0.6 * pixels).astype(np.uint8), lambda mask: mask),
    "grey": (lambda pixels: pixels[..., 1], lambda mask: mask),
    "padded": (lambda pixels: np.pad(pixels, [(0, 90), (250, 0), (0, 0)]), lambda mask: mask[:700, 250:]),
    "enlarged": (lambda pixels: cv2.resize(pixels, (2100, 2100), interpolation=2), lambda mask: mask[1::3, 1::3]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_mask_follows_the_photo(photo, result, change):
    forth, back = CHANGES[change]
    assert drawn.dice(back(retivas.segment(forth(photo), result.method).vessels), result.vessels) > 0.88


@pytest.mark.parametrize("method", METHODS)
def test_an_even_field_has_no_vessels(eye, method):
    assert not retivas.segment(eye.field[..., None] * np.uint8([180, 90, 40]), method).vessels.any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(64, 64), (64, 3000), (999, 65, 3)])
def test_odd_pictures_give_a_result_of_their_size(method, shape):
    pixels = np.random.default_rng(0).integers(100, 200, shape, np.uint8)
    assert retivas.segment(pixels, method).vessels.shape == shape[:2]


@pytest.mark.parametrize(
    ("call", "cause"), [({"method": "x"}, "fcm"), ({"preset": "x"}, "default"), ({"seed": -1}, "seed")]
)
def test_a_wrong_call_names_the_choices(eye, call, cause):
    with pytest.raises(retivas.RetivasError, match=cause):
        retivas.segment(eye.pixels, **call)


@pytest.mark.parametrize(("name", "first"), [("analyze", "photo"), ("Eye", "retina"), ("read_results", "output")])
def test_signatures_can_be_inspected_although_their_types_are_imported_late(name, first):
    assert first in inspect.signature(getattr(retivas, name)).parameters


def test_importing_the_package_and_its_commands_loads_nothing_heavy():
    code = "import sys, retivas.cli; print({'numpy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
