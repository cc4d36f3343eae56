"""Alignment and change, on drawings whose change is known and on real photos."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from phantom import ARTERY, VEIN, Phantom

import retivas
from retivas.evaluation.repeats import find_repeats
from retivas.study.alignment import align
from retivas.study.change import measure_change


def winding_eye(seed=0, factor=1, arteries=1.0, waviness=1.0, **look):
    """``factor`` turns and magnifies it about the picture's middle."""
    rng, middle, along = np.random.default_rng(seed), 450 + 450j, np.linspace(45, 370, 1000)
    phantom = Phantom(900, "round", disc=(middle + factor * 10, 55 * abs(factor)), noise=1.5, **look)
    for index in range(14):
        bends = waviness * rng.uniform(5, 14) * np.sin(along / rng.uniform(22, 45) + rng.uniform(0, 6))
        points = 10 + np.exp(1j * (index * 2 * np.pi / 14 + rng.uniform(-0.1, 0.1))) * (
            along + 1j * bends * along / 370
        )
        width = rng.uniform(7, 12) * (arteries if index % 2 else 1.2) * abs(factor)
        phantom.add(middle + factor * points, width, ARTERY if index % 2 else VEIN)
    return phantom.retina()


@pytest.fixture(scope="module")
def first():
    return winding_eye(blur=0.8)


@pytest.mark.parametrize(("degrees", "zoom", "blur"), [(12, 1.1, 2.0), (-140, 0.88, 1.3)])
def test_a_narrowing_is_found_through_another_blur_turn_and_magnification(first, degrees, zoom, blur):
    factor = zoom * np.exp(1j * np.radians(degrees))
    second = winding_eye(factor=factor, arteries=0.95, blur=blur)
    alignment = align(first, second)
    assert alignment.magnification == pytest.approx(zoom, rel=0.003)
    assert alignment.to_second(np.array([600 + 500j]))[0] == pytest.approx(450 + 450j + factor * (150 + 50j), abs=1)
    change = measure_change(first, second, alignment)
    assert (change.widths["artery"].value, change.widths["vein"].value) == pytest.approx((-0.05, 0), abs=0.007)
    assert change.tortuosities["vessel"].value == pytest.approx(0, abs=0.001)
    assert np.percentile(change.local_widths, [15, 85]) == pytest.approx([-0.05, 0], abs=0.02)


def test_vessels_that_wind_more_are_found(first):
    second = winding_eye(waviness=1.25, blur=0.8)
    assert measure_change(first, second, align(first, second)).tortuosities["vessel"].low > 0.002


def test_another_eye_is_not_aligned(first):
    assert align(first, winding_eye(seed=1)) is align(first, Phantom(300).retina()) is None


def test_a_photo_with_no_disc_is_aligned_and_a_mirrored_one_is_refused(photo, analyzed):
    shifted = retivas.analyze(np.roll(photo, 12, axis=1), disc=np.zeros((800, 800), bool))
    change = retivas.compare(analyzed, shifted)
    assert change.row["vessel_width_change"] == pytest.approx(0, abs=0.01)
    with pytest.raises(retivas.PhotoError, match="two eyes"):
        retivas.compare(analyzed, retivas.analyze(cv2.flip(photo, 1)))


def test_real_repeats_agree_and_strangers_do_not(data):
    eyes = [[retivas.analyze(path) for path in eye[1:4]] for eye in find_repeats(data)["RIDB"][8:14]]
    changes = [retivas.compare(*pair).widths for eye in eyes for pair in combinations(eye, 2)]
    assert np.median([abs(each["artery"].value) for each in changes]) < 0.02
    assert not any(align(one[0].retina, other[0].retina) for one, other in combinations(eyes, 2))


def test_a_rich_photo_is_not_shrunk_onto_one_vessel_of_a_poor_one(data):
    rich, poor = (
        retivas.analyze(data / "repeats" / "Mexico" / name) for name in ("1243_OD_f_1.jpg", "1315_OI_f_4.jpg")
    )
    assert align(rich.retina, poor.retina) is None
