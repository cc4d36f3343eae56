"""Whole processes."""

import os
import statistics

from timing.bench import header, process, row


def each_command(bench):
    def show(title, arguments, times=3, **options):
        runs = [process(*arguments(), **options) for _ in range(times)]
        time, memory = map(statistics.median, zip(*runs, strict=True))
        row(title, bench.in_f(time), f"{memory:.0f} MB")

    def command(*arguments, out=None):
        return lambda: ["-m", "retivas", *arguments, *([] if out is None else ["-o", bench.fresh() / out])]

    header("Whole process", "Time", "Peak memory")
    show("`import retivas`", lambda: ["-c", "import retivas"])
    show("`retivas --help`", command("--help"))
    drive, sizes = bench.drive[0], {"8 MP": bench.hrf[0], "24 MP": bench.resized(24, 1)[0]}
    for method in ("net", "pcnn", "fcm"):
        show(f"`segment --method {method}`, 0.3 MP", command("segment", drive, "--method", method, out=""))
    cold = os.environ | {"NUMBA_CACHE_DIR": str(bench.fresh())}
    show("`analyze`, 0.3 MP, the first run after install", command("analyze", drive, out=""), 1, env=cold)
    for title, photo in {"0.3 MP": drive, **sizes}.items():
        show(f"`analyze`, {title}", command("analyze", photo, out=""))
    show("`explain`, 0.3 MP", command("explain", drive, out="a.png"), 1)
    case = bench.cases["DRIVE"][0]
    show("`evaluate`, 20 DRIVE masks", command("evaluate", case.second_observer.parent, case.truth.parent), 1)
    show("`benchmark`, DRIVE, one core", command("benchmark", case.photo.parents[1], "-j", "1"), 1)
