"""Recognise the public vessel sets by their file names, wherever in a folder they were unpacked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from retivas.errors import RetivasError
from retivas.io.files import walk_files

# How a set's observers drew: at the vessels' width, thinner, or wider and without the small vessels.
type Strokes = Literal["true", "thin", "wide"]


@dataclass(frozen=True)
class DatasetLayout:
    """``files`` are patterns whose groups are a photo's id. ``fitted`` and ``subsets`` are patterns of ids."""

    name: str
    files: Mapping[str, str]
    fitted: str  # the photos that constants and weights may be fitted on
    subsets: Mapping[str, str]  # the photos that scores are reported on, by title; the papers used the first
    strokes: Strokes = "true"
    left_eyes: str | None = None  # a pattern of ids, if they tell the side


@dataclass(frozen=True)
class Case:
    """One labelled photo."""

    id: str
    photo: Path
    truth: Path
    second_observer: Path | None = None
    field: Path | None = None
    artery_vein: Path | None = None


@dataclass(frozen=True)
class Dataset:
    layout: DatasetLayout
    cases: list[Case]

    def matching(self, ids: str) -> list[Case]:
        return [case for case in self.cases if re.fullmatch(ids, case.id)]

    def side_of(self, case: Case) -> str | None:
        return self.layout.left_eyes and ("left" if re.fullmatch(self.layout.left_eyes, case.id) else "right")

    @property
    def fitted(self) -> list[Case]:
        return self.matching(self.layout.fitted)

    @property
    def subsets(self) -> dict[str, list[Case]]:
        return {title: cases for title, ids in self.layout.subsets.items() if (cases := self.matching(ids))}


def _split_in_folders(name: str, labels: str, strokes: Strokes) -> DatasetLayout:
    """NAME/training and NAME/test, each with images/ and a folder of labels."""
    photo, truth = (rf"{name.lower()}/(training|test)/{folder}/([^/]+)\.\w+" for folder in ("images", labels))
    files = {"photo": photo, "truth": truth} | ({"artery_vein": truth} if labels == "av" else {})
    return DatasetLayout(name, files, fitted="training/.*", subsets={"test": "test/.*"}, strokes=strokes)


LAYOUTS = (
    DatasetLayout(
        "DRIVE",
        {
            "photo": r"(\d\d)_(?:test|training)\.tiff?",
            "truth": r"(\d\d)_manual1\.\w+",
            "second_observer": r"(\d\d)_manual2\.\w+",
            "field": r"(\d\d)_(?:test|training)_mask\.\w+",
            "artery_vein": r"(?:av|[^/]*_av)/(\d\d)_(?:test|training)\.png",
        },
        fitted=r"2[1-9]|3\d|40",
        subsets={"test": r"[01]\d|20"},
    ),
    DatasetLayout(
        "STARE",
        {
            "photo": r"(im\d{4})\.ppm(?:\.gz)?",
            "truth": r"(im\d{4})\.ah\.ppm(?:\.gz)?",
            "second_observer": r"(im\d{4})\.vk\.ppm(?:\.gz)?",
        },
        fitted="",
        subsets={"all": ".*"},
    ),
    DatasetLayout(
        "CHASE_DB1",
        {
            "photo": r"image_(\d\d[lr])\.jpg",
            "truth": r"image_(\d\d[lr])_1stho\.png",
            "second_observer": r"image_(\d\d[lr])_2ndho\.png",
        },
        fitted=r"(0\d|10).",
        subsets={"all, partly fitted": ".*", "11-14": r"1[1-4]."},
        left_eyes=r"\d\dl",
    ),
    DatasetLayout(
        "HRF",
        {
            "photo": r"(\d\d_(?:h|g|dr))\.jpg",
            "truth": r"(\d\d_(?:h|g|dr))\.tif",
            "field": r"(\d\d_(?:h|g|dr))_mask\.tif",
            "artery_vein": r"(\d\d_(?:h|g|dr))_avmanual\.png",
        },
        fitted=r"(0\d|10)_.*",
        subsets={
            "11-15": r"1[1-5]_.*",
            "11-15 healthy": r"1[1-5]_h",
            "11-15 diabetic": r"1[1-5]_dr",
            "11-15 glaucoma": r"1[1-5]_g",
        },
    ),
    _split_in_folders("GAVE", "av", "thin"),
    _split_in_folders("AVRDB", "av", "wide"),
    _split_in_folders("ORVS", "vessels", "thin"),
)


def find_datasets(folder: Path, required: bool = True) -> list[Dataset]:
    """Every known set at or below a folder, with those of its photos that have a truth mask."""
    if not folder.is_dir():
        raise RetivasError(f"{folder} is not a folder")
    paths = list(walk_files(folder))
    datasets = [Dataset(layout, cases) for layout in LAYOUTS if (cases := _cases(layout, paths))]
    if required and not datasets:
        raise RetivasError(
            f"{folder} holds no labelled photos that retivas recognises. DRIVE, STARE, CHASE_DB1 and HRF are read as "
            "they are downloaded. GAVE, AVRDB, ORVS, IDRiD, Drishti-GS, REFUGE and RET-TORT must first be arranged "
            "as docs/scoring.md describes. "
            "For other photos, run 'retivas segment' and then 'retivas evaluate'."
        )
    return datasets


def _cases(layout: DatasetLayout, paths: list[Path]) -> list[Case]:
    found: dict[str, dict[str, Path]] = {}
    for role, pattern in layout.files.items():
        for path in paths:
            if match := re.fullmatch(rf"(?:.*/)?{pattern}", "/".join(path.absolute().parts[-4:]).lower()):
                earlier = found.setdefault("/".join(match.groups()), {}).setdefault(role, path)
                # A file beside its own .gz is one file; any other twin could be another tool's output.
                if str(earlier).removesuffix(".gz") != str(path).removesuffix(".gz"):
                    raise RetivasError(f"{layout.name} has two files for one picture: {earlier} and {path}")
    cases = [Case(id, **files) for id, files in sorted(found.items()) if {"photo", "truth"} <= files.keys()]
    if any(case.field for case in cases) and (bare := [case for case in cases if not case.field]):
        raise RetivasError(f"{bare[0].photo} has no field mask, though other photos of {layout.name} have")
    return cases
