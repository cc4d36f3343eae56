"""Time and memory of each method, file to files on one thread, against the yardstick F measured in the same run.

python benchmarks/speed.py DATA
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from retivas.batch.run import Job
from skimage.filters import frangi

from retivas import Photo
from retivas.batch.inputs import find_inputs
from retivas.evaluation.datasets import find_datasets
from retivas.methods import METHODS, choose_parameters

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference import plain_fcm

# A child's peak memory starts from its parent's, so a small parent has to stand between.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e6 / 1024))"
)


def seconds(work, items):
    """The median time of an item, after one to warm up."""
    work(items[0])
    times = []
    for item in items:
        started = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(method, drive, hrf, out, yardstick):
    job = Job(out / "warm", method, choose_parameters(method))
    warm = [seconds(job, find_inputs(photos)) / yardstick for photos in (drive, hrf)]
    command = [sys.executable, "-m", "retivas", "segment", "--method", method, "-o", out / method]
    process = seconds(lambda photo: subprocess.run([*command, photo], check=True, capture_output=True), drive[:5])
    memory = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command, hrf[0]]))
    print(f"| `{method}` | {warm[0]:.2f} F | {warm[1]:.2f} F | {process / yardstick:.1f} F | {memory:.0f} MB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds DRIVE and HRF")
    parser.add_argument("--method", action="append", choices=METHODS)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    sets = {data.layout.name: next(iter(data.subsets.values())) for data in find_datasets(arguments.data)}
    drive, hrf = ([case.photo for case in sets[name]] for name in ("DRIVE", "HRF"))

    greens = [Photo(photo).green / 255 for photo in drive[:5]]
    yardstick = seconds(lambda green: frangi(green, sigmas=(1, 2, 3, 4, 5)), greens)
    print(f"F = {yardstick:.3f} s\n")
    print(
        "| Method | DRIVE photo | HRF photo | Whole process, one DRIVE photo | Peak memory, HRF |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as out:
        for method in arguments.method or METHODS:
            measure(method, drive, hrf, Path(out), yardstick)
    if "fcm" in (arguments.method or METHODS):
        plain = seconds(lambda photo: plain_fcm.segment(Photo(photo).pixels), drive[:1])
        print(f"| Memari's method in plain SciPy | {plain / yardstick:.1f} F | | | |")


if __name__ == "__main__":
    main()
