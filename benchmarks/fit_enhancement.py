"""Fit the real-valued constants that come before a method's final cut, and write all parameters as TOML.

    python benchmarks/fit_enhancement.py DATA fcm -o fitted.toml

The methods are fcm, fcm:paper, pcnn and threshold. Each round is a damped Gauss-Newton step on the squared error of a
few photos' pixels, with finite differences through the product's own code. A quarter of the fitting photos is left
out, and Dice is printed for both parts.
"""

import re

import cv2
import numpy as np
from fitting import fitting_parser, fitting_photos, set_weights, soft_dice, split
from scipy.special import expit

from retivas.errors import RetivasError
from retivas.methods import choose_parameters
from retivas.methods.enhancement.filters import apply_filters
from retivas.methods.enhancement.mixture import evidence
from retivas.methods.fcm import level_set_frame
from retivas.methods.fcm.clustering import cluster
from retivas.methods.fcm.level_set import balloon_force
from retivas.methods.fcm.local_edge import edge_force
from retivas.methods.fcm.responses import stack_responses
from retivas.methods.pcnn.enhancement import blended, steer

PHOTOS_A_ROUND = {"DRIVE": 4, "CHASE_DB1": 2, "HRF": 2}
MISS_WEIGHT = 1.45  # Dice is best when a pixel is kept from a chance of a little under one half
PIXELS = (300, 300)
FORCE_TO_LOGIT = 5


class Sampled:
    """A photo with the truth at random pixels. It remembers each stage's last results, by their settings."""

    def __init__(self, labelled, parameters, rng):
        self.photo, self.frame = labelled.photo, parameters.frame(labelled.field, labelled.photo)
        self.green, self.inside = self.frame.to_working(self.photo.green), self.frame.inside
        pixels = np.sort(rng.choice(np.flatnonzero(labelled.field.mask(self.photo.shape)), np.prod(PIXELS)))
        self.points = np.column_stack(np.unravel_index(pixels, self.photo.shape)[::-1])
        self.truth, self.known = labelled.truth.ravel()[pixels], {}

    def at_pixels(self, picture, frame):
        places = frame.points_to_working(self.points).astype(np.float32).reshape(*PIXELS, 2)
        return cv2.remap(picture, places, None, cv2.INTER_LINEAR).ravel()

    def once(self, settings, work):
        if settings not in self.known:
            self.known[settings] = work()
        return self.known[settings]

    def filtered(self, parameters):
        return self.once(parameters.filters, lambda: apply_filters(self.green, self.inside, parameters.filters))


def threshold_logits(photo, parameters):
    return photo.at_pixels(evidence(photo.filtered(parameters), parameters.mixture), photo.frame)


def pcnn_logits(photo, parameters):
    steered = photo.once(parameters.steering, lambda: steer(photo.green, photo.inside, parameters.steering))
    return photo.at_pixels(blended(steered, parameters.blend, parameters.refinement(photo.frame)), photo.frame)


def fcm_logits(photo, parameters):
    def memberships():
        responses = stack_responses(photo.filtered(parameters), parameters.responses)
        membership, _ = cluster(responses, photo.inside, parameters.clustering, np.random.default_rng(0))
        return photo.at_pixels(membership, photo.frame)

    def local_edge():
        fine = level_set_frame(photo.frame, parameters.level_set.largest_diameter)
        zoom, refinement = fine.diameter / photo.frame.diameter, parameters.refinement(photo.frame)
        force = edge_force(fine.to_working(photo.photo.green), fine.inside, zoom, refinement, parameters.local_edge)
        return photo.at_pixels(force, fine)

    membership = photo.once((parameters.filters, parameters.responses, parameters.clustering), memberships)
    force = balloon_force(membership, parameters.level_set) + photo.once(parameters.local_edge, local_edge)
    return FORCE_TO_LOGIT * force


# Each method's logits, and a pattern of the names that move. The paper's preset moves only what is not printed.
MODELS = {
    "threshold": (threshold_logits, r"(filters|mixture)\.(?!softness|ridge_percentile|ridge_level|flatten_gain).*"),
    "fcm": (
        fcm_logits,
        r"(filters|responses|local_edge)\.(?!ridge_percentile|ridge_level|flatten_gain).*|.*(neutral_membership|fuzziness)",
    ),
    "fcm:paper": (
        fcm_logits,
        r".*(_hat_weight|filters\.gabor.*|scale_power|frangi_power|ridge_level|neighbour_weight|fuzziness|neutral_membership)",
    ),
    "pcnn": (pcnn_logits, r"(steering|blend)\.(?!softness|crest_width).*"),
}


