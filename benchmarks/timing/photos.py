"""One photo, warm, on one thread."""

from reference import plain_fcm

import retivas
from retivas.batch.inputs import find_inputs
from retivas.batch.job import Job, Task
from retivas.methods import choose_parameters
from retivas.store.folder import OutputFolder
from timing.bench import header, row, seconds


def each_method(bench):
    sizes = {
        "DRIVE, 0.3 MP": bench.drive,
        "0.8 MP": bench.resized(0.8),
        "HRF, 8 MP": bench.hrf,
        "24 MP": bench.resized(24),
    }
    header("From file to files", *sizes)
    for title, method in (("`net`", "net"), ("`pcnn`", "pcnn"), ("`fcm`", "fcm"), ("`analyze`", "net")):

        def work(photo, method=method, title=title):
            job = Job(bench.fresh(), method, choose_parameters(method), analyzes=title == "`analyze`")
            OutputFolder(job.folder).write_settings({})
            assert job.process(Task(photo)).is_ok

        row(title, *(bench.in_f(seconds(work, find_inputs(paths))) for paths in sizes.values()))
    for call in (retivas.segment, retivas.analyze):
        row(
            f"`retivas.{call.__name__}`, writing nothing",
            *(bench.in_f(seconds(call, paths[:5])) for paths in sizes.values()),
        )
    drive, hrf = (
        bench.in_f(
            seconds(
                lambda pair: retivas.evaluate(pair[0].truth, pair[1].truth),
                list(zip(cases[:14:2], cases[1:14:2], strict=True)),
            )
        )
        for cases in (bench.cases["DRIVE"], bench.cases["HRF"])
    )
    row("`retivas.evaluate`", drive, "", hrf, "")


def plain_reference(bench):
    time = seconds(lambda photo: plain_fcm.segment(retivas.Photo(photo).pixels), bench.drive[:1])
    print(f"Memari's method in plain SciPy, a DRIVE photo: {bench.in_f(time)}")
