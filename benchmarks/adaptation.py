"""What `retivas train PHOTOS` does to a camera: adapt to a set's test photos without their labels, then score them.

python benchmarks/adaptation.py DATA SET...
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

from retivas import evaluate, segment
from retivas.evaluation.datasets import find_datasets
from retivas.io.models import VESSELS
from retivas.training.setup import plan_rounds


def scores(cases, model):
    found = (evaluate(segment(case.photo, model=model).vessels, case.truth) for case in cases)
    return np.array([(each.dice, each.cldice) for each in found])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds the vessel sets")
    parser.add_argument("sets", nargs="+", help="such as STARE")
    arguments = parser.parse_args()
    datasets = {data.layout.name: data for data in find_datasets(arguments.data)}
    print("| Set | Dice before, after | clDice before, after | Worst change of Dice |\n|---|---|---|---|")
    for name in arguments.sets:
        cases = [case for case in datasets[name].cases if case not in datasets[name].fitted]
        with tempfile.TemporaryDirectory() as folder:
            photos, model = Path(folder, "photos"), Path(folder, "adapted.onnx")
            photos.mkdir()
            for case in cases:
                shutil.copy(case.photo, photos)
            for training in plan_rounds(VESSELS, [photos], None, {}, model, report=lambda line: None):
                list(training.steps())
            before, after = scores(cases, None), scores(cases, model)
        dice, cldice = (f"{one:.4f}, {other:.4f}" for one, other in zip(before.mean(0), after.mean(0), strict=True))
        print(f"| {name} | {dice} | {cldice} | {(after - before)[:, 0].min():+.3f} |")


if __name__ == "__main__":
    main()
