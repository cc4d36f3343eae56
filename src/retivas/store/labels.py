"""The eyes of an output folder that a person has corrected or accepted, as labels to train on."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from retivas.errors import RetivasError
from retivas.store.folder import OutputFolder
from retivas.store.migrate import open_folder


@dataclass(frozen=True)
class Labels:
    name: str
    photo: Path
    vessels: Path
    artery_vein: Path | None
    disc: Path | None
    fovea: tuple[float, float] | None


def reviewed_eyes(folder: Path) -> list[Labels]:
    """Only those whose stored result is the one that the reviewer saw."""
    with closing(open_folder(folder, needs_index=True)) as output:
        eyes = [labels for name in sorted(output.reviews.names()) if (labels := _labels(output, name))]
    if not eyes:
        raise RetivasError(f"{folder} has no eye whose present result was corrected or accepted in 'retivas view'")
    return eyes


def _labels(folder: OutputFolder, name: str) -> Labels | None:
    automatic = folder.get(name)
    review = automatic and folder.reviews.of(name, automatic)
    if not (automatic and review) or review.review == "excluded":
        return None
    if not (review.verdict_on(automatic) == "accepted" or review.has_edits_of(automatic)):
        return None
    result = folder.corrected(name, automatic, review) if review.edits else automatic
    photo = automatic.find_photo(folder.path)
    if not (result and photo and automatic.is_whole(folder.path)):
        raise RetivasError(
            f"{name}: the photo has moved, or its masks are not as reviewed; run 'retivas analyze' again"
        )
    values = result.values
    classes, disc = (folder.path / values[layer] if values.get(layer) else None for layer in ("artery_vein", "disc"))
    fovea = None if values["fovea_x_px"] is None else (values["fovea_x_px"], values["fovea_y_px"])
    return Labels(name, photo, folder.path / values["vessels"], classes, disc, fovea)
