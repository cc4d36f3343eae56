"""Comparing two photos, and a study of many people."""

import retivas
from retivas.evaluation.repeats import find_repeats
from timing.bench import header, process, row, seconds
from timing.stored import large_folder


def pairs_and_people(bench):
    pairs = [[retivas.analyze(photo) for photo in eye[1:3]] for eye in find_repeats(bench.data)["RIDB"][8:16]]
    _, out = large_folder(bench, bench.drive[:5], 10_000, has_people=True)
    whole, memory = process("-m", "retivas", "study", out, "--by", "group")
    header("Study", "Time", "Peak memory")
    row("`compare`, a pair of RIDB", bench.in_f(seconds(lambda pair: retivas.compare(*pair), pairs)), "")
    row("`study --by`, 10,000 people with one photo each", bench.in_f(whole), f"{memory:.0f} MB")
