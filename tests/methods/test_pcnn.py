from functools import partial

import drawn
import numpy as np
import pytest
from reference import plain_pcnn
from skimage.data import retina

import retivas
from retivas.methods import choose_parameters
from retivas.methods.pcnn import PRESETS, tune_and_fire
from retivas.methods.pcnn.enhancement import steer
from retivas.methods.pcnn.fitness import Fitness
from retivas.methods.pcnn.latching import LatchingNetwork
from retivas.methods.pcnn.neurons import Network, gradient
from retivas.methods.pcnn.pulsing import PulsingNetwork
from retivas.optimize.grey_wolf import hunt

PART = np.s_[200:330, :150]
SETTINGS = {
    "default": PRESETS["default"],
    "long and strong": PRESETS["default"].changed({"network.steps": 40, "box": {"most_decay": 0.1, "most_linking": 5}}),
    "paper": PRESETS["paper"],
    "no switch": PRESETS["paper"].changed({"network.sharpening": 0}),
    "traditional": PRESETS["paper"].changed({"network.kind": "traditional"}),
}


@pytest.fixture(scope="module")
def result():
    return retivas.segment(retina(), "pcnn")


@pytest.fixture(scope="module")
def stimulus(result):
    """A part of a real photo's stimulus, with the rim on one side and vessels running off the others."""
    return result.working.stages["stimulus"][PART].copy()


@pytest.fixture(scope="module")
def crest(result):
    inside = result.working.frame.inside
    return (steer(result.working.stages["green"], inside, PRESETS["default"].steering).crest & inside)[PART].copy()


def test_eq_13_gives_the_weights_of_eq_12():
    assert Network().linking_weights() == pytest.approx([1, 0.5], abs=1e-3)


def test_the_gradient_of_a_slope():
    rows, columns = np.indices((6, 6), np.float32)
    assert gradient(3 * rows + 4 * columns)[:-1, :-1] == pytest.approx(5)


def test_firing_spreads_one_pixel_a_step_along_a_faint_crest_but_does_not_jump_or_widen():
    stimulus = np.ones((5, 12), np.float32)
    stimulus[2, 0], stimulus[2, 1:4], stimulus[2, 5:] = 250, 150, 150
    stimulus[1], crest = 190, np.indices((5, 12))[0] == 2
    position, settings = np.array([0, 0.5, 200]), Network(steps=8, feeding_sigma=0.01, gradient_weight=0)
    network = LatchingNetwork(stimulus, crest, np.ones((60, 4), int), settings, position, position)
    firing, _ = network.fire(position)
    assert firing[2].tolist() == [8, 7, 6, 5] + [0] * 8
    assert firing.sum() == firing[2].sum()


def test_a_lone_neuron_pulses_each_time_its_threshold_has_decayed():
    stimulus, settings = np.full((1, 1), 60, np.float32), Network(kind="pulsing", steps=9)
    # Before each step the threshold is 0, 100, 50, 125, 62.5, 31.3, 115.6, 57.8, 128.9.
    firing, _ = PulsingNetwork(stimulus, np.ones((1, 4), int), settings).fire(np.array([np.log(2), 0, 100]))
    assert firing.item() == 4


def plainly_measured(stimulus, crest, terms, network, positions):
    if network.kind == "latching":
        masks = [plain_pcnn.latching(stimulus, crest, network, position) for position in positions]
        loose_ends = np.array([plain_pcnn.loose_ends(mask, crest) for mask in masks])
    else:
        masks, loose_ends = [plain_pcnn.pulsing(stimulus, network, position) for position in positions], 0
    return masks, np.array([terms[mask[stimulus > 0]].sum(axis=0, dtype=np.int64) for mask in masks]), loose_ends


