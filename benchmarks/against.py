"""How many times as fast this checkout is as another, on one thread, from file to files. Linux or macOS.

python benchmarks/against.py DATA OTHER

The checkouts take turns photo by photo, and the times are the processor's, so that a busy machine slows both alike.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from retivas.evaluation.datasets import find_datasets

HERE = Path(__file__).parents[1]
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
# It answers each line "command photo" with the seconds taken, and uses only names that every release has.
_WORKER = """
import sys, tempfile, time
from pathlib import Path
import retivas
from retivas.io.masks import write_picture

for line in sys.stdin:
    command, photo = line.rstrip("\\n").split(" ", 1)
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        found = getattr(retivas, command)(photo)
        for layer in ("vessels", "field", "artery_vein", "disc", "cup"):
            if (picture := getattr(found, layer, None)) is not None:
                write_picture(Path(folder, layer + ".png"), picture)
        getattr(found, "segments", None)  # the table is made when it is asked for
        print(time.process_time() - started, flush=True)
"""


class Checkout:
    def __init__(self, root, stack):
        self._environment = os.environ | _ONE_THREAD | {"PYTHONPATH": str(root.absolute() / "src")}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is not compiled at each start
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        worker = subprocess.Popen([sys.executable, "-c", _WORKER], env=self._environment, **pipes)
        self._worker = stack.enter_context(worker)

    def warm(self, command, photo):
        print(command, photo, file=self._worker.stdin, flush=True)
        return float(self._worker.stdout.readline())

    def whole_process(self, command, photo):
        started = _seconds_of_children()
        with tempfile.TemporaryDirectory() as folder:
            call = [sys.executable, "-m", "retivas", command, photo, "-o", Path(folder, "out")]
            subprocess.run(call, env=self._environment, check=True, capture_output=True)
        return _seconds_of_children() - started


def _seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(title, timer, checkouts, command, photos):
    """Prints the median times, and the median of the photos' ratios. The first turn only warms up."""
    turns = [[timer(checkout, command, photo) for checkout in checkouts] for photo in [photos[-1], *photos]][1:]
    other, this = (1000 * statistics.median(times) for times in zip(*turns, strict=True))
    ratio = statistics.median(before / now for before, now in turns)
    print(f"| {title} | {other:.0f} | {this:.0f} | {ratio:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds DRIVE and HRF")
    parser.add_argument("other", type=Path, help="the other checkout, which must run with this Python")
    arguments = parser.parse_args()
    if not (arguments.other / "src" / "retivas").is_dir():
        parser.error(f"{arguments.other} is not a checkout of retivas")
    cases = {each.layout.name: next(iter(each.subsets.values())) for each in find_datasets(arguments.data)}
    photos = {name: [case.photo for case in cases[name]] for name in ("DRIVE", "HRF")}

    print("| Task | Other, ms | This, ms | Times as fast |\n|---|---|---|---|")
    with ExitStack() as stack:
        checkouts = [Checkout(root, stack) for root in (arguments.other, HERE)]
        for command in ("segment", "analyze"):
            for name, some in photos.items():
                compare(f"{command}, {len(some)} {name} photos", Checkout.warm, checkouts, command, some)
        compare("analyze, whole process", Checkout.whole_process, checkouts, "analyze", photos["DRIVE"][:5])


if __name__ == "__main__":
    main()
