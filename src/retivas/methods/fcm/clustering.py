"""Spatial fuzzy c-means (Memari eq. 16-18), with its centres found by the genetic algorithm.

The distance of eq. 16, (x - c)^2 + a (m - c)^2 with m the 3x3 mean, equals (1 + a) ((z - c)^2 + r), where
z = (x + a m) / (1 + a) and r = a (x - m)^2 / (1 + a)^2. So the search can run on a histogram of z.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.imaging.contrast import sample
from retivas.optimize.genetic import Evolution, evolve
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters, between

_BINS = 128
_LEAST_SEPARATION = 0.05  # c-means splits anything in two, even a picture with no vessels


@dataclass(frozen=True)
class Clustering(Parameters):
    clusters: int = between(2, 2, 16)  # C; the brightest is the vessels
    fuzziness: float = between(2.0, 1.1, 10)  # m
    neighbour_weight: float = between(0.1, 0, 100)  # a: larger resists noise and loses thin vessels
    first_steps: int = between(10, 0, 1000)  # of c-means, for each member of the first population
    child_steps: int = between(3, 0, 1000)  # of c-means, for each child
    genetic: Evolution = Evolution()


@dataclass(frozen=True, eq=False)
class Samples:
    """Pixels or histogram bins as z and r, with their shares of the whole. Centres are (..., clusters)."""

    level: Floats
    roughness: Floats
    share: Floats | float = 1.0

    def distances(self, centres: Floats) -> Floats:
        return np.square(self.level - centres[..., None]) + (self.roughness + 1e-12)

    def memberships(self, centres: Floats, fuzziness: float) -> Floats:
        """Eq. 18, as (..., clusters, points)."""
        distances = self.distances(centres)
        closeness = (distances.min(axis=-2, keepdims=True) / distances) ** (1 / (fuzziness - 1))
        return closeness / closeness.sum(axis=-2, keepdims=True)

    def objective(self, centres: Floats, fuzziness: float) -> Floats:
        """Eq. 16, up to a constant factor."""
        weights = self.memberships(centres, fuzziness) ** fuzziness * self.share
        return (weights * self.distances(centres)).sum(axis=(-2, -1))

    def c_means(self, centres: Floats, fuzziness: float, steps: int) -> Floats:
        """Alternate eq. 18 and eq. 17, and return the centres in rising order."""
        for _ in range(steps):
            weights = self.memberships(centres, fuzziness) ** fuzziness * self.share
            centres = (weights * self.level).sum(axis=-1) / (weights.sum(axis=-1) + 1e-300)
        return np.sort(centres, axis=-1)

    def binned(self) -> "Samples":
        low, span = self.level.min(), max(np.ptp(self.level), 1e-12)
        bins = ((self.level - low) / span * (_BINS - 1)).astype(np.intp)
        counts = np.bincount(bins)
        used = counts > 0
        level, roughness = (np.bincount(bins, values)[used] / counts[used] for values in (self.level, self.roughness))
        return Samples(level, roughness, counts[used] / counts.sum())


def cluster(feature: Floats, inside: Mask, settings: Clustering, rng: np.random.Generator) -> tuple[Floats, Optimum]:
    """For a feature from 0 to 1: the membership of the brightest cluster (0 outside the field), and the search."""
    fuzziness, pull = settings.fuzziness, settings.neighbour_weight / (1 + settings.neighbour_weight)
    to_mean = cv2.blur(feature, (3, 3)) - feature
    level, roughness = feature + pull * to_mean, pull * (1 - pull) * np.square(to_mean)
    histogram = Samples(sample(level, inside), sample(roughness, inside)).binned()

    starts = rng.uniform(histogram.level[0], histogram.level[-1], (settings.genetic.population, settings.clusters))
    optimum = evolve(
        lambda population: histogram.objective(population, fuzziness),
        histogram.c_means(starts, fuzziness, settings.first_steps),
        settings.genetic,
        rng,
        improve=lambda children: histogram.c_means(children, fuzziness, settings.child_steps),
    )
    membership = np.zeros_like(feature)
    if np.ptp(optimum.position) > _LEAST_SEPARATION:
        centres = optimum.position.astype(np.float32)
        membership[inside] = Samples(level[inside], roughness[inside]).memberships(centres, fuzziness)[-1]
    return membership, optimum
