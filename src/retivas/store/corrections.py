"""Reviews and corrections as they are stored, and the corrected results, which stand beside the automatic ones."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retivas.errors import RetivasError
from retivas.io.files import walk_files, write_atomically
from retivas.io.output import CORRECTED, CORRECTIONS, layer_path
from retivas.store.records import Record, clear, digest, set_aside, sizes

if TYPE_CHECKING:
    from retivas.measure.photo_info import PhotoInfo
    from retivas.measure.retina import Retina

ACCEPTED, EXCLUDED = "accepted", "excluded"


@dataclass(frozen=True)
class Corrections:
    photo_sha256: str  # they hold for this very photo only
    edits: list[Any] = field(default_factory=list)
    review: str = ""
    note: str = ""

    @classmethod
    def read(cls, folder: Path, name: str) -> "Corrections | None":
        path = folder / layer_path(CORRECTIONS, name)
        try:
            return cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError) as error:
            raise RetivasError(f"{path} is damaged; restore it or move it away") from error

    @classmethod
    def current(cls, folder: Path, name: str, automatic: Record) -> "Corrections":
        """Those of this version of the photo, which may be none yet."""
        stored = cls.read(folder, name)
        return stored if stored and stored.photo_sha256 == automatic.sha256 else cls(automatic.sha256)

    def write(self, folder: Path, name: str) -> None:
        """Work on another version of the photo is kept."""
        if (earlier := self.read(folder, name)) and earlier.photo_sha256 != self.photo_sha256:
            set_aside(folder, layer_path(CORRECTIONS, name))
        write_atomically(folder / layer_path(CORRECTIONS, name), json.dumps(vars(self)).encode())

    def basis(self, automatic: Record) -> str:
        return digest(automatic.basis, automatic.sha256, self.edits)

    def result(self, folder: Path, name: str, automatic: Record) -> Record | None:
        """The corrected result, if it has been made from these edits and this automatic result."""
        record = Record.read(folder / CORRECTED, name)
        return (
            record if record and record.basis == self.basis(automatic) and record.is_whole(folder / CORRECTED) else None
        )


def reviewed_names(folder: Path) -> set[str]:
    paths = walk_files(folder / CORRECTIONS) if (folder / CORRECTIONS).is_dir() else ()
    return {path.relative_to(folder / CORRECTIONS).as_posix().removesuffix(".json") for path in paths}


def is_behind(folder: Path, name: str, automatic: Record) -> bool:
    """Whether there are edits whose result has yet to be written."""
    corrections = Corrections.current(folder, name, automatic)
    return bool(corrections.edits and not corrections.result(folder, name, automatic))


def write_corrected(
    folder: Path, name: str, automatic: Record, corrections: Corrections, retina: "Retina", facts: "PhotoInfo"
) -> None:
    """``retina`` has the edits in it."""
    from retivas.io.masks import from_codes, write_picture
    from retivas.measure.panel import measure
    from retivas.store.eyes import write_geometry

    home, (height, width) = folder / CORRECTED, retina.brightness.shape
    clear(home, name)
    if not corrections.edits:
        return
    values, notes = measure(retina, facts)
    row = {**automatic.row, **values, "message": "; ".join(notes)}
    pictures = {
        "vessels": retina.vessel_mask,
        "artery_vein": None if retina.codes is None else from_codes(retina.codes),
        "disc": retina.layout.disc.mask((height, width)) if retina.layout.disc else None,
    }
    paths = write_geometry(home, name, retina, facts)
    for layer, picture in pictures.items():
        if picture is not None:
            paths.append(layer_path(layer, name))
            write_picture(home / paths[-1], picture)
            row[layer] = f"{CORRECTED}/{paths[-1]}"
    row |= {} if retina.layout.cup else {"cup": None}
    Record(row, corrections.basis(automatic), files=dict(sizes(home, paths))).write(home, name)
