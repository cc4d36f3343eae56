"""The share of the haemorrhage pixels in IDRiD's test photos that a method calls vessel.

python benchmarks/haemorrhages.py DATA
"""

import argparse
from pathlib import Path

import numpy as np

import retivas
from retivas.io.masks import read_mask


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", default="net")
    arguments = parser.parse_args()
    calls = [
        retivas.segment(mask.parents[1] / "images" / f"{mask.stem}.jpg", arguments.method).vessels[read_mask(mask)]
        for mask in sorted(arguments.data.glob("**/test/haemorrhages/*.png"))
    ]
    print(f"{np.concatenate(calls).mean():.1%} of all pixels; {np.mean([each.mean() for each in calls]):.1%} a photo")


if __name__ == "__main__":
    main()
