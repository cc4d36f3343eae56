"""Our measurements beside VascX's and PVBM's, on the same masks: a drawing of known size, and HRF's experts' maps.

python benchmarks/peers.py DATA PYTHON

PYTHON is the interpreter of another environment, with retinalysis-vascx and pvbm installed. All tools get the same
disc and fovea, and HRF at 1,024 pixels, which is the size that VascX takes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from retivas import Photo, analyze
from retivas.evaluation.datasets import find_datasets
from retivas.io.masks import from_codes, read_classes, write_picture
from retivas.measure.equivalents import knudtson

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from phantom import star

NAMES = ("crae_px", "crve_px", "artery_tortuosity")
ARTERIES, VEINS = (6, 7, 8, 9, 11, 12), (8, 10, 11, 13, 15, 17)


def small_hrf(case):
    def shrink(picture):
        return np.pad(
            cv2.resize(picture, (1024, 683), interpolation=cv2.INTER_AREA), [(170, 171), (0, 0), (0, 0)][: picture.ndim]
        )

    arteries, veins = (shrink(mask * np.uint8(255)) > 100 for mask in read_classes(case.artery_vein))
    return shrink(Photo(case.photo).pixels), from_codes(arteries + np.uint8(2) * veins), {}


def main(data, python):
    phantom = star(ARTERIES, VEINS, size=1024)
    eyes = [(phantom.pixels, phantom.artery_vein, {"disc": phantom.disc.mask((1024, 1024)), "fovea": (900, 512)})]
    eyes += map(small_hrf, next(each for each in find_datasets(data) if each.layout.name == "HRF").subsets["11-15"])
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (pixels, classes, given) in enumerate(eyes):
            eye, home = analyze(pixels, artery_vein=classes, **given), Path(folder, f"{number:02}")
            for name, picture in (("photo", pixels), ("av", classes), ("disc", eye.disc), ("field", eye.field)):
                write_picture(home / f"{name}.png", picture)
            (home / "eye.json").write_text(json.dumps(eye.measurements))
            results.append([eye.measurements[name] for name in NAMES])
        subprocess.run([python, Path(__file__).with_name("peers_measure.py"), folder], check=True)
        tools = {"retivas": results} | json.loads(Path(folder, "peers.json").read_text())

    truth, ours = np.array([knudtson(ARTERIES, 0.88), knudtson(VEINS, 0.95), 1]), np.array(results, float)[1:]
    print("| | " + " | ".join(NAMES) + " |\n" + "|---" * 4 + "|")
    for tool, values in tools.items():
        errors = 100 * (np.array(values[0], float) / truth - 1)
        print(f"| Drawing: {tool}'s error | " + " | ".join(f"{each:+.1f} %" for each in errors) + " |")
    for tool, values in list(tools.items())[1:]:
        cells = []
        for mine, theirs in zip(ours.T, np.array(values[1:], float).T, strict=True):
            both = np.isfinite(mine + theirs)
            ratio, r = np.median(theirs[both] / mine[both]), np.corrcoef(mine[both], theirs[both])[0, 1]
            cells.append(f"{ratio:.2f} (r {r:.2f}, n {both.sum()})")
        print(f"| HRF: {tool} over retivas | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
