"""A real-coded genetic algorithm (Memari section 2.4.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retivas.arrays import Floats
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class Evolution(Parameters):
    population: int = between(10, 1, 1000, "The number of chromosomes.")
    generations: int = between(20, 0, 10_000, "The search stops after this many generations.")
    patience: int = between(5, 1, 10_000, "It also stops after this many generations without a significant gain.")
    tolerance: float = between(1e-4, 0, 1, "The relative fall in cost that is significant.")
    crossover: float = between(0.8, 0, 1, "The chance that a pair of chromosomes swap their tails.")
    mutation: float = between(0.05, 0, 1, "The chance that a gene mutates.")


def roulette(costs: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw ``count`` indices, each with a chance in proportion to its fitness 1 / cost (eq. 12-13)."""
    fitness = 1 / np.maximum(costs, 1e-100)
    return rng.choice(len(costs), count, p=fitness / fitness.sum())


def cross(parents: Floats, chance: float, rng: np.random.Generator) -> Floats:
    """Let neighbouring rows swap the genes after one random point."""
    pairs, genes = len(parents) // 2, parents.shape[1]
    points = np.where(rng.random(pairs) < chance, rng.integers(1, max(genes, 2), pairs), genes)
    swapped = np.arange(genes) >= points[:, None]
    first, second = parents[0 : 2 * pairs : 2], parents[1::2]
    children = parents.copy()
    children[0 : 2 * pairs : 2], children[1::2] = np.where(swapped, second, first), np.where(swapped, first, second)
    return children


def mutate(genes: Floats, chance: float, rng: np.random.Generator) -> Floats:
    """Move a gene v to v +- delta v, or to +- delta if it is 0, with delta uniform in 0 to 1 (eq. 14)."""
    delta = rng.uniform(-1, 1, genes.shape) * (rng.random(genes.shape) < chance)
    return genes + delta * np.where(genes == 0, 1, genes)


def evolve(
    cost: Callable[[Floats], Floats],
    first_population: Floats,
    settings: Evolution,
    rng: np.random.Generator,
    improve: Callable[[Floats], Floats] = lambda population: population,
) -> Optimum:
    """Minimise a cost that is never negative.

    A population is (chromosomes, genes), and ``cost`` gives one number for each row. ``improve`` is a local search
    that is applied to the children. The best chromosome always survives, so the curve never rises.
    """
    population = np.array(first_population, float)
    costs = cost(population)
    curve, stalled = [costs.min()], 0
    while len(curve) <= settings.generations and stalled < settings.patience:
        parents = population[roulette(costs, settings.population, rng)]
        children = improve(mutate(cross(parents, settings.crossover, rng), settings.mutation, rng))
        population = np.vstack([population[costs.argmin()], children])
        costs = np.append(costs.min(), cost(children))
        stalled = 0 if costs.min() < curve[-1] * (1 - settings.tolerance) else stalled + 1
        curve.append(costs.min())
    return Optimum(population[costs.argmin()], np.array(curve), "lowest cost")
