import json

import drawn
import numpy as np
import pytest
from PIL import Image

import retivas
from retivas.io.models import load_model, shipped

torch = pytest.importorskip("torch")

from retivas.training.model_file import from_model, to_model_file
from retivas.training.muon import orthogonalise
from retivas.training.network import VesselNet
from retivas.training.recipe import LandmarkRecipe, VesselRecipe
from retivas.training.run import Training
from retivas.training.vessels.task import VesselTask
from retivas.training.vessels.examples import make_example
from retivas.training.vessels.patches import GENTLE, HARSH, ORDINARY, draw_patch
from retivas.training.vessels.sources import find_sources

QUICK = VesselRecipe(steps=6, patch=96, batch=2, warm_up=1, checkpoint_every=2, validation_share=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):

    folder = tmp_path_factory.mktemp("own")
    for name in ("images", "vessels"):
        (folder / name).mkdir()
    for seed in range(2):
        pixels, vessels, _ = drawn.eye(300, seed)
        Image.fromarray(pixels).save(folder / "images" / f"eye {seed}.png")
        Image.fromarray(vessels).save(folder / "vessels" / f"eye {seed}_mask.png")
    return folder


@pytest.fixture(scope="module")
def lesions(tmp_path_factory, eye):
    folder = tmp_path_factory.mktemp("diseased")
    spot = drawn.disc(eye.field.shape, (150, 200), 9)
    for name, picture in (("images/a.jpg", eye.pixels >> spot[..., None]), ("haemorrhages/a.png", spot)):
        (folder / "training" / name).parent.mkdir(parents=True)
        Image.fromarray(picture).save(folder / "training" / name)
    return folder


def test_updates_are_made_nearly_orthogonal():
    singular = torch.linalg.svdvals(orthogonalise(torch.randn(8, 40, generator=torch.Generator().manual_seed(0))))
    assert 0.6 < singular.min() <= singular.max() < 1.25


@pytest.mark.parametrize("variety", [GENTLE, ORDINARY, HARSH])
def test_patches_keep_their_labels_in_place(eye, variety):
    example = make_example(retivas.Photo(eye.pixels), eye.vessels, None, own_size=True)
    for seed in range(6):
        inputs, labels, inside = draw_patch(example, [], 256, variety, np.random.default_rng(seed))
        assert np.corrcoef(inputs[1][inside > 0], labels[0][inside > 0])[0, 1] < -0.6


def test_a_model_file_computes_what_the_network_did_and_loads_back(tmp_path):
    torch.manual_seed(0)
    network, planes = VesselNet(), torch.randn(1, 3, 64, 96)
    network(torch.randn(2, 3, 64, 64))  # moves the batch norms' statistics
    (tmp_path / "a.onnx").write_bytes(to_model_file(network, {}))
    model = load_model(tmp_path / "a.onnx")
    with torch.no_grad():
        expected = network.eval()(planes)[0][0, 0].numpy()
        assert model(planes[0].numpy())[0][0] == pytest.approx(expected, abs=1e-3)
        assert from_model(model, VesselNet())(planes)[0][0, 0].numpy() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("task", "recipe"), [("vessels", VesselRecipe()), ("landmarks", LandmarkRecipe())])
def test_the_shipped_models_record_the_committed_recipes(task, recipe):
    onnx = pytest.importorskip("onnx")
    notes = {note.key: note.value for note in onnx.load(shipped(task)).metadata_props}
    assert json.loads(notes["recipe"]) == recipe.flat()


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, folder, lesions):
    sources = find_sources([folder, lesions])

    def training(name, recipe=QUICK):
        return Training(VesselTask(sources, recipe, None, print), tmp_path / name, print)

    list(training("whole.onnx").steps())
    for _ in zip(range(5), training("broken.onnx").steps(), strict=False):
        pass
    with pytest.raises(retivas.RetivasError, match="other photos or settings"):
        training("broken.onnx", QUICK.changed({"seed": 1}))
    resumed = training("broken.onnx")
    assert len(list(resumed.steps())) == 2
    assert (tmp_path / "broken.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken.onnx", "whole.onnx"]
    assert not load_model(tmp_path / "whole.onnx").knows_artery_vein


def test_fine_tuning_learns_the_users_labels_and_the_model_is_used(retivas_command, tmp_path, folder):
    (tmp_path / "recipe.toml").write_text("patch = 128\nwarm_up = 5")
    model = tmp_path / "mine.onnx"
    assert (
        retivas_command("train", folder, "-o", model, "--steps", 60, "--recipe", tmp_path / "recipe.toml").status == 0
    )
    pixels, vessels, _ = drawn.eye(300, seed=9)
    before, after = (drawn.dice(retivas.segment(pixels, model=each).vessels, vessels) for each in (None, model))
    assert after > before + 0.02

    assert retivas_command("segment", folder / "images", "-o", tmp_path / "out", "--model", model).status == 0
    assert json.loads((tmp_path / "out" / "retivas.json").read_text())["weights_sha256"] == load_model(model).sha256
    assert "already exists" in retivas_command("train", folder, "-o", model).err


def test_a_photo_without_a_mask_is_named(retivas_command, tmp_path, eye):
    for name in ("images/a.png", "images/b.png", "masks/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(eye.vessels).save(tmp_path / name)
    run = retivas_command("train", tmp_path, "-o", tmp_path / "a.onnx")
    assert run.status == 2
    assert "b.png" in run.err


@pytest.mark.parametrize(
    ("labels", "cause"), [("field", "no vessel mask"), ("empty", "no vessel mask"), ("cut", "size")]
)
def test_wrong_labels_are_refused(retivas_command, tmp_path, eye, labels, cause):
    mask = {"field": eye.field, "empty": eye.field & False, "cut": eye.vessels[1:]}[labels]
    for name, picture in (("images/a.png", eye.pixels), ("masks/a.png", mask)):
        (tmp_path / name).parent.mkdir()
        Image.fromarray(picture).save(tmp_path / name)
    assert cause in retivas_command("train", tmp_path, "-o", tmp_path / "a.onnx", "--start", "scratch").err
    assert not (tmp_path / "a.onnx").exists()


def test_only_the_fitting_parts_of_the_public_sets_are_used(data):
    sources = find_sources([data])
    assert [(name, len(cases)) for name, cases in sources.sets] == [("DRIVE", 20), ("CHASE_DB1", 20), ("HRF", 30)]
    assert {photo.parts[-3] for photo, _ in sources.lesions} == {"training"}
