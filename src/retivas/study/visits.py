"""Read a manifest's dates, and put visits in order."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date

from retivas.errors import RetivasError

_YEAR_FIRST = re.compile(r"(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)([ T].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})( .*)?")
_UNITS = {"d day days": 1, "w wk wks week weeks": 7, "m mo month months": 30.4, "y yr yrs year years": 365.0}
_DAYS = {word: days for words, days in _UNITS.items() for word in words.split()}
_EARLY_WORDS = ("screening", "baseline", "bl", "pre", "before", "first", "second", "third")


def read_dates(cells: Mapping[str, str]) -> dict[str, date]:
    """By photo. Whether the day or the month comes first is settled by the whole column, or refused."""
    year_last = {image: found for image, cell in cells.items() if (found := _YEAR_LAST.fullmatch(cell))}
    is_day_first = any(int(each[1]) > 12 or each[2] == "." for each in year_last.values())
    if not is_day_first and not any(int(each[3]) > 12 for each in year_last.values()):
        for image in (image for image, each in year_last.items() if int(each[1]) != int(each[3])):
            raise RetivasError(
                f'the date "{cells[image]}" of {image} may start with the day or the month; write dates as 2024-03-31'
            )
    dates = {}
    for image, cell in cells.items():
        with suppress(ValueError):
            if found := year_last.get(image):
                day, month = (found[1], found[3]) if is_day_first else (found[3], found[1])
                dates[image] = date(int(found[4]), int(month), int(day))
            elif (found := _YEAR_FIRST.fullmatch(cell)) and (len(cell) == 8 or not cell.isdecimal()):
                dates[image] = date(*map(int, found.groups()[:3]))
        if image not in dates:
            raise RetivasError(f'the date "{cell}" of {image} cannot be read; write dates as 2024-03-31')
    return dates


def in_order(visits: Iterable[str]) -> list[str]:
    """Words such as baseline first, then times such as "6 months", then the rest by their names and numbers."""

    def key(visit: str) -> tuple[int, float, list[tuple[float, str]]]:
        word = re.split(r"[\W\d_]", visit.lower())[0]
        rank = _EARLY_WORDS.index(word) if word in _EARLY_WORDS else len(_EARLY_WORDS)
        return rank, _days_in(visit.lower()), natural_key(visit)

    return sorted(set(visits), key=key)


def _days_in(visit: str) -> float:
    numbers, units = re.findall(r"\d+(?:\.\d+)?", visit), [*filter(None, map(_DAYS.get, re.findall("[a-z]+", visit)))]
    return float(numbers[0]) * units[0] if len(numbers) == len(units) == 1 else math.inf


def natural_key(name: str) -> list[tuple[float, str]]:
    parts = re.split(r"(\d+(?:\.\d+)?)", name.lower())
    return [(float(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]
