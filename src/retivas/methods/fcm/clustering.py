"""Spatial fuzzy c-means (Memari eq. 16-18), with its centres found by the genetic algorithm.

The distance of eq. 16, |x - c|^2 + a |m - c|^2 with m the 3x3 mean, equals (1 + a) (|z - c|^2 + r), where
z = (x + a m) / (1 + a) and r = a |x - m|^2 / (1 + a)^2. So the search can run on a histogram of z.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.errors import RetivasError
from retivas.imaging.contrast import sample
from retivas.optimize.genetic import Evolution, evolve
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters, between

_BINS = (128, 24, 10, 7)  # along each axis, for one to four responses
_LEAST_SEPARATION = 0.05  # c-means splits anything in two, even a picture with no vessels


@dataclass(frozen=True)
class Clustering(Parameters):
    """The constants of c-means, and of the search for its centres."""

    clusters: int = between(2, 2, 16, "The number of clusters (C).")
    vessel_clusters: int = between(1, 1, 15, "This many of them, those with the strongest responses, are vessel.")
    fuzziness: float = between(2.0, 1.1, 10, "The exponent m; larger makes the memberships softer.")
    neighbour_weight: float = between(0.1, 0, 100, "The weight a of the 3x3 mean; larger resists noise.")
    first_steps: int = between(10, 0, 1000, "The c-means steps for each member of the first population.")
    child_steps: int = between(3, 0, 1000, "The c-means steps for each child.")
    genetic: Evolution = Evolution()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vessel_clusters >= self.clusters:
            raise RetivasError("vessel_clusters must be below clusters")


@dataclass(frozen=True, eq=False)
class Samples:
    """Pixels or histogram bins as z and r, with their shares of the whole. Centres are (..., clusters, responses)."""

    level: Floats  # (responses, points)
    roughness: Floats
    share: Floats | float = 1.0

    def distances(self, centres: Floats) -> Floats:
        """|z - c|^2 + r, as (..., clusters, points)."""
        distances = (-2 * centres) @ self.level
        distances += np.einsum("rp,rp->p", self.level, self.level) + self.roughness
        distances += np.square(centres).sum(axis=-1, keepdims=True)
        return np.maximum(distances, 1e-9, out=distances)

    def memberships(self, centres: Floats, fuzziness: float) -> Floats:
        """Eq. 18, as (..., clusters, points)."""
        distances = self.distances(centres)
        closeness = np.divide(distances.min(axis=-2, keepdims=True), distances, out=distances)
        closeness **= 1 / (fuzziness - 1)
        closeness /= closeness.sum(axis=-2, keepdims=True)
        return closeness

    def objective(self, centres: Floats, fuzziness: float) -> Floats:
        """Eq. 16, up to a constant factor."""
        weights = self.memberships(centres, fuzziness) ** fuzziness * self.share
        return (weights * self.distances(centres)).sum(axis=(-2, -1))

    def c_means(self, centres: Floats, fuzziness: float, steps: int) -> Floats:
        """Alternate eq. 18 and eq. 17, and return the centres with the weakest responses first."""
        for _ in range(steps):
            weights = self.memberships(centres, fuzziness) ** fuzziness * self.share
            centres = (weights @ self.level.T) / (weights.sum(axis=-1, keepdims=True) + 1e-300)
        return np.take_along_axis(centres, centres.sum(axis=-1, keepdims=True).argsort(axis=-2), axis=-2)

    def binned(self) -> Samples:
        """A histogram. The scatter within a bin goes into its r, so that its mean distance to any centre is kept."""
        side = _BINS[min(len(self.level), len(_BINS)) - 1]
        low, span = self.level.min(axis=1, keepdims=True), np.ptp(self.level, axis=1, keepdims=True) + 1e-12
        places = np.rint((self.level - low) / span * (side - 1)).astype(np.intp)
        bins = np.ravel_multi_index(tuple(places), (side,) * len(places))
        counts = np.bincount(bins)

        def means(values: Floats) -> Floats:
            return np.bincount(bins, values)[counts > 0] / counts[counts > 0]

        level = np.array([means(response) for response in self.level])
        scatter = means(np.square(self.level).sum(axis=0)) - np.square(level).sum(axis=0)
        return Samples(level, means(self.roughness) + scatter, counts[counts > 0] / counts.sum())


def cluster(responses: Floats, inside: Mask, settings: Clustering, rng: np.random.Generator) -> tuple[Floats, Optimum]:
    """Cluster the field's pixels by their responses.

    Parameters
    ----------
    responses : (responses, H, W) or (H, W) float32
        Each runs over about 0 to 1, and is larger on a vessel.
    inside : (H, W) bool
        The field.

    Returns
    -------
    membership : (H, W) float32
        Of the vessel clusters, from 0 to 1. It is 0 outside the field.
    search : Optimum
        Its position holds the centres, one after the other and the weakest first.
    """
    responses = responses.reshape(-1, *inside.shape)
    pull = settings.neighbour_weight / (1 + settings.neighbour_weight)
    level, roughness = np.empty_like(responses), np.zeros(inside.shape, np.float32)
    for response, mixed in zip(responses, level, strict=True):
        to_mean = cv2.blur(response, (3, 3)) - response
        cv2.scaleAdd(to_mean, pull, response, mixed)
        cv2.accumulateSquare(to_mean, roughness)
    roughness *= pull * (1 - pull)

    histogram = Samples(np.array([sample(each, inside) for each in level]), sample(roughness, inside)).binned()
    search = _search_centres(histogram, settings, rng)
    centres = search.position.reshape(settings.clusters, -1).astype(np.float32)
    if np.linalg.norm(centres[-1] - centres[0]) < _LEAST_SEPARATION:
        return np.zeros(inside.shape, np.float32), search
    memberships = Samples(level.reshape(len(level), -1), roughness.ravel()).memberships(centres, settings.fuzziness)
    return memberships[-settings.vessel_clusters :].sum(axis=0).reshape(inside.shape) * inside, search


def _search_centres(histogram: Samples, settings: Clustering, rng: np.random.Generator) -> Optimum:
    """A chromosome is all the centres in a row. The first population comes from c-means runs with random starts."""
    shape = -1, settings.clusters, len(histogram.level)

    def after_c_means(population: Floats, steps: int) -> Floats:
        return histogram.c_means(population.reshape(shape), settings.fuzziness, steps).reshape(len(population), -1)

    low, high = histogram.level.min(axis=1), histogram.level.max(axis=1)
    starts = rng.uniform(low, high, (settings.genetic.population, *shape[1:]))
    return evolve(
        lambda population: histogram.objective(population.reshape(shape), settings.fuzziness),
        after_c_means(starts, settings.first_steps),
        settings.genetic,
        rng,
        improve=lambda children: after_c_means(children, settings.child_steps),
    )
