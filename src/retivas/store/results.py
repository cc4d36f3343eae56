"""What an output folder keeps of one photo's result, and the care of the files that belong to it."""

import hashlib
import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from retivas.io.files import existing, sha256_of, signature_of
from retivas.io.output import SET_ASIDE


@dataclass(frozen=True)
class Result:
    """It enters the index after its files are written, so a photo that has one is finished."""

    values: dict[str, Any]  # by column of results.csv
    recipe: str = ""  # a digest of what it was made from; empty for a failure that may not happen again
    made_with: dict[str, Any] = field(default_factory=dict)  # the settings, versions and supplied masks
    ways_to_photo: list[str] = field(default_factory=list)
    signatures: list[list[int]] = field(default_factory=list)  # of the photo's file, then of each supplied mask
    photo_sha256: str = ""  # of the file
    pixels_sha256: str = ""  # of the picture in it, which outlasts a change of its header
    fingerprint: str = ""  # of the automatic masks and measurements, as a reviewer sees them
    files: dict[str, int] = field(default_factory=dict)  # sizes, by path from the folder
    file_digests: dict[str, str] = field(default_factory=dict)  # so that an edit of the same size is not deleted
    withheld: dict[str, Any] = field(default_factory=dict)  # values that were measured, but cannot be trusted
    # These two are large, so the index gives them only when asked.
    geometry: str | None = None  # JSON: the field and the landmarks
    segments: bytes | None = None  # its lines of segments.csv, without the first column

    @classmethod
    def failure(cls, cause: str) -> Result:
        return cls({"status": "failed", "message": " ".join(cause.split())})

    @property
    def is_ok(self) -> bool:
        return bool(self.values["status"] == "ok")

    @property
    def raw_values(self) -> dict[str, Any]:
        return self.values | self.withheld

    @property
    def identity(self) -> str:
        """Differs for any two results that could differ."""
        return digest(self.recipe, self.photo_sha256, self.values)

    def is_whole(self, folder: Path) -> bool:
        return all(signature_of(f"{folder}/{path}")[:1] == [size] for path, size in self.files.items())

    def find_photo(self, folder: Path) -> Path | None:
        """The very photo that was processed, if it is still there or moved along with the folder."""
        for path in existing(folder, self.ways_to_photo) if self.photo_sha256 else ():
            if path.is_file() and (signature_of(path) == self.signatures[0] or sha256_of(path) == self.photo_sha256):
                return path
        return None

    def is_of_namesake(self, folder: Path, photo: Path) -> bool:
        """Whether it is the result of another photo than ``photo``, and one that is still there."""
        own = None if str(photo) in self.ways_to_photo else self.find_photo(folder)
        return bool(own and photo.is_file() and sha256_of(photo) != self.photo_sha256)

    def remove_files(self, folder: Path, keeps_all: bool = False) -> None:
        """Those that someone has edited, or all if asked, are set aside."""
        for path, size in self.files.items():
            if found := signature_of(folder / path):
                if keeps_all or found[0] not in (0, size) or (found[0] and self._has_other_content(folder, path)):
                    set_aside(folder, path)
                else:
                    (folder / path).unlink()

    def _has_other_content(self, folder: Path, path: str) -> bool:
        return path in self.file_digests and self.file_digests[path] != file_digest(folder / path)


def file_digest(path: Path) -> str:
    return sha256_of(path)[:12]


def set_aside(folder: Path, path: str) -> None:
    target = next(each for number in count(1) if not (each := folder / SET_ASIDE / str(number) / path).exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    (folder / path).replace(target)


def digest(*parts: Any) -> str:
    """Of values that JSON can hold, and of dataclasses."""
    return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()[:32]
