"""A reviewer's work on one photo. It is a JSON file in corrections/, which says itself what it holds for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from retivas.errors import RetivasError
from retivas.io.files import existing, sha256_of, signature_of, write_atomically
from retivas.io.output import CORRECTIONS
from retivas.overrides import Edit
from retivas.store.results import Result, digest

if TYPE_CHECKING:
    from pydantic import TypeAdapter

type Verdict = Literal["", "accepted", "excluded"]


@dataclass(frozen=True)
class Acceptance:
    """The record of one acceptance, which stays when the result changes."""

    version: str
    values: dict[str, Any]
    made_with: dict[str, Any]


@dataclass(frozen=True)
class Review:
    """An exclusion and a note hold for the photo. An acceptance holds for one automatic result with certain edits."""

    photo_sha256: str
    pixels_sha256: str = ""
    review: Verdict = ""
    note: str = ""
    seen: str = ""  # the fingerprint of the automatic result that was last edited or accepted
    edits: list[Edit] = field(default_factory=list)
    acceptances: list[Acceptance] = field(default_factory=list)

    __pydantic_config__: ClassVar = {"extra": "forbid"}  # or writing it again would drop what we do not know

    @classmethod
    def read(cls, folder: Path, name: str) -> Review:
        path = review_path(name)
        try:
            return _validator().validate_python(json.loads((folder / path).read_bytes()))
        except ValueError as error:
            place = ".".join(map(str, error.errors()[0]["loc"][:2])) if hasattr(error, "errors") else ""
            raise RetivasError(f"{path} is damaged{place and f' at {place}'}; mend it or move it away") from error

    def write(self, folder: Path, name: str) -> None:
        write_atomically(folder / review_path(name), json.dumps(self, default=vars).encode() + b"\n")

    def version(self, automatic: Result) -> str:
        """Differs whenever what the reviewer would see does."""
        return digest(automatic.fingerprint, self.edits)

    def recipe(self, automatic: Result) -> str:
        """That of the corrected result."""
        return digest(automatic.identity, self.version(automatic))

    def verdict_on(self, automatic: Result) -> Verdict:
        is_as_accepted = self.acceptances and self.acceptances[-1].version == self.version(automatic)
        return "" if self.review == "accepted" and not is_as_accepted else self.review

    def has_edits_of(self, automatic: Result) -> bool:
        """Whether there are edits, and they were made on this very result."""
        return bool(self.edits and self.seen and self.seen == automatic.fingerprint)

    def with_edits(self, edits: list[Edit], automatic: Result) -> Review:
        return replace(self, edits=edits, seen=automatic.fingerprint)

    def accepting(self, automatic: Result, values: Mapping[str, Any]) -> Review:
        """``values`` are those on the screen, with any edits."""
        if self.verdict_on(automatic) == "accepted":
            return self
        numbers = {name: value for name, value in values.items() if isinstance(value, int | float)}
        acceptances = [*self.acceptances, Acceptance(self.version(automatic), numbers, automatic.made_with)]
        return replace(self, review="accepted", seen=automatic.fingerprint, acceptances=acceptances)


def review_path(name: str) -> str:
    return f"{CORRECTIONS}/{name}.json"


def failed_photo(folder: Path, result: Result) -> Path | None:
    """The file of a photo that failed. Such a result has no checksum, so its place and size must do."""
    paths = () if result.is_ok else existing(folder, result.ways_to_photo)
    return next((path for path in paths if path.is_file() and signature_of(path)[0] == result.signatures[0][0]), None)


def review_of_failed(folder: Path, name: str, failure: Result) -> Review | None:
    """The review that holds a failed photo's note, which may be blank. None if the photo's file is not found."""
    if not (path := failed_photo(folder, failure)):
        return None
    checksum = sha256_of(path)
    is_stored = (folder / review_path(name)).is_file() and checksum in read_checksums(folder, name)
    return Review.read(folder, name) if is_stored else Review(checksum)


def checksums_of(holder: Review | Result) -> set[str]:
    """A review and a result are of the same photo if they share one."""
    return {holder.photo_sha256, holder.pixels_sha256} - {""}


def read_checksums(folder: Path, name: str) -> set[str]:
    """Those of a stored review, even if its edits are damaged."""
    try:
        stored = json.loads((folder / review_path(name)).read_bytes())
        return checksums_of(Review(stored["photo_sha256"], stored.get("pixels_sha256", "")))
    except ValueError, TypeError, KeyError:
        return set()


@cache
def _validator() -> TypeAdapter[Review]:
    from pydantic import TypeAdapter  # slow to import, and most runs have no reviews

    return TypeAdapter(Review)
