"""A table that gives each photo its id, pixel size, eye and the user's own columns."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from retivas.batch.inputs import Input, folded
from retivas.errors import RetivasError
from retivas.io.pictures import picture_stem
from retivas.io.sheets import Sheet, read_sheet, to_number
from retivas.measure.photo_info import check_pixel_size, to_side

_IMAGE_NAMES = ("image", "file", "filename", "file name", "file_name", "path", "photo")
_EYE_NAMES = ("eye", "laterality")
_AXIAL_LENGTH = "axial_length_mm"
_PIXEL_SIZE = re.compile(r"pixel[ _-]?size([ _(\[-]*(um|\N{GREEK SMALL LETTER MU}m|microns)[)\]]?)?")
UNKNOWN_CELLS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?", ".")


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    image: str
    cells: tuple[str, ...]
    pixel_size_um: float | None
    eye: str | None
    axial_length: str


class Manifest:
    """``columns`` pass through to the results; ``reserved`` are our own columns."""

    def __init__(self, path: Path, reserved: Collection[str], analyzes: bool, sheet: Sheet | None = None) -> None:
        """With a ``sheet``, the file is not read."""
        sheet = sheet or read_sheet(path, *_IMAGE_NAMES, is_needed=_decides_results)
        self.path, self.sheet = path, sheet
        by_name = {folded(column): column for column in sheet.columns}
        image = next(by_name[name] for name in _IMAGE_NAMES if name in by_name)
        sizes = [column for name, column in by_name.items() if _PIXEL_SIZE.fullmatch(name)]
        if len(sizes) > 1:
            raise RetivasError(f'{path} has two columns for the pixel size: "{sizes[0]}" and "{sizes[1]}"')
        size, eye = next(iter(sizes), ""), next((by_name[name] for name in _EYE_NAMES if name in by_name), "")
        if clashes := [each for name, each in by_name.items() if name in reserved and each not in (image, size, eye)]:
            raise RetivasError(f'{path}: the column "{clashes[0]}" has the name of one of our results; rename it')
        replaced = (image, size, by_name.get("eye")) if analyzes else (image,)  # by columns of ours
        passed = [column for column in sheet.columns if column not in replaced]
        self.columns = ["id" if column == by_name.get("id") else column for column in passed]
        self.lines = []
        for number, row in zip(sheet.lines, sheet.rows, strict=True):
            size_cell, eye_cell = (row.get(column, "").strip() for column in (size, eye))
            try:
                micrometres = None if folded(size_cell) in UNKNOWN_CELLS else to_number(size_cell, "the pixel size")
                if micrometres is not None:
                    check_pixel_size(micrometres)
                side = None if folded(eye_cell) in UNKNOWN_CELLS else to_side(eye_cell)
            except RetivasError as error:
                raise RetivasError(f"{path}, row {number}: {error}") from error
            length = row.get(by_name.get(_AXIAL_LENGTH, ""), "").strip()
            cells, length = tuple(row[each] for each in passed), "" if folded(length) in UNKNOWN_CELLS else length
            self.lines.append(Line(number, row[image].strip(), cells, micrometres, side, length))

    def match(self, photos: Sequence[Input], must_match: bool = True) -> tuple[list[Line | None], list[Line]]:
        """Each photo's line, and the lines that name no photo. A name that could mean two photos is an error."""
        finder = _PhotoFinder(photos, self.lines)
        matched: list[Line | None] = [None] * len(photos)
        strays = []
        for line in self.lines:
            found = finder.find(line)
            if len(found) > 1:
                names = " and ".join(photos[index].image for index in found[:2])
                raise RetivasError(f'{self.path}, row {line.number}: "{line.image}" fits {names}; give its whole path')
            if not found:
                strays.append(line)
            elif (other := matched[found[0]]) and (other.cells, other.pixel_size_um, other.eye) != (
                line.cells,
                line.pixel_size_um,
                line.eye,
            ):
                raise RetivasError(
                    f"{self.path}: rows {other.number} and {line.number} differ, and are both for "
                    f"{photos[found[0]].image}"
                )
            else:
                matched[found[0]] = line
        if must_match and not any(matched):
            example = f'"{strays[0].image}"' if strays else "its empty table"
            raise RetivasError(
                f'no row of {self.path} names one of the photos: compare {example} with "{photos[0].image}"'
            )
        return matched, strays


class _PhotoFinder:
    """Finds the photos that a line may mean. A folder that the line names must be one that the photo lies in."""

    def __init__(self, photos: Sequence[Input], lines: Sequence[Line]) -> None:
        self._photos, self._exact = photos, {photo.image: index for index, photo in enumerate(photos)}
        self._by_name, self._by_ending = defaultdict(list), defaultdict(list)
        wanted = {folded(_tidied(line.image)) for line in lines}
        for index, photo in enumerate(photos):
            self._by_name[folded(photo.image)].append(index)
            for ending in _endings(photo.path):
                if not photo.is_dropped or "/" in ending:  # a bare name means the cohort's photo
                    for spelling in {ending, picture_stem(ending)} & wanted:
                        self._by_ending[spelling].append(index)

    def find(self, line: Line) -> list[int]:
        name = _tidied(line.image)
        if name in self._exact:
            return [self._exact[name]]
        if found := self._by_name.get(folded(name)) or self._by_ending.get(folded(name)):
            return found
        if not re.match(r"/|[A-Za-z]:/", name):
            return []
        namesakes = next((self._by_name[ending] for ending in _endings(name) if ending in self._by_name), [])
        return [index for index in namesakes if _is_other_path_to(name, self._photos[index])]


def _decides_results(column: str) -> bool:
    return folded(column) in (*_EYE_NAMES, _AXIAL_LENGTH) or _PIXEL_SIZE.fullmatch(folded(column)) is not None


def _is_other_path_to(whole_path: str, photo: Input) -> bool:
    """It leads to the same content; or it is from another computer, and the folder given has the same name in it."""
    if Path(whole_path).is_file() and Path(photo.path).is_file():
        return filecmp.cmp(whole_path, photo.path, shallow=False)
    depth = photo.image.count("/") + 2
    return _endings(whole_path)[-depth:] == _endings(photo.path)[-depth:]


def _tidied(image: str) -> str:
    return re.sub(r"^(\.{1,2}/)+", "", re.sub(r"[\\/]+", "/", image))


def _endings(path: str) -> list[str]:
    """From the whole path to the file's name."""
    parts = folded(Path(path).as_posix()).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
