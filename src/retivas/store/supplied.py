"""What a user gave with a run besides the photos. The folder remembers it until it is replaced or forgotten."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError
from retivas.io.files import existing, ways_to, write_atomically
from retivas.io.output import KEPT_MANIFEST
from retivas.io.sheets import Sheet

STAGES = ("vessels", "artery_vein", "disc")
ASSUMPTIONS = ("disc_diameter_um", "field_angle")
_NUMBERS = ("pixel_size_um", *ASSUMPTIONS)
OPTIONS = ("manifest", *_NUMBERS, *STAGES)
UNKNOWN_MASKS = "unknown_masks"  # masks were supplied, but there is no record of which


class Supplied:
    """``values`` has each option that is in force, and ``remembered`` names those that come from an earlier run."""

    def __init__(
        self, folder: Path, stored: Mapping[str, Any], given: Mapping[str, Any], forget: Collection[str]
    ) -> None:
        forgotten = {name.lstrip("-").replace("-", "_") for name in forget}
        if unknown := forgotten - {*OPTIONS, "all"}:
            choices = ", ".join(map(_spelled, OPTIONS))
            raise RetivasError(f"cannot forget '{_spelled(min(unknown))}'; the choices are {choices} and all")
        settled = set(OPTIONS) if "all" in forgotten else forgotten | given.keys()
        if given.keys() & ASSUMPTIONS:  # one replaces the other
            settled.update(ASSUMPTIONS)
        if UNKNOWN_MASKS in stored and settled.isdisjoint(STAGES):
            raise RetivasError(
                f"{folder} seems to be made with masks of your own, of which it has no record. Give --vessels, "
                "--artery-vein or --disc again, or give --forget vessels to use the automatic ones"
            )
        self._folder, self._stored = folder, stored
        self.remembered = [name for name in OPTIONS if name in stored and name not in settled]
        self.values = {name: self._recall(name) for name in self.remembered} | dict(given)

    def to_store(self) -> dict[str, Any]:
        """For retivas.json. A manifest that is out of reach is looked for again by the next run."""
        stored = {name: self.values[name] for name in OPTIONS if name in self.values}
        for name, value in stored.items():
            if isinstance(value, Path):
                stored[name] = ways_to(value, self._folder)
        return stored | ({"manifest": self._stored["manifest"]} if self.uses_kept_manifest else {})

    @property
    def uses_kept_manifest(self) -> bool:
        return "manifest" in self.remembered and self.values["manifest"] == (self._folder / KEPT_MANIFEST).resolve()

    def remembered_by_name(self) -> str:
        """The remembered options that are matched to photos by their names."""
        return " and ".join(f"--{_spelled(name)}" for name in self.remembered if name not in _NUMBERS)

    def notice(self) -> str:
        options = ", ".join(f"--{_spelled(name)} {self.values[name]}" for name in self.remembered)
        text = f"Remembered from an earlier run: {options}. To clear one, give --forget {_spelled(self.remembered[0])}"
        frozen = (
            ". That manifest is only a copy, as your file's place is not known; give --manifest to read yours again"
        )
        return text + frozen * self.uses_kept_manifest

    def _recall(self, name: str) -> Any:
        stored = self._stored[name]
        if name in _NUMBERS:
            return stored
        ways = [*stored, KEPT_MANIFEST] if name == "manifest" else stored
        if not (path := next(existing(self._folder, ways), None)):
            option = _spelled(name)
            raise RetivasError(
                f"{self._folder} was made with --{option} {ways[-1]}, which is gone. "
                f"Give --{option} with its new place, or --forget {option}"
            )
        return path.resolve()


def keep_manifest(folder: Path, sheet: Sheet | None) -> None:
    """A copy of the manifest's cells, which serves if its file is gone. None removes the copy."""
    if sheet:
        write_atomically(folder / KEPT_MANIFEST, json.dumps(vars(sheet)).encode())
    else:
        (folder / KEPT_MANIFEST).unlink(missing_ok=True)


def read_kept_manifest(folder: Path) -> Sheet:
    try:
        return Sheet(**json.loads((folder / KEPT_MANIFEST).read_bytes()))
    except (ValueError, TypeError) as error:
        raise RetivasError(f"{folder / KEPT_MANIFEST} is damaged; give --manifest again") from error


def _spelled(name: str) -> str:
    return name.replace("_", "-")
