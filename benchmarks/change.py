"""How well repeat photos are aligned and compared, and whether different eyes are kept apart.

python benchmarks/change.py DATA
"""

import random
import sys
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np

from retivas import PhotoError, analyze, compare
from retivas.evaluation.repeats import find_repeats
from retivas.study.alignment import align

STRANGERS = 500  # pairs from each set


def main(data):
    print("| Set | Pairs compared | Median size of the change: arteries, veins | Intervals that hold 0 ", end="")
    print("| Different eyes taken for one |\n" + "|---" * 5 + "|")
    for name, paths in find_repeats(data).items():
        eyes = [[analyze(path) for path in eye] for eye in paths]
        pairs, changes = [pair for eye in eyes for pair in combinations(eye, 2)], []
        for pair in pairs:
            with suppress(PhotoError):
                changes.append(compare(*pair).widths)
        widths = [[each[kind] for each in changes if kind in each] for kind in ("artery", "vein")]
        sizes = ", ".join(f"{100 * np.median([abs(each.value) for each in own]):.1f} %" for own in widths)
        held = ", ".join(f"{100 * np.mean([each.low < 0 < each.high for each in own]):.0f} %" for own in widths)
        strangers = [(one, other) for first, second in combinations(eyes, 2) for one in first for other in second]
        taken = sum(
            bool(align(one.retina, other.retina)) for one, other in random.Random(1).sample(strangers, STRANGERS)
        )
        print(f"| {name} | {len(changes)} of {len(pairs)} | {sizes} | {held} | {taken} of {STRANGERS} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
