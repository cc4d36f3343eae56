"""The photos that are filed under one eye: which of them do show it, and how it changed from each to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from retivas.errors import PhotoError, RetivasError
from retivas.eye import Eye
from retivas.io.photos import Photo
from retivas.overrides import Edit, apply_overrides
from retivas.store.eyes import restore
from retivas.store.results import Result
from retivas.study.alignment import Alignment, align
from retivas.study.change import measure_change
from retivas.study.change_picture import draw_change
from retivas.study.photos import OTHER_EYE, UNMATCHED, UNSURE_EYE

_SURE_QUALITY = 0.55  # a poorer photo may fail to match its own eye
_TRIED_OF_A_GROUP, _EYES_IN_MEMORY = 2, 6


@dataclass(frozen=True)
class Member:
    """What a worker needs of one photo."""

    image: str
    visit: str
    quality: float
    automatic: Result
    edits: list[Edit]


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    values: dict[str, Any]
    picture: bytes = b""


@dataclass
class Outcome:
    reasons: dict[int, str] = field(default_factory=dict)  # by member
    pairs: list[Pair] = field(default_factory=list)


@dataclass(frozen=True)
class SeriesWork:
    folder: Path

    def __call__(self, members: Sequence[Member]) -> Outcome:
        """``members`` are in the order of their visits and names."""
        return _Series(self.folder, members).outcome()


class _Series:
    def __init__(self, folder: Path, members: Sequence[Member]) -> None:
        self._folder, self._members = folder, members
        self._eye = lru_cache(_EYES_IN_MEMORY)(self._restore)
        self._alignments: dict[tuple[int, int], Alignment | None] = {}

    def outcome(self) -> Outcome:
        everyone = range(len(self._members))
        reasons = self._reasons(self._groups())
        kept = [number for number in everyone if number not in reasons]
        pairs = {*self._pairs(everyone), *self._pairs(kept)}
        return Outcome(reasons, [self._compare(*pair) for pair in sorted(pairs)])

    def _restore(self, number: int) -> Eye:
        member = self._members[number]
        if not (member.automatic.is_whole(self._folder) and (path := member.automatic.find_photo(self._folder))):
            raise RetivasError(
                f"{member.image} must be compared with the other photos of its eye, but it or its masks have moved "
                "or changed; run 'retivas analyze' again"
            )
        return apply_overrides(restore(self._folder, member.automatic, Photo(path)), member.edits)

    def _align(self, first: int, second: int) -> Alignment | None:
        if (first, second) not in self._alignments:
            self._alignments[first, second] = align(self._eye(first).retina, self._eye(second).retina)
        return self._alignments[first, second]

    def _groups(self) -> list[list[int]]:
        """Photos that show one eye. Each is tried against a group's latest photo and its best."""
        groups: list[list[int]] = []
        for number in range(len(self._members)):
            joined, apart = [], []
            for group in groups:
                tried = dict.fromkeys([group[-1], *sorted(group, key=lambda each: -self._members[each].quality)])
                if any(self._align(each, number) for each in list(tried)[:_TRIED_OF_A_GROUP]):
                    joined += group
                else:
                    apart.append(group)
            groups = [*apart, [*sorted(joined), number]]
        return groups

    def _reasons(self, groups: list[list[int]]) -> dict[int, str]:
        """The largest group is the eye. A group of poor photos is no evidence against another."""

        def best(group: list[int]) -> float:
            return max(self._members[number].quality for number in group)

        rivals = [group for group in groups if best(group) >= _SURE_QUALITY] or [max(groups, key=best)]
        largest = [group for group in rivals if len(group) == max(map(len, rivals))]
        reasons: dict[int, str] = {}
        for group in (each for each in groups if [each] != largest):
            reason = UNSURE_EYE if group in largest else OTHER_EYE if group in rivals else UNMATCHED
            reasons |= dict.fromkeys(group, reason)
        return reasons

    def _pairs(self, numbers: Sequence[int]) -> list[tuple[int, int]]:
        """Each visit's best photo with the next visit's; with one visit, each photo with the next."""
        visits = [list(own) for _, own in groupby(numbers, lambda number: self._members[number].visit)]
        best = [max(own, key=lambda number: self._members[number].quality) for own in visits]
        return list(pairwise(best if len(visits) > 1 else numbers))

    def _compare(self, first: int, second: int) -> Pair:
        try:
            change = measure_change(self._eye(first).retina, self._eye(second).retina, self._align(first, second))
        except PhotoError as error:
            return Pair(first, second, {"status": "failed", "message": str(error)})
        return Pair(
            first, second, {"status": "ok", "message": change.note, **change.row}, draw_change(self._eye(first), change)
        )
