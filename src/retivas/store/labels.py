"""The eyes of an output folder that a person has corrected or accepted, as labels to train on."""

import json
from dataclasses import dataclass
from pathlib import Path

from retivas.errors import RetivasError
from retivas.io.output import CORRECTED, layer_path
from retivas.store.corrections import ACCEPTED, EXCLUDED, Corrections, reviewed_names
from retivas.store.records import Record


@dataclass(frozen=True)
class Labels:
    name: str
    photo: Path
    vessels: Path
    artery_vein: Path | None
    disc: Path | None
    fovea: tuple[float, float] | None


def reviewed_eyes(folder: Path) -> list[Labels]:
    eyes = []
    for name in sorted(reviewed_names(folder)):
        if not (record := Record.read(folder, name)) or record.row["status"] != "ok":
            continue
        corrections = Corrections.current(folder, name, record)
        if corrections.review == EXCLUDED or not (corrections.edits or corrections.review == ACCEPTED):
            continue
        result, photo = (
            corrections.result(folder, name, record) if corrections.edits else record,
            record.find_photo(folder),
        )
        if not (result and photo):
            raise RetivasError(
                f"{name}: the photo has moved, or its corrections are not applied; run 'retivas analyze' again"
            )
        home = folder / CORRECTED if corrections.edits else folder
        fovea = json.loads((home / layer_path("landmarks", name)).read_bytes())["fovea"]
        classes, disc = (result.row.get(layer) and folder / result.row[layer] for layer in ("artery_vein", "disc"))
        eyes.append(Labels(name, photo, folder / result.row["vessels"], classes, disc, fovea and tuple(fovea)))
    if not eyes:
        raise RetivasError(f"{folder} has no eye that was corrected or accepted in 'retivas view'")
    return eyes
