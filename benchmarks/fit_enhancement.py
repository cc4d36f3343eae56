"""Fit the constants of the filters and their mixture on the photos that fitting may see, and write them as TOML.

    python benchmarks/fit_enhancement.py DATA -o fitted.toml

Each round is a damped Gauss-Newton step on the squared error of a few photos' pixels, with finite differences through
the product's own code. Only real-valued parameters move.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from fitting import SET_WEIGHTS, fitting_photos
from scipy.special import expit

from retivas.imaging.frame import Frame
from retivas.methods import choose_parameters
from retivas.methods.enhancement.filters import apply_filters
from retivas.methods.enhancement.mixture import evidence

PHOTOS_A_ROUND = {"DRIVE": 5, "CHASE_DB1": 3, "HRF": 2}
MISS_WEIGHT = 1.45  # Dice is best when a pixel is kept from a chance of a little under one half
PIXELS = (300, 300)


@dataclass
class Sampled:
    """A working frame, with the truth at random pixels of the photo and their places on the frame."""

    green: np.ndarray
    inside: np.ndarray
    places: list
    truth: np.ndarray

    def filtered(self, parameters):
        return apply_filters(self.green, self.inside, parameters.filters)

    def evidence(self, filtered, parameters):
        return cv2.remap(evidence(filtered, parameters.mixture), *self.places, cv2.INTER_LINEAR).ravel()


def sampled(labelled, diameter, rng):
    frame = Frame(labelled.field, labelled.photo.shape, diameter, margin=16, multiple=32)
    pixels = rng.choice(np.flatnonzero(labelled.field.mask(labelled.photo.shape)), PIXELS)
    places = [frame.to_photo(grid).ravel()[pixels] for grid in np.indices(frame.shape, np.float32)[::-1]]
    return Sampled(frame.to_working(labelled.photo.green), frame.inside, places, labelled.truth.ravel()[pixels.ravel()])


def nudged(parameters, name, step):
    """The parameters with one value moved, or left alone where the move leaves its range."""
    try:
        return parameters.changed({name: float(f"{parameters.flat()[name] + step:.3g}")})
    except ValueError:
        return parameters


def normal_equations(parameters, units, batch, rng):
    """Gauss-Newton's matrix and gradient, for steps counted in each parameter's unit."""
    weights, photos = zip(*batch, strict=True)
    filtered = [photo.filtered(parameters) for photo in photos]

    def answers(moved):
        stages = filtered if moved.filters == parameters.filters else (photo.filtered(moved) for photo in photos)
        return np.array([photo.evidence(stage, moved) for photo, stage in zip(photos, stages, strict=True)])

    now, truth = answers(parameters), np.array([photo.truth for photo in photos])
    chance = expit(now)
    share = np.array(weights)[:, None] / truth.sum(axis=1, keepdims=True) / len(photos)
    scale = np.sqrt(share * (1 + (MISS_WEIGHT - 1) * truth))
    slope = (scale * chance * (1 - chance)).astype(np.float32)
    sides = rng.choice([-1, 1], len(units)).tolist()
    moves = (nudged(parameters, name, side * unit) for side, (name, unit) in zip(sides, units.items(), strict=True))
    jacobian = np.array(
        [(side * (answers(moved) - now) * slope).ravel() for side, moved in zip(sides, moves, strict=True)]
    )
    return (jacobian @ jacobian.T).astype(float), jacobian @ (scale * (truth - chance)).ravel().astype(np.float32)


def dice(parameters, photo):
    mask = photo.evidence(photo.filtered(parameters), parameters) > 0
    return 2 * photo.truth[mask].sum() / (mask.sum() + photo.truth.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--start", type=Path, help="a TOML file to start from")
    parser.add_argument("--only", default="", help="fit only the parameters whose names start with this")
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()

    parameters, rng = choose_parameters("fcm", changes=arguments.start), np.random.default_rng(0)
    sets = {
        name: [sampled(photos[index], parameters.diameter, rng) for index in rng.permutation(len(photos))]
        for name, photos in fitting_photos(arguments.data).items()
    }
    free = [
        name
        for name, value in parameters.flat().items()
        if type(value) is float
        and name.startswith(arguments.only or ("filters", "mixture"))
        and not name.endswith(("softness", "percentile", "flatten_gain"))
    ]
    curvature = None
    for number in range(arguments.rounds):
        batch = [
            (SET_WEIGHTS[name] / count * 3, sets[name][(number * count + index) % len(sets[name])])
            for name, count in PHOTOS_A_ROUND.items()
            for index in range(count)
        ]
        floors = {name: 0.2 if ".weights." in name else 0.08 if name.endswith("weight") else 0.002 for name in free}
        units = {name: 0.1 * abs(parameters.flat()[name]) + floor for name, floor in floors.items()}
        matrix, gradient = normal_equations(parameters, units, batch, rng)
        curvature = matrix if curvature is None else 0.6 * curvature + 0.4 * matrix
        steps = np.linalg.solve(curvature + np.diag(0.001 * np.diag(curvature) + 3e-5), gradient)
        steps *= min(1, 1.7 * (1 - number / arguments.rounds)) * min(1, 4 / np.abs(steps).max())
        for (name, unit), step in zip(units.items(), steps, strict=True):
            parameters = nudged(parameters, name, step * unit)
        arguments.output.write_text(parameters.to_toml())
        if number % 6 == 5:
            scores = {name: np.mean([dice(parameters, photo) for photo in photos]) for name, photos in sets.items()}
            print(number + 1, *(f"{name} {score:.4f}" for name, score in scores.items()), flush=True)


if __name__ == "__main__":
    main()
