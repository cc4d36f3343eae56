"""Output folders with many results, which are copies of a few real ones. Linux only."""

import re
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from browsing import browser_page, viewer

import retivas
from retivas.batch.inputs import find_inputs
from retivas.store.index import Entry
from retivas.store.migrate import open_folder
from timing.bench import header, process, row


def large_folder(bench, photos, size, has_people=False):
    """A folder of links to ``photos``, and its output folder. The copies share masks, and a tenth are accepted."""
    links, out = bench.fresh(), bench.fresh()
    for photo in photos:
        (links / photo.name).symlink_to(photo.resolve())
    list(retivas.Cohort(links, out))
    for number in range(len(photos), size):
        (links / str(number // 100)).mkdir(exist_ok=True)
        photo = photos[number % len(photos)]
        (links / str(number // 100) / f"{number}-{photo.name}").symlink_to(photo.resolve())

    with closing(open_folder(out)) as folder, folder.writing():
        segments = {entry.name: lines for entry, lines in folder.index.segments()}
        originals = {name: replace(folder.get(name), segments=lines) for name, lines in segments.items()}
        inputs = find_inputs([links])
        with folder.index.transaction():
            for number, photo in enumerate(inputs[len(photos) :]):
                result = replace(originals[photo.image.partition("-")[2]], ways_to_photo=[photo.path])
                result = replace(result, pixels_sha256=str(number)) if has_people else result
                folder.index.put_result(photo.stored_as, result)
                if number % 10 == 0 and not has_people:
                    review = folder.review(photo.stored_as, result).accepting(result, result.values)
                    folder.reviews.write(photo.stored_as, review)
        manifest_columns = ["id", "group"] * has_people
        entries = [
            Entry(number, photo.image, photo.stored_as, (str(number), "abc"[number % 3]) * has_people)
            for number, photo in enumerate(inputs)
        ]
        folder.list_photos(entries, folder.settings, manifest_columns)
        folder.match_reviews()
        folder.exporter.write_tables()
    return links, out


def first_screen(out):
    """The seconds from the command to the first screen, and the server's peak megabytes by then."""
    with browser_page() as page:
        started = time.perf_counter()
        with viewer(out) as (address, server):
            page.goto(address)
            page.wait_for_selector("#photos tbody tr", timeout=300_000)
            seconds, status = time.perf_counter() - started, Path(f"/proc/{server.pid}/status").read_text()
    return seconds, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def many_results(bench):
    header("Results of `analyze` stored", "Starting again", "Peak memory", "`view` to its first screen", "Peak memory")
    times = []
    for size in (10_000, 100_000):
        links, out = large_folder(bench, bench.drive[:5], size)
        (again, run_memory), (screen, memory) = process("-m", "retivas", "analyze", links, "-o", out), first_screen(out)
        row(f"{size:,}", bench.in_f(again), f"{run_memory:.0f} MB", bench.in_f(screen), f"{memory:.0f} MB")
        times.append((again, screen))
    again, screen = (large / small for small, large in zip(*times, strict=True))
    row("Ratio", f"{again:.1f}", "", f"{screen:.1f}", "")
