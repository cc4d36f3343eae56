"""Scores with one stage changed at a time and nothing refitted, on the parts of the sets that scores are reported on.

python benchmarks/ablation.py DATA fcm
"""

import argparse
import tomllib
from pathlib import Path

import cv2
import numpy as np

import retivas
from retivas.evaluation.datasets import find_datasets
from retivas.evaluation.metrics import dice
from retivas.io.masks import read_mask


def reported_photos(folder):
    """By set, the (photo, truth) pairs."""
    cv2.setNumThreads(1)
    return {
        data.layout.name: [
            (retivas.Photo(case.photo), read_mask(case.truth)) for case in next(iter(data.subsets.values()))
        ]
        for data in find_datasets(folder)
        if data.layout.strokes == "true"
    }


def variants(method):
    """By title, what ablation.toml changes. Besides parameters, that may be the method and the preset."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[method]


def vessels_of(photo, method, changes):
    changes = dict(changes)
    method, preset = changes.pop("method", method), changes.pop("preset", "default")
    return retivas.segment(photo, method, preset=preset, parameters=changes).vessels


def outcome(found, truth):
    """Dice, clDice and fragments. The last two are slow on large photos, and are not reported for them."""
    if truth.size > 2e6:
        return dice(found, truth), np.nan, np.nan
    scores = retivas.evaluate(found, truth)
    return scores.dice, scores.cldice, scores.fragments


def print_header(*titles):
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def print_row(title, *cells):
    texts = (cell if isinstance(cell, str) else f"{cell:.3f}".lstrip("0") for cell in cells)
    print(f"| {title} | {' | '.join(texts)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("method", choices=["fcm", "pcnn"])
    parser.add_argument("--only", default="", help="run only the rows whose title holds this")
    arguments = parser.parse_args()
    sets = reported_photos(arguments.data)

    print_header("Change", *sets, "Dice, no HRF", "clDice, no HRF", "Fragments, no HRF")
    for title, changes in ({"None": {}} | variants(arguments.method)).items():
        if arguments.only not in title:
            continue
        means = np.array(
            [
                np.mean(
                    [outcome(vessels_of(photo, arguments.method, changes), truth) for photo, truth in pairs], axis=0
                )
                for pairs in sets.values()
            ]
        )
        *overall, fragments = means[[name != "HRF" for name in sets]].mean(axis=0)
        print_row(title, *means[:, 0], *overall, f"{fragments:.0f}")


if __name__ == "__main__":
    main()
