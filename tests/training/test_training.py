import json
import sys

import drawn
import numpy as np
import pytest
from PIL import Image

import retivas
from retivas.io.models import load_model, shipped
from retivas.methods.net.inputs import normalise

torch = pytest.importorskip("torch")

from retivas.training.batches import batches
from retivas.training.entropy import entropy
from retivas.training.model_file import from_model, to_eight_bit_file, to_model_file
from retivas.training.muon import orthogonalise
from retivas.training.network import VesselNet
from retivas.training.recipe import SECOND_ROUND, LandmarkRecipe, TreeRecipe, VesselRecipe
from retivas.training.run import Training
from retivas.training.setup import plan_rounds
from retivas.training.vessels.drift import logit_drift
from retivas.training.vessels.examples import VesselExample, drawn_labels, example_frame
from retivas.training.vessels.patches import GENTLE, HARSH, draw_patch
from retivas.training.vessels.sources import find_sources
from retivas.training.vessels.task import VesselTask
from retivas.training.vessels.teacher import taught_labels

QUICK = VesselRecipe(steps=6, patch=96, batch=2, warm_up=1, checkpoint_every=2, validation_share=0, teacher_views=1)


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


def test_the_cross_entropy_and_its_slope_are_torchs():
    logits = torch.tensor([-200, -9, -0.5, 0.01, 3, 200], requires_grad=True)
    truth = torch.tensor([1, 0, 0.3, 1, 0.9, 0])
    ours = entropy(logits, truth)
    theirs = torch.nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), logits) for each in (ours, theirs)))


def test_updates_are_made_nearly_orthogonal():
    torch.manual_seed(0)
    matrices = [torch.randn(8, 40), 1e-4 * torch.randn(30, 8), 50 * torch.randn(8, 20)]
    for matrix, update in zip(matrices, orthogonalise(matrices), strict=True):
        left, _, right = torch.linalg.svd(matrix, full_matrices=False)
        singular = (left.T @ update @ right.T).diagonal()
        assert 0.6 < singular.min() <= singular.max() < 1.25
        torch.testing.assert_close(update, left * singular @ right, atol=1e-3, rtol=0)
    assert not orthogonalise([torch.zeros(3, 5)])[0].any()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux draws in workers")
def test_workers_draw_the_same_batches(tmp_path, folder):
    task = VesselTask(find_sources([folder]), QUICK, None, print)
    task.prepare(None, tmp_path)
    alone, shared = (list(batches(task, range(2, 7), torch.device("cpu"), workers)) for workers in (0, 2))
    assert len(alone) == 5 and not torch.equal(alone[0][0], alone[1][0])
    torch.testing.assert_close(shared, alone, atol=0, rtol=0)


@pytest.mark.parametrize("variety", [GENTLE, HARSH])
def test_patches_keep_their_labels_in_place(tmp_path, eye, variety):
    photo = retivas.Photo(eye.pixels)
    frame = example_frame(photo)
    example = VesselExample.save(tmp_path / "a.npy", photo, frame, drawn_labels(frame, eye.vessels, None, "true"))
    patches = [draw_patch(example, [], 256, variety, np.random.default_rng(seed)) for seed in range(9)]
    assert np.median([np.corrcoef(inputs[1].ravel(), labels[0].ravel())[0, 1] for inputs, labels, _ in patches]) < -0.6


@pytest.mark.parametrize(("strokes", "has_edges"), [("true", True), ("thin", False), ("wide", False)])
def test_only_strokes_of_true_width_teach_edges(eye, strokes, has_edges):
    frame = example_frame(retivas.Photo(eye.pixels))
    true, labels = (drawn_labels(frame, eye.vessels, None, each) for each in ("true", strokes))
    just_outside = (true.vessel > 110) & (true.vessel < 125)
    assert (labels.trust[just_outside].mean() > 200) == has_edges
    assert labels.vessel[true.emphasis > 0].min() > 100 and labels.trust[true.emphasis > 0].min() > 0


