"""The yardstick, the test photos, and ways to time a call or a whole process."""

import statistics
import subprocess
import sys
import time
from itertools import count, cycle

import cv2
from skimage.filters import frangi

from retivas import Photo
from retivas.evaluation.datasets import find_datasets

# A child's peak memory starts from its parent's, so a small parent has to stand between.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / unit)
"""


def seconds(work, items):
    """The median time of an item, after one to warm up."""
    work(items[0])
    times = []
    for item in items:
        started = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def process(*arguments, env=None):
    """The seconds of a Python process, and the peak megabytes of the largest among it and its workers."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(command, env=env).split()))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


class Bench:
    def __init__(self, data, folder):
        self.data, self.folder, self._numbers = data, folder, count()
        self.cases = {each.layout.name: next(iter(each.subsets.values())) for each in find_datasets(data)}
        self.drive, self.hrf = ([case.photo for case in self.cases[name]] for name in ("DRIVE", "HRF"))
        greens = [Photo(photo).green / 255 for photo in self.drive[:5]]
        self.yardstick = seconds(lambda green: frangi(green, sigmas=(1, 2, 3, 4, 5)), greens)

    def in_f(self, time):
        return f"{time / self.yardstick:.{2 if time < 3 * self.yardstick else 1}f} F"

    def fresh(self):
        (folder := self.folder / str(next(self._numbers))).mkdir()
        return folder

    def resized(self, megapixels, how_many=3):
        """HRF's test photos at another size."""
        paths = [self.folder / f"{megapixels}-{photo.name}" for photo in self.hrf[:how_many]]
        for path, photo in zip(paths, self.hrf, strict=False):
            pixels = Photo(photo).pixels[..., ::-1]
            zoom = (3e6 * megapixels / pixels.size) ** 0.5
            way = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
            path.write_bytes(cv2.imencode(".jpg", cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=way))[1])
        return paths

    def cohort(self, size):
        """Links to DRIVE's test photos, a hundred to a folder."""
        home = self.fresh()
        for number, photo in zip(range(size), cycle(self.drive), strict=False):
            (home / str(number // 100)).mkdir(exist_ok=True)
            (home / str(number // 100) / f"{number}.tif").symlink_to(photo.resolve())
        return home
