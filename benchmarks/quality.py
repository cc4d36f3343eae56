"""How well `quality` ranks the Dice of blurred, darkened, veiled and shrunken test photos; or, with --fit, fit it.

python benchmarks/quality.py DATA [--fit]
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares

from retivas import Photo, PhotoError, segment
from retivas.anatomy import quality
from retivas.evaluation.datasets import find_datasets
from retivas.evaluation.metrics import dice
from retivas.evaluation.ranked_vessels import rank_correlation
from retivas.imaging.contrast import blur
from retivas.imaging.field import find_field
from retivas.io.masks import read_mask

FAULTS = ("blur", "dark", "veil", "shrink")
HIDDEN = 8


def degrade(pixels, field, faults, rng):
    """Each fault gets a random strength. Lengths are shares of the field, so that all cameras suffer alike."""
    strength = {fault: rng.random() * (1 if len(faults) == 1 else 0.7) for fault in faults}
    zoom = min(1, 1700 / field.diameter)
    if "shrink" in faults:
        zoom = min(field.diameter, 900) * 0.13 ** strength["shrink"] / field.diameter
    light, inside = (
        cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA).astype(np.float32)
        for each in (pixels, field.mask(pixels.shape[:2]).view(np.uint8))
    )
    inside = inside[..., None]
    light = blur(light, 0.011 * strength.get("blur", 0) * zoom * field.diameter)
    if "veil" in faults:
        haze = blur(light, 0.05 * zoom * field.diameter) if rng.random() < 0.4 else rng.uniform(110, 230) * inside
        light += (1 - 0.05 ** strength["veil"]) * (haze - light)
    light *= 0.04 ** strength.get("dark", 0)
    if faults and rng.random() < 0.5:
        light += rng.uniform(0.3, 3) * inside * rng.standard_normal(light.shape, np.float32)
    return np.rint(light).clip(0, 255).astype(np.uint8)


def trials(cases, mixed, rng):
    """For each photo as it is, with each fault, and with ``mixed`` pairs of faults: its features and its Dice."""
    for case in cases:
        pixels, truth = Photo(case.photo).pixels, read_mask(case.truth)
        field = find_field(pixels)
        pairs = [tuple(rng.choice(FAULTS, 2)) for _ in range(mixed)]
        for faults in [(), *((fault,) for fault in FAULTS), *pairs]:
            try:
                result = segment(degrade(pixels, field, set(faults), rng) if faults else pixels)
            except PhotoError:
                continue
            found = result.working
            ours = cv2.resize(result.score, truth.shape[::-1]) > 0.5
            yield quality.describe(found.frame, found.pixels, found.score), dice(ours, truth)


def fit(features, dices, rng):
    count = features.shape[1]
    fixed = {"low": features.min(0), "high": features.max(0), "mean": features.mean(0), "spread": features.std(0)}

    def weights(values):
        hidden, hidden_bias, output, linear, bias = np.split(values, np.cumsum([count * HIDDEN, HIDDEN, HIDDEN, count]))
        layers = {"hidden": hidden.reshape(count, HIDDEN), "hidden_bias": hidden_bias, "output": output}
        return fixed | layers | {"linear": linear, "bias": bias[0]}

    def errors(values):
        return np.concatenate([quality.predict(features, weights(values)) - dices, 0.1 * values[:-1]])

    start = rng.normal(0, 0.1, (count + 2) * HIDDEN + count + 1)
    return weights(least_squares(errors, start, max_nfev=60).x)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds the vessel sets")
    parser.add_argument("--fit", action="store_true", help="rewrite the shipped weights from the fitting photos")
    arguments = parser.parse_args()
    # Dice means little against strokes of untrue width.
    datasets = [data for data in find_datasets(arguments.data) if data.layout.strokes == "true"]
    rng = np.random.default_rng(int(arguments.fit))
    if arguments.fit:
        cases = [case for data in datasets for case in data.fitted]
        weights = fit(*map(np.array, zip(*trials(cases, 7, rng), strict=True)), rng)
        quality.WEIGHTS.write_text(json.dumps({name: np.round(each, 5).tolist() for name, each in weights.items()}))
        return
    pairs = {}
    for data in datasets:
        cases = [case for case in data.cases if case not in data.fitted]
        pairs[data.layout.name] = [
            (quality.predict(each, quality.shipped_weights()), score) for each, score in trials(cases, 1, rng)
        ]
    pairs["All"] = [pair for each in pairs.values() for pair in each]
    print("| Set | Pictures | Rank correlation | Mean absolute error |\n|---|---|---|---|")
    for name, each in pairs.items():
        ours, truth = np.array(each).T
        print(f"| {name} | {len(ours)} | {rank_correlation(ours, truth):.3f} | {np.abs(ours - truth).mean():.3f} |")


if __name__ == "__main__":
    main()
