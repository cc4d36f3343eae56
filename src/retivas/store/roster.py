"""The photos that an output folder's tables list, in order."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from retivas.errors import RetivasError
from retivas.io.files import replacing
from retivas.io.output import ROSTER


@dataclass(frozen=True, slots=True)
class Entry:
    image: str  # its name in the tables
    name: str  # under which its files are stored
    cells: tuple[str, ...] = ()  # from the manifest
    note: str = ""


@dataclass
class Roster:
    entries: list[Entry]
    columns: list[str] = field(default_factory=list)  # of the entries' cells

    @classmethod
    def read(cls, folder: Path) -> "Roster":
        try:
            stored = json.loads((folder / ROSTER).read_bytes())
            entries = [Entry(image, name, tuple(cells), note) for image, name, cells, note in stored["photos"]]
            return cls(entries, stored["columns"])
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise RetivasError(
                f"{folder / ROSTER} is missing or damaged; run the command that made it again"
            ) from error

    def write(self, folder: Path) -> None:
        with replacing(folder / ROSTER) as stream:
            stream.write(f'{{"columns": {json.dumps(self.columns)}, "photos": ['.encode())
            for index, each in enumerate(self.entries):
                stream.write(b",\n"[not index :] + json.dumps([each.image, each.name, each.cells, each.note]).encode())
            stream.write(b"\n]}\n")
