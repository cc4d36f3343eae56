"""How alike the masks of `fcm` and `pcnn` are: their mean Dice with each other on the reported photos.

python benchmarks/overlap.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
from ablation import print_header, print_row, reported_photos, vessels_of

from retivas.evaluation.metrics import dice


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    sets = reported_photos(parser.parse_args().data)
    print_header("Set", "Mean", "Highest")
    for name, pairs in sets.items():
        overlaps = [dice(vessels_of(photo, "fcm", {}), vessels_of(photo, "pcnn", {})) for photo, _ in pairs]
        print_row(name, np.mean(overlaps), max(overlaps))


if __name__ == "__main__":
    main()