def nudged(parameters, name, step):
    """The parameters with one value moved, or left alone where the move leaves its range."""
    try:
        return parameters.changed({name: float(f"{parameters.flat()[name] + step:.3g}")})
    except RetivasError:
        return parameters


def unit_of(name, value):
    """The step in which a parameter is moved."""
    is_logit = ".weights." in name or name.startswith("blend.")
    return 0.1 * abs(value) + (
        0.1 if is_logit else 0.05 if name.endswith("weight") else 0.0002 if "clip" in name else 0.005
    )


def normal_equations(logits, parameters, units, batch, rng):
    """Gauss-Newton's matrix and gradient, for steps counted in each parameter's unit."""
    moves = []
    for name, unit in units.items():
        side = rng.choice([-1, 1])
        side = -side if nudged(parameters, name, side * unit) is parameters else side
        moves.append((side, nudged(parameters, name, side * unit)))
    # Parameters in the outer loop would redo each photo's unchanged stages; photos there would redo the Gabor spectra.
    weights, photos = zip(*batch, strict=True)
    now, truth = np.array([logits(photo, parameters) for photo in photos]), np.array([photo.truth for photo in photos])
    unmoved, chance = [dict(photo.known) for photo in photos], expit(now)
    share = np.array(weights)[:, None] / truth.sum(axis=1, keepdims=True) / len(photos)
    scale = np.sqrt(share * (1 + (MISS_WEIGHT - 1) * truth))
    slope = (scale * chance * (1 - chance)).astype(np.float32)
    jacobian = np.empty((len(moves), now.size), np.float32)
    for row, (side, moved) in zip(jacobian, moves, strict=True):
        row[:] = (side * (np.array([logits(photo, moved) for photo in photos]) - now) * slope).ravel()
        for photo, known in zip(photos, unmoved, strict=True):
            photo.known = dict(known)
    for photo in photos:
        photo.known = {}
    return (jacobian @ jacobian.T).astype(float), jacobian @ (scale * (truth - chance)).ravel().astype(np.float32)


def mean_dice(logits, parameters, photos):
    scores = []
    for photo in photos:
        scores.append(soft_dice(logits(photo, parameters) > 0, photo.truth))
        photo.known = {}
    return np.mean(scores)


def fit(logits, parameters, free, sets, set_weights, rounds, rng):
    """Yield the parameters after each round."""
    curvature = None
    for number in range(rounds):
        batch = [
            (set_weights[name] / count * 3, sets[name][(number * count + index) % len(sets[name])])
            for name, count in PHOTOS_A_ROUND.items()
            for index in range(count)
        ]
        units = {name: unit_of(name, parameters.flat()[name]) for name in free}
        matrix, gradient = normal_equations(logits, parameters, units, batch, rng)
        curvature = matrix if curvature is None else 0.6 * curvature + 0.4 * matrix
        steps = np.linalg.solve(curvature + np.diag(0.001 * np.diag(curvature) + 3e-5), gradient)
        steps *= min(1, 1.7 * (1 - number / rounds)) * min(1, 4 / np.abs(steps).max())
        for (name, unit), step in zip(units.items(), steps, strict=True):
            parameters = nudged(parameters, name, step * unit)
        yield parameters


def main():
    parser = fitting_parser(__doc__)
    parser.add_argument("--only", default="", help="a pattern; fit only the parameters whose names start with it")
    parser.add_argument("--rounds", type=int, default=16)
    arguments = parser.parse_args()
    if arguments.method not in MODELS:
        parser.error(f"the methods are {', '.join(MODELS)}")
    (logits, movable), (method, _, preset) = MODELS[arguments.method], arguments.method.partition(":")
    parameters, rng = choose_parameters(method, preset or "default", arguments.start), np.random.default_rng(0)
    parts = {
        name: split([Sampled(photo, parameters, rng) for photo in photos])
        for name, photos in fitting_photos(arguments.data).items()
    }
    fitted_on = {name: [photos[index] for index in rng.permutation(len(photos))] for name, (photos, _) in parts.items()}
    free = [
        name
        for name, value in parameters.flat().items()
        if type(value) is float and re.fullmatch(movable, name) and re.match(arguments.only, name)
    ]
    for fitted in fit(logits, parameters, free, fitted_on, set_weights(arguments), arguments.rounds, rng):
        arguments.output.write_text(fitted.to_toml())
    for name, both in parts.items():
        print(name, "fitted on {:.4f}, left out {:.4f}".format(*(mean_dice(logits, fitted, part) for part in both)))
    print(f"{len(free)} constants were fitted")


if __name__ == "__main__":
    main()