def test_the_teachers_views_all_fall_on_the_same_vessels(photo, analyzed):
    frame = example_frame(analyzed.photo)
    taught = taught_labels(load_model(), analyzed.photo, frame, views=8)
    assert drawn.dice(frame.to_photo(taught.vessel) > 115, analyzed.vessels) > 0.93
    artery, vein, _ = frame.to_photo(taught.classes)[analyzed.artery_vein[..., 0] > 0].mean(axis=0)
    assert artery > 4 * vein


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


@pytest.mark.parametrize(
    ("task", "recipe"),
    [
        ("vessels", VesselRecipe().changed(SECOND_ROUND | {"steps": VesselRecipe().second_steps})),
        ("landmarks", LandmarkRecipe()),
        ("trees", TreeRecipe()),
    ],
)
def test_the_shipped_models_record_the_committed_recipes(task, recipe):
    onnx = pytest.importorskip("onnx")
    notes = {note.key: note.value for note in onnx.load(shipped(task)).metadata_props}
    assert json.loads(notes["recipe"]) == recipe.flat()


def test_an_eight_bit_model_agrees_with_its_floats_and_loads_back(tmp_path, analyzed):
    planes = normalise(analyzed.working.pixels, analyzed.working.frame.inside)[:, 256:768, :512].copy()
    network = from_model(load_model(), VesselNet())
    (tmp_path / "a.onnx").write_bytes(to_eight_bit_file(network, {}, [planes]))
    model = load_model(tmp_path / "a.onnx")
    with torch.no_grad():
        expected = network(torch.from_numpy(planes[None]))[0][0].numpy()
    assert drawn.dice(model(planes)[0] >= 0, expected >= 0) > 0.98
    again = from_model(model, VesselNet()).state_dict()
    assert all(torch.allclose(again[name], each, atol=0.01) for name, each in network.state_dict().items())


@pytest.mark.parametrize("task", ["vessels", "landmarks"])
def test_the_shipped_integers_overflow_on_no_processor(task):
    """Without VNNI, two products of a byte and a weight are added in 16 bits."""
    onnx = pytest.importorskip("onnx")
    stored = map(onnx.numpy_helper.to_array, onnx.load(shipped(task)).graph.initializer)
    largest = [np.abs(each.astype(int)).max() for each in stored if each.dtype == np.int8 and each.ndim == 4]
    assert len(largest) > 15 and 2 * 255 * max(largest) < 2**15


def test_added_blocks_change_nothing_at_first():
    torch.manual_seed(0)
    network, planes = VesselNet().folded(), torch.randn(1, 3, 64, 64)
    before, size = network(planes)[0], len(network.state_dict())
    network.deepen()
    assert len(network.state_dict()) > size and torch.equal(network(planes)[0], before)


def test_a_run_from_scratch_has_two_rounds_and_resumes_in_the_second(tmp_path, folder):
    changes = {"steps": 4, "patch": 96, "batch": 1, "validation_share": 0, "teacher_views": 1}

    def rounds(**more):
        return plan_rounds("vessels", [folder], "scratch", changes | more, tmp_path / "a.onnx", print)

    planned = rounds()
    assert len(list(next(planned).steps())) == 4 and len(next(planned)) == 3
    with pytest.raises(retivas.RetivasError, match="other photos or settings"):
        next(rounds(seed=1))
    assert [len(list(training.steps())) for training in rounds()] == [3]
    assert [path.name for path in tmp_path.iterdir()] == ["a.onnx"]


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, folder, lesions):
    sources = find_sources([folder, lesions, folder / "images"])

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


def test_photos_without_masks_adapt_the_model_and_keep_its_vessels(retivas_command, tmp_path, photo, analyzed):
    (photos := tmp_path / "camera").mkdir()
    Image.fromarray(photo).save(photos / "a.png")
    (photos / "b.jpg").write_bytes(b"no photo")
    (tmp_path / "recipe.toml").write_text("patch = 128\nteacher_views = 2")
    model = tmp_path / "mine.onnx"
    run = retivas_command("train", photos, "-o", model, "--steps", 20, "--recipe", tmp_path / "recipe.toml")
    assert run.status == 0 and "b.jpg" in run.err
    assert load_model(model).sha256 != load_model().sha256
    adapted = retivas.analyze(photo, model=model)
    assert drawn.dice(adapted.vessels, analyzed.vessels) > 0.95 and adapted.artery_vein is not None
    assert adapted.vessels.sum() == pytest.approx(analyzed.vessels.sum(), rel=0.004)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["camera", "mine.onnx", "recipe.toml"]


