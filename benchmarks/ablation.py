"""Dice with one stage changed at a time and nothing refitted, on the parts of the sets that scores are reported on.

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


def outcome(photo, truth, method, changes):
    """Dice, clDice and fragments. The last two are slow on large photos, and are not reported for them."""
    changes = dict(changes)
    method, preset = changes.pop("method", method), changes.pop("preset", "default")
    found = retivas.segment(photo, method, preset=preset, parameters=changes).vessels
    if truth.size > 2e6:
        return dice(found, truth), np.nan, np.nan
    scores = retivas.evaluate(found, truth)
    return scores.dice, scores.cldice, scores.fragments


def main():
    variants = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("method", choices=variants)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    sets = {
        data.layout.name: [
            (retivas.Photo(case.photo), read_mask(case.truth)) for case in next(iter(data.subsets.values()))
        ]
        for data in find_datasets(arguments.data)
        if data.layout.strokes == "true"
    }

    print("| Change |", " | ".join(sets), "| Dice, no HRF | clDice, no HRF | Fragments, no HRF |")
    print("|---" * (len(sets) + 4) + "|")
    for title, changes in ({"None": {}} | variants[arguments.method]).items():
        means = np.array(
            [np.mean([outcome(*pair, arguments.method, changes) for pair in pairs], axis=0) for pairs in sets.values()]
        )
        *overall, fragments = means[[name != "HRF" for name in sets]].mean(axis=0)
        cells = (f"{score:.3f}".lstrip("0") for score in (*means[:, 0], *overall))
        print(f"| {title} |", " | ".join(cells), f"| {fragments:.0f} |", flush=True)


if __name__ == "__main__":
    main()
