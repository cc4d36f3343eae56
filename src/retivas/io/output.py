"""The layout of an output folder. docs/output.md describes it."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.tables import Row, to_json, write_csv
from retivas.version import __version__

FORMAT_VERSION = 1
RECORD = "retivas.json"
TABLE = "results.csv"
LAYERS = ("vessels", "field", "score", "artery_vein", "artery_score", "disc", "cup")


def is_output_folder(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def is_layer_folder(folder: Path) -> bool:
    """Whether a folder holds masks that retivas wrote, which must not be taken for photos."""
    return folder.name in LAYERS and is_output_folder(folder.parent)


def layer_path(layer: str, name: str) -> str:
    """The photo's extension stays in the name, so ``a.jpg`` and ``a.png`` get different masks."""
    return f"{layer}/{name}.png"


def start_output(folder: Path, settings: Mapping[str, Any], images: Iterable[str]) -> None:
    """Make a folder ours, or refuse it if a run on ``images`` would spoil what is there."""
    if is_output_folder(folder):
        _check_rerun(folder, settings, images)
    elif folder.is_file() or (folder.suffix.lower() in (".png", ".csv") and not folder.exists()):
        raise RetivasError(f"{folder} names a file; the output must be a folder")
    elif taken := [name for name in (TABLE, *LAYERS) if (folder / name).exists()]:
        raise RetivasError(f"{folder} already holds '{taken[0]}', which retivas did not write; choose another folder")
    (folder / TABLE).unlink(missing_ok=True)  # it would describe masks that this run replaces
    record = {"format_version": FORMAT_VERSION, "retivas_version": __version__, **settings}
    write_atomically(folder / RECORD, to_json(record).encode())


def write_results(folder: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    text = io.StringIO()
    write_csv(text, columns, rows)
    write_atomically(folder / TABLE, text.getvalue().encode(errors="backslashreplace"))


def layer_folder(folder: Path, layer: str) -> Path:
    """Where an output folder keeps one kind of mask."""
    _read_record(folder)
    return folder / layer


def _check_rerun(folder: Path, settings: Mapping[str, Any], images: Iterable[str]) -> None:
    earlier = _read_record(folder)
    if earlier.get("command") == "analyze" and settings["command"] == "segment":
        raise RetivasError(f"{folder} holds results of 'analyze', which 'segment' would drop; choose another folder")
    if any(earlier.get(name) != value for name, value in settings.items()):
        redone = {layer_path("vessels", image) for image in images}
        masks = (path.relative_to(folder).as_posix() for path in (folder / "vessels").rglob("*.png"))
        if kept := next((mask for mask in masks if mask not in redone), None):
            raise RetivasError(
                f"{folder} holds masks made with other settings, such as {kept}, which this run would not replace; "
                "choose another folder"
            )


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise RetivasError(f"{folder / RECORD} is damaged, or is not a record that retivas wrote") from error
    if is_newer:
        raise RetivasError(f"{folder} was written by a newer retivas; upgrade, or choose another folder")
    return dict(record)
