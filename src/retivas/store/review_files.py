"""The files in corrections/. Each is named after its photo, and follows the photo's content to a new name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count, product
from pathlib import Path, PurePosixPath

from retivas.io.files import names_below, signature_of
from retivas.io.output import CORRECTIONS
from retivas.store.results import Result
from retivas.store.reviews import Review, checksums_of, read_checksums, review_path


class ReviewFiles:
    """A file only ever moves by one rename to a free name, so a kill at any moment loses none."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, name: str) -> bool:
        return bool(signature_of(f"{self._folder}/{review_path(name)}"))

    def names(self) -> list[str]:
        return names_below(self._folder / CORRECTIONS, ".json")

    def forget(self) -> None:
        """Drop what is remembered of the files, as someone else may have changed them."""
        vars(self).pop("by_checksum", None)

    @cached_property
    def by_checksum(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.names():
            for checksum in read_checksums(self._folder, name):
                names[checksum].append(name)
        return dict(names)

    def of(self, name: str, result: Result) -> Review | None:
        """The review under this name, if it is of this result's photo. A damaged one raises."""
        review = Review.read(self._folder, name) if result.photo_sha256 and name in self else None
        return review if review and checksums_of(review) & checksums_of(result) else None

    def write(self, name: str, review: Review) -> None:
        if name in self and not read_checksums(self._folder, name) & checksums_of(review):
            self._make_room(name)
        review.write(self._folder, name)
        self.forget()

    def elsewhere(self, name: str, result: Result) -> list[str]:
        """The names under which this photo's content was reviewed, unless it has a review under its own."""
        names = {other for checksum in checksums_of(result) for other in self.by_checksum.get(checksum, ())}
        return [] if name in names else sorted(names)

    def follow_photos(
        self, new: Sequence[str], is_listed: Callable[[str], bool], get: Callable[[str], Result | None]
    ) -> dict[str, str]:
        """Give newly listed photos the reviews that have lost theirs. Returns the new names by the old.

        A copy of a photo that is still listed gets none, so that a reviewer can exclude one of two.
        """

        def is_orphan(name: str) -> bool:
            result = get(name) if is_listed(name) else None
            return not (result and checksums_of(result) & read_checksums(self._folder, name))

        def unlikeness(old: str, name: str) -> tuple[bool, bool]:
            """Among copies, prefer the same path, and then the same file name."""
            before, now = (result.ways_to_photo if (result := get(each)) else [] for each in (old, name))
            return set(before).isdisjoint(now), PurePosixPath(old).name != PurePosixPath(name).name

        seekers = defaultdict(list)
        for name in new if self.by_checksum else ():
            if result := get(name):
                seekers[tuple(self.elsewhere(name, result))].append(name)
        moves: dict[str, str] = {}
        for candidates, names in seekers.items():
            served = set()
            for old, name in sorted(product(filter(is_orphan, candidates), names), key=lambda pair: unlikeness(*pair)):
                if old not in moves and name not in served:
                    moves[old] = name
                    served.add(name)

        displaced: dict[str, str] = {}  # photos may have swapped their names
        for old, name in moves.items():
            if name in self:
                displaced[name] = self._make_room(name)
            self._move(displaced.get(old, old), name)
        self.forget()
        return moves

    def _make_room(self, name: str) -> str:
        """Another photo's review waits under a numbered name until that photo returns."""
        free = next(each for number in count(1) if (each := f"{name}~earlier{number}") not in self)
        self._move(name, free)
        return free

    def _move(self, old: str, new: str) -> None:
        target = self._folder / review_path(new)
        target.parent.mkdir(parents=True, exist_ok=True)
        (self._folder / review_path(old)).rename(target)
