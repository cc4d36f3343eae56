"""The names in an output folder. docs/output.md describes them."""

import json
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError

FORMAT_VERSION = 3
SETTINGS, INDEX, KEPT_MANIFEST = "retivas.json", "retivas.sqlite", "retivas_manifest.json"
TABLE, SEGMENTS, DICTIONARY = "results.csv", "segments.csv", "dictionary.csv"
UNMATCHED = "manifest_rows_without_photo.csv"
CORRECTIONS, CORRECTED, DROPPED, SET_ASIDE = "corrections", "corrected", "dropped", "set_aside"
STUDY = "study"
# The folders that have a picture for each photo, and the ending that it adds to the photo's name.
LAYERS = dict.fromkeys(("vessels", "field", "artery_vein", "disc", "cup", "score", "artery_score"), ".png")
LAYERS["overlay"] = ".jpg"
NAMES = (
    *(SETTINGS, INDEX, KEPT_MANIFEST, TABLE, SEGMENTS, DICTIONARY, UNMATCHED),
    *(CORRECTIONS, CORRECTED, DROPPED, SET_ASIDE, *LAYERS),
)


def is_output_folder(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


def is_written_by_us(folder: Path) -> bool:
    """Whether a folder holds pictures that retivas wrote, which must not be taken for photos."""
    return folder.name in (*NAMES, STUDY) and is_output_folder(folder.parent)


def layer_path(layer: str, name: str) -> str:
    """The photo's extension stays in the name, so ``a.jpg`` and ``a.png`` get different masks."""
    return f"{layer}/{name}{LAYERS[layer]}"


def layer_folder(folder: Path, layer: str) -> Path:
    """Where an output folder keeps one kind of mask."""
    read_settings(folder)
    return folder / layer


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / SETTINGS).read_bytes())
        is_newer = settings["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise RetivasError(f"{folder / SETTINGS} is damaged, or is not one that retivas wrote") from error
    if is_newer:
        raise RetivasError(f"{folder} was written by a newer retivas; upgrade, or choose another folder")
    return dict(settings)
