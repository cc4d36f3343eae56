"""Many photos. Nothing else may run on the machine."""

from timing.bench import header, process, row


def two_cores(bench):
    photos = bench.cohort(500)
    one, two = (process("-m", "retivas", "analyze", photos, "-o", bench.fresh(), "-j", jobs)[0] for jobs in (1, 2))
    print(
        f"`analyze` on 500 photos: {bench.in_f(one / 500)} each on one core, and {one / two:.2f} times as fast on two"
    )


def many_photos(bench):
    """With `segment`, whose short work shows the cost of the bookkeeping most."""
    header("`segment` on two cores", "Time a photo", "Peak memory", "Starting again when finished")
    for size in (1000, 10_000):
        command = "-m", "retivas", "segment", bench.cohort(size), "-o", bench.fresh(), "-j", 2
        (time, memory), (again, _) = process(*command), process(*command)
        row(
            f"{size:,} photos",
            f"{time / size / bench.yardstick:.3f} F",
            f"{memory:.0f} MB",
            f"{100 * again / time:.2f} % of the run",
        )
