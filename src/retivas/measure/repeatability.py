"""Each column's ICC on public repeat photos, as `benchmarks/repeatability.py` last wrote it."""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")
_LEAST_ICC = 0.5

# By the stem of the column's name, then by set.
ICCS: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())
UNREPEATABLE = {stem for stem, by_set in ICCS.items() if max(by_set.values()) < _LEAST_ICC}
