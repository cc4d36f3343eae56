"""Recognise photos with labelled discs, cups or foveas: IDRiD, Drishti-GS, REFUGE, HRF and the like."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retivas.errors import RetivasError
from retivas.evaluation.datasets import LAYOUTS
from retivas.io.files import walk_files
from retivas.io.sheets import read_sheet, to_number

type Point = tuple[float, float]
_TABLES = ("centres.csv", "discs.csv")
_HRF = next(layout for layout in LAYOUTS if layout.name == "HRF")


@dataclass(frozen=True)
class LandmarkCase:
    """One photo. The numbers are means over the experts."""

    photo: Path
    is_test: bool
    disc: Path | None = None
    cup: Path | None = None
    disc_centre: Point | None = None
    disc_diameter: float | None = None
    fovea: Point | None = None
    side: str | None = None

    @property
    def has_labels(self) -> bool:
        return bool(self.disc or self.disc_centre or self.fovea or self.side)


def find_landmark_sets(folder: Path) -> dict[str, list[LandmarkCase]]:
    """By name, every folder that has images/ beside disc/, centres.csv or discs.csv. One named test is held back."""
    children: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in walk_files(folder.resolve()):
        if path.name.lower() in _TABLES:
            children[path.parent]["tables"].append(path)
        else:
            children[path.parents[1]][path.parent.name.lower()].append(path)
    sets: dict[str, list[LandmarkCase]] = defaultdict(list)
    for part, files in children.items():
        if files["images"] and (files["disc"] or files["tables"]):
            home = part.parent if part.name.lower() in ("test", "training") else part
            name = f"{home.parent.name} {home.name}" if home.name in ("segmentation", "localization") else home.name
            sets[name] += _cases(files, part.name.lower() == "test")
    return {name: cases for name, cases in sorted(sets.items()) if cases}


def _cases(files: dict[str, list[Path]], is_test: bool) -> list[LandmarkCase]:
    photos, discs, cups = ({path.stem.lower(): path for path in files[role]} for role in ("images", "disc", "cup"))
    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for table in files["tables"]:
        for row in read_sheet(table, "image").rows:
            row = {column.lower(): cell for column, cell in row.items()}
            name = row["image"].lower()
            for column in row.keys() & {"disc_x", "disc_y", "disc_diameter", "fovea_x", "fovea_y"}:
                if row[column].strip():
                    number = to_number(row[column], f"{table}: {column} of {name}")
                    marks[name if name in photos else Path(name).stem][column].append(number)
    if strays := (discs.keys() | cups.keys()) - photos.keys():
        raise RetivasError(f"{(discs | cups)[min(strays)]} has the name of no photo in images/")

    def case(name: str, photo: Path) -> LandmarkCase:
        mean = {column: float(np.mean(values)) for column, values in marks[name].items()}
        disc, fovea = (
            (mean[x], mean[y]) if {x, y} <= mean.keys() else None
            for x, y in (("disc_x", "disc_y"), ("fovea_x", "fovea_y"))
        )
        is_held_back = bool(re.fullmatch(_HRF.files["photo"], photo.name.lower())) and not re.fullmatch(
            _HRF.fitted, name
        )
        return LandmarkCase(
            photo, is_test or is_held_back, discs.get(name), cups.get(name), disc, mean.get("disc_diameter"), fovea
        )

    return [case(name, photo) for name, photo in photos.items() if name in discs or name in marks]
