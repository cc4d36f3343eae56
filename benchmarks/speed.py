"""Time and memory at every entrance, against the yardstick F measured in the same run. Linux or macOS.

python benchmarks/speed.py DATA [PART...]

F is the time of scikit-image's Frangi filter on a DRIVE photo, as docs/benchmarks.md defines it.
All parts together take about 45 minutes on two cores.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import cv2
from timing import cohorts, commands, photos, stored, studies, viewer
from timing.bench import Bench

PARTS = {
    "photos": photos.each_method,
    "reference": photos.plain_reference,
    "commands": commands.each_command,
    "cores": cohorts.two_cores,
    "scale": cohorts.many_photos,
    "stored": stored.many_results,
    "study": studies.pairs_and_people,
    "viewer": viewer.in_a_browser,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds DRIVE and HRF")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments.data, Path(folder))
            print(f"\n## {part}: F = {bench.yardstick:.3f} s\n", flush=True)
            PARTS[part](bench)


if __name__ == "__main__":
    main()
