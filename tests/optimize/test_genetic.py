import numpy as np
import pytest

from retivas.optimize.genetic import Evolution, cross, evolve, mutate, roulette


def bowl(population):
    return np.square(population - [1, 2, 3]).sum(axis=1)


def test_roulette_draws_in_proportion_to_fitness():
    drawn = roulette(np.array([1.0, 2.0, 2.0]), 20_000, np.random.default_rng(0))
    assert np.bincount(drawn) / 20_000 == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_crossover_swaps_the_tails_at_one_point():
    children = cross(np.tile([[0.0] * 5, [1.0] * 5], (20, 1)), 1, np.random.default_rng(0))
    assert (children[::2] + children[1::2] == 1).all()
    assert (np.abs(np.diff(children)).sum(axis=1) == 1).all()


def test_mutation_is_relative_except_at_zero():
    genes = np.tile([0.0, 10.0], (4000, 1))
    change = np.abs(mutate(genes, 0.25, np.random.default_rng(0)) - genes)
    assert change.max(axis=0) == pytest.approx([1, 10], rel=0.02)
    assert (change > 0).mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_known_minimum(seed):
    rng = np.random.default_rng(seed)
    best = evolve(bowl, rng.uniform(0.1, 9, (40, 3)), Evolution(40, 300, 300, mutation=0.2), rng)
    assert best.position == pytest.approx([1, 2, 3], abs=0.05)
    assert (np.diff(best.curve) <= 0).all()


def test_both_stopping_rules():
    rng, flat = np.random.default_rng(0), lambda population: np.ones(len(population))
    assert len(evolve(flat, np.ones((4, 3)), Evolution(generations=50, patience=4), rng).curve) == 1 + 4
    assert len(evolve(flat, np.ones((4, 3)), Evolution(generations=7, patience=50), rng).curve) == 1 + 7