@pytest.mark.parametrize("name", SETTINGS)
def test_the_fast_search_equals_the_plain_one(stimulus, crest, name):
    parameters = SETTINGS[name].changed({"pack": {"wolves": 8, "rounds": 6}})
    fitness = Fitness(stimulus, stimulus > 0, parameters.fitness)
    plain = partial(plainly_measured, stimulus, crest, fitness.terms, parameters.network)
    ends = parameters.box.ends()
    expected = hunt(lambda positions: fitness(*plain(positions)[1:]), *ends, parameters.pack, np.random.default_rng(1))
    _, margin, search = tune_and_fire(stimulus, crest, parameters, np.random.default_rng(1))
    assert np.array_equal(search.curve, expected.curve)
    assert np.array_equal(search.position, expected.position)
    assert np.array_equal(margin > 0, plain([expected.position])[0][0])
    assert 0.02 < np.mean(margin > 0) < 0.5


@pytest.mark.parametrize("name", ["default", "long and strong"])
def test_the_waves_give_the_plain_sums_all_over_the_box(stimulus, crest, name):
    parameters = SETTINGS[name]
    terms, ends = Fitness(stimulus, stimulus > 0, parameters.fitness).terms, parameters.box.ends()
    positions = np.random.default_rng(0).uniform(*ends, (60, 3))
    _, sums, loose_ends = plainly_measured(stimulus, crest, terms, parameters.network, positions)
    measured = LatchingNetwork(stimulus, crest, terms, parameters.network, *ends).measure(positions)
    assert np.array_equal(measured[0], sums)
    assert np.array_equal(measured[1], loose_ends)


def test_the_reward_for_joined_vessels_makes_the_wolves_link(stimulus, crest):
    indifferent, rewarding = (
        tune_and_fire(stimulus, crest, PRESETS["default"].changed(changes), np.random.default_rng(0))[1] > 0
        for changes in ({"fitness.joining": 0}, {})
    )
    assert plain_pcnn.loose_ends(rewarding, crest) < 0.8 * plain_pcnn.loose_ends(indifferent, crest)


def test_its_mask_is_not_the_fuzzy_methods(result):
    assert 0.8 < drawn.dice(result.vessels, retivas.segment(retina(), "fcm").vessels) < 0.95


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("level", [120, 200])
def test_four_sums_give_the_equations(stimulus, preset, level):
    criteria, mask = PRESETS[preset].fitness, stimulus > level
    fitness = Fitness(stimulus, stimulus > 0, criteria)
    sums = fitness.terms[mask[stimulus > 0]].sum(axis=0, dtype=np.int64)
    assert fitness(sums[None])[0] == pytest.approx(plain_pcnn.fitness(stimulus, mask, criteria), rel=2e-3)


def test_the_result_carries_the_search(result):
    low, high = PRESETS["default"].box.ends()
    chosen = [result.working.chosen[name] for name in ("decay", "linking", "amplitude")]
    assert (low - 1e-9 <= chosen).all() and (chosen <= high + 1e-9).all()
    assert len(result.working.search.curve) == 26
    assert result.working.search.curve[-1] > result.working.search.curve[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"box.least_decay": 5}, "above"), ({"network.kind": "x"}, "one of"), ({"network.sharpening": 0.2}, "pulsing")],
)
def test_contradictions_are_refused(changes, cause):
    with pytest.raises(retivas.RetivasError, match=cause):
        choose_parameters("pcnn", changes=changes)


@pytest.mark.parametrize(
    "box", [{"least_decay": 6, "most_decay": 40}, {"least_amplitude": 5000, "most_amplitude": 6000}]
)
def test_a_box_with_no_usable_network_fails(stimulus, crest, box):
    with pytest.raises(retivas.PhotoError, match="everywhere or nowhere"):
        tune_and_fire(stimulus, crest, PRESETS["default"].changed({"box": box}), np.random.default_rng(0))


def test_both_ends_of_the_box_can_move_at_once():
    assert choose_parameters("pcnn", changes={"box.least_decay": 5, "box.most_decay": 6}).box.least_decay == 5
