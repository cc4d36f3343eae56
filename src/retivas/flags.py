"""The fixed codes of the column ``flags``. docs/output.md lists them, and a released code keeps its meaning."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple


class Flag(StrEnum):
    MASK_CLIPPED = "mask_clipped"
    FIELD_NOT_FOUND = "field_not_found"
    UNCLASSED_VESSELS = "unclassed_vessels"
    NO_MANIFEST_ROW = "no_manifest_row"
    EDITS_PENDING = "edits_pending"
    REVIEW_OUTDATED = "review_outdated"
    REVIEW_OF_COPY = "review_of_copy"
    REVIEW_OF_OTHER_PHOTO = "review_of_other_photo"


class Doubt(NamedTuple):
    flag: str
    message: str


def flags_of(row: Mapping[str, Any]) -> list[str]:
    return row["flags"].split(";") if row.get("flags") else []


def with_doubts(row: Mapping[str, Any], doubts: Iterable[Doubt]) -> dict[str, Any]:
    """The row with more codes in ``flags``, and their words in ``message``."""
    flags, messages = flags_of(row), [row.get("message")]
    for doubt in doubts:
        flags.append(doubt.flag)
        messages.append(doubt.message)
    return {**row, "flags": ";".join(flags), "message": "; ".join(filter(None, messages))}
