"""Each column's ICC on public repeat photos, as `benchmarks/repeatability.py` last wrote it."""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")

# By the stem of the column's name, then by set.
ICCS: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())
