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
from retivas.io.masks import read_mask


def dice(photo, truth, method, changes):
    changes = dict(changes)
    found = retivas.segment(photo, method, preset=changes.pop("preset", "default"), parameters=changes).vessels
    return 2 * np.count_nonzero(found & truth) / (np.count_nonzero(found) + np.count_nonzero(truth))


def main():
    variants = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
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
    }

    def scores(changes):
        return np.array(
            [np.mean([dice(*pair, arguments.method, changes) for pair in pairs]) for pairs in sets.values()]
        )

    default = scores({})
    print("| Change |", " | ".join(sets), "|\n" + "|---" * (len(sets) + 1) + "|")
    print("| None (Dice) |", " | ".join(f"{score:.3f}" for score in default), "|")
    for title, changes in variants[arguments.method].items():
        print(f"| {title} |", " | ".join(f"{gain:+.3f}" for gain in scores(changes) - default), "|", flush=True)


if __name__ == "__main__":
    main()
