import numpy as np
import pytest
from PIL import Image

import retivas
from retivas.figures.style import error_picture


def test_each_outcome_has_its_colour():
    picture = error_picture(np.array([[0, 1, 0, 1]], bool), np.array([[0, 0, 1, 1]], bool))
    assert picture[0].tolist() == [[0, 0, 0], [86, 180, 233], [230, 159, 0], [255, 255, 255]]


@pytest.mark.parametrize(
    ("method", "own"), [("fcm", {"CLAHE", "Frangi", "memberships"}), ("pcnn", {"top-hat", "firing map"})]
)
def test_the_figure_has_every_stage_and_the_curve(eye, method, own):
    result = retivas.segment(eye.pixels, method)
    panels = {axes.get_title(): axes for axes in retivas.explain(eye.pixels, method, truth=eye.vessels).axes}
    assert {*own, "vessels", *result.working.stages} <= panels.keys()
    assert any(title.startswith("Dice 0.") for title in panels)
    curve = panels[f"search: {result.working.search.quantity}"].lines[0].get_ydata()
    assert np.array_equal(curve, result.working.search.curve)


def test_explain_writes_a_figure_but_never_over_its_input(retivas_command, tmp_path, eye):
    photo = tmp_path / "a.png"
    Image.fromarray(eye.pixels[..., 1]).save(photo)
    assert retivas_command("explain", photo, "--method", "tophat", "-o", tmp_path / "b.pdf").status == 0
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")
    assert retivas_command("explain", photo, "-o", photo).status == 2
    assert np.array_equal(Image.open(photo), eye.pixels[..., 1])


def test_benchmark_draws_three_figures_for_a_set(retivas_command, tmp_path, eye):
    Image.fromarray(eye.pixels).save(tmp_path / "Image_11L.jpg", quality=95)
    Image.fromarray(eye.vessels).save(tmp_path / "Image_11L_1stHO.png")
    run = retivas_command("benchmark", tmp_path, "--method", "pcnn", "--method", "frangi", "--figures", tmp_path / "f")
    assert run.status == 0
    assert sorted(path.stem for path in (tmp_path / "f").iterdir()) == [
        f"CHASE_DB1-{kind}" for kind in ("roc", "scores", "zoom")
    ]
