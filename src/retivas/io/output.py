"""The names in an output folder. docs/output.md describes them."""

import json
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError

FORMAT_VERSION = 2
RECORD, ROSTER, TABLE, SEGMENTS, DICTIONARY = (
    "retivas.json",
    "photos.json",
    "results.csv",
    "segments.csv",
    "dictionary.csv",
)
UNMATCHED = "manifest_rows_without_photo.csv"
CORRECTIONS, CORRECTED, DROPPED, SET_ASIDE = "corrections", "corrected", "dropped", "set_aside"
LAYERS = ("vessels", "field", "artery_vein", "disc", "cup", "score", "artery_score")
# The folders that have a file for each photo, and the ending that it adds to the photo's name.
ENDINGS = dict.fromkeys(LAYERS, ".png") | {"overlay": ".jpg", "segments": ".csv"}
ENDINGS |= dict.fromkeys(("records", "landmarks", CORRECTIONS), ".json")
NAMES = (RECORD, ROSTER, TABLE, SEGMENTS, DICTIONARY, UNMATCHED, CORRECTED, DROPPED, SET_ASIDE, *ENDINGS)
NAMES_IN_FORMAT_1 = (RECORD, TABLE, "vessels", "field", "score", "artery_vein", "artery_score")


def is_output_folder(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def is_written_by_us(folder: Path) -> bool:
    """Whether a folder holds pictures that retivas wrote, which must not be taken for photos."""
    return folder.name in NAMES and is_output_folder(folder.parent)


def layer_path(layer: str, name: str) -> str:
    """The photo's extension stays in the name, so ``a.jpg`` and ``a.png`` get different masks."""
    return f"{layer}/{name}{ENDINGS[layer]}"


def layer_folder(folder: Path, layer: str) -> Path:
    """Where an output folder keeps one kind of mask."""
    read_record(folder)
    return folder / layer


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise RetivasError(f"{folder / RECORD} is damaged, or is not a record that retivas wrote") from error
    if is_newer:
        raise RetivasError(f"{folder} was written by a newer retivas; upgrade, or choose another folder")
    return dict(record)