@pytest.mark.parametrize("shift", [-0.3, 0, 0.2])
def test_a_shift_of_the_logits_is_found_again(tmp_path, photo, shift):
    Image.fromarray(photo).save(tmp_path / "a.png")
    network = from_model(load_model(), VesselNet())
    (tmp_path / "start.onnx").write_bytes(to_model_file(network, {}))
    network.vessel_head.bias.data += shift
    (tmp_path / "shifted.onnx").write_bytes(to_model_file(network, {}))
    start, shifted = load_model(tmp_path / "start.onnx"), load_model(tmp_path / "shifted.onnx")
    assert logit_drift(start, shifted, [tmp_path / "a.png"]) == pytest.approx(shift, abs=0.05)


def test_masks_in_a_folder_of_another_name_are_not_taken_for_photos(retivas_command, tmp_path, eye):
    for name, picture in (("own/images/a.png", eye.pixels), ("own/drawings/a.png", eye.vessels)):
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(picture).save(tmp_path / name)
    run = retivas_command("train", tmp_path / "own", "-o", tmp_path / "a.onnx")
    assert run.status == 2 and "is a mask" in run.err


def test_photos_without_masks_cannot_train_from_scratch(retivas_command, tmp_path, folder):
    run = retivas_command("train", folder / "images", "-o", tmp_path / "a.onnx", "--start", "scratch")
    assert run.status == 2 and "only adapt" in run.err


@pytest.mark.parametrize(("version", "depths"), [(1, (1, 2, 2, 4)), (2, (1, 1, 2, 3))])
def test_a_model_of_an_earlier_format_is_used_and_trained_further(tmp_path, eye, version, depths):
    torch.manual_seed(0)
    network = VesselNet(depths, is_plain=version == 1)
    (old := tmp_path / "old.onnx").write_bytes(to_model_file(network, {"retivas_format": str(version)}))
    assert load_model(old).version == version
    assert retivas.segment(eye.pixels, model=old).vessels.shape == eye.vessels.shape
    planes = torch.randn(1, 3, 64, 64)
    with torch.no_grad():
        again = from_model(load_model(old), VesselNet())(planes)[0][0].numpy()
    assert again == pytest.approx(load_model(old)(planes[0].numpy())[0], abs=1e-3)


def test_a_tree_model_is_trained_and_used(retivas_command, tmp_path, photo, analyzed):
    """Its labels have the classes exchanged, which the shipped model would not give. It has only a part of the say."""
    for name, picture in (("own/images/a.png", photo), ("own/av/a.png", analyzed.artery_vein[..., ::-1])):
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(picture).save(tmp_path / name)
    (tmp_path / "recipe.toml").write_text("views = 1\nbatch = 1\nwarm_up = 3\nmatrix_rate = 0.02\nvector_rate = 0.01")
    options = "--task", "trees", "--steps", 80, "--recipe", tmp_path / "recipe.toml"
    assert retivas_command("train", tmp_path / "own", "-o", tmp_path / "mine.onnx", *options).status == 0
    classes = retivas.analyze(photo, tree_model=tmp_path / "mine.onnx").artery_vein
    assert (classes == analyzed.artery_vein).all(axis=2)[analyzed.vessels].mean() < 0.95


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
    sizes = {each.name: len(each.cases) for each in sources.sets}
    assert sizes == {"DRIVE": 20, "CHASE_DB1": 20, "HRF": 30, "GAVE": 35, "AVRDB": 79, "ORVS": 40}
    assert {photo.parts[-3] for photo in sources.unlabelled} == {"unlabelled"}
    assert {photo.parts[-3] for photo, _ in sources.lesions} == {"training"}
