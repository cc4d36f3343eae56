"""Record each column's ICC on the repeat photos, for the data dictionary.

python benchmarks/repeatability.py DATA
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from retivas.evaluation.repeats import RepeatScorer, find_repeats, repeatability_rows
from retivas.measure.panel import COLUMNS
from retivas.measure.repeatability import FILE


def main(data):
    stems, iccs = {next(iter(column.units)): column.stem for column in COLUMNS}, defaultdict(dict)
    for name, eyes in find_repeats(data).items():
        for row in repeatability_rows(name, [list(map(RepeatScorer(), eye)) for eye in eyes]):
            print(*(f"{value:.3g}" if isinstance(value, float) else value for value in row.values()))
            if "icc" in row:
                iccs[stems[row["measurement"]]][name] = round(row["icc"], 2)
    lines = ",\n".join(f"{json.dumps(stem)}: {json.dumps(by_set)}" for stem, by_set in iccs.items())
    FILE.write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
