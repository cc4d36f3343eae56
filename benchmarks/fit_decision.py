"""Choose the constants that have no useful gradient, by the Dice of the whole method, and write all parameters as TOML.

    python benchmarks/fit_decision.py DATA fcm level_set.steps level_set.smoothness -o fitted.toml

Each named parameter in turn is moved up or down for as long as that gains Dice. A quarter of the fitting photos is left
out, and Dice is printed for both parts.
"""

import numpy as np
from fitting import fitting_parser, fitting_photos, set_weights, soft_dice, split

from retivas.errors import RetivasError
from retivas.methods import choose_parameters, load_method

LEAST_GAIN = 2e-4


def mean_dice(method, parameters, photos):
    scores = []
    for labelled in photos:
        found = method.find_vessels(labelled.photo, labelled.field, parameters, np.random.default_rng(0))
        scores.append(soft_dice(found.frame.to_photo(found.score) > 0.5, labelled.truth))
    return np.mean(scores)


def moved(parameters, name, share):
    """The parameters with one value changed by a share of itself, or None where that leaves its range."""
    value = parameters.flat()[name]
    if type(value) is int:
        value += int(np.sign(share)) * max(1, round(abs(share) * value))
    else:
        value = float(f"{value * (1 + share):.3g}")
    try:
        return parameters.changed({name: value})
    except RetivasError:
        return None


def climb(merit, parameters, names, share):
    best = merit(parameters)
    for name in names:
        for side in (1, -1):
            before = parameters
            while (tried := moved(parameters, name, side * share)) and (value := merit(tried)) > best + LEAST_GAIN:
                parameters, best = tried, value
            if parameters is not before:
                break
        print(f"{name} = {parameters.flat()[name]}: {best:.4f}", flush=True)
    return parameters


def main():
    parser = fitting_parser(__doc__)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--step", type=float, default=0.2, help="the share by which a value is moved")
    parser.add_argument("--every", type=int, default=2, help="use only every n-th photo")
    arguments = parser.parse_args()
    name, _, preset = arguments.method.partition(":")
    method, parameters = load_method(name), choose_parameters(name, preset or "default", arguments.start)
    if unknown := set(arguments.names) - parameters.flat().keys():
        parser.error(f"{name} has no parameter {min(unknown)}")
    parts = {name: split(photos) for name, photos in fitting_photos(arguments.data).items()}

    def merit(tried):
        scores = [mean_dice(method, tried, photos[:: arguments.every]) for photos, _ in parts.values()]
        return np.average(scores, weights=[set_weights(arguments)[name] for name in parts])

    parameters = climb(merit, parameters, arguments.names, arguments.step)
    arguments.output.write_text(parameters.to_toml())
    for name, both in parts.items():
        scores = (mean_dice(method, parameters, photos[:: arguments.every]) for photos in both)
        print(name, "fitted on {:.4f}, left out {:.4f}".format(*scores))


if __name__ == "__main__":
    main()
