"""The fixed codes of the column ``flags``. docs/output.md lists them, and a released code keeps its meaning."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple


class Flag(StrEnum):
    BLURRED = "blurred"
    DARK = "dark"
    TOO_FEW_PIXELS = "too_few_pixels"
    LOW_QUALITY = "low_quality"
    HIDDEN_TRUNK = "hidden_trunk"
    HIDDEN_PART = "hidden_part"
    CUT_OFF_TRUNK = "cut_off_trunk"
    DOUBTFUL_CLASS = "doubtful_class"
    DOUBTFUL_DISC = "doubtful_disc"
    DOUBTFUL_FOVEA = "doubtful_fovea"
    DOUBTS_LIFTED = "doubts_lifted"
    RAW_VALUES = "raw_values"
    NO_DISC = "no_disc"
    NO_CUP = "no_cup"
    NO_FOVEA = "no_fovea"
    NO_CLASSES = "no_classes"
    TOO_FEW_VESSELS = "too_few_vessels"
    PICTURE_KIND = "picture_kind"
    NARROW_FIELD = "narrow_field"
    NO_BIFURCATION = "no_bifurcation"
    NOT_FUNDUS = "not_fundus"
    SIDE_UNKNOWN = "side_unknown"
    SIDE_DISAGREES = "side_disagrees"
    DOUBTFUL_PIXEL_SIZE = "doubtful_pixel_size"
    MASK_CLIPPED = "mask_clipped"
    FIELD_NOT_FOUND = "field_not_found"
    UNCLASSED_VESSELS = "unclassed_vessels"
    NO_MANIFEST_ROW = "no_manifest_row"
    OTHER_VERSION = "other_version"
    EDITS_PENDING = "edits_pending"
    REVIEW_OUTDATED = "review_outdated"
    REVIEW_OF_COPY = "review_of_copy"
    REVIEW_OF_OTHER_PHOTO = "review_of_other_photo"


# These empty a value that was measured.
WITHHOLDING = frozenset(
    {
        Flag.BLURRED,
        Flag.DARK,
        Flag.TOO_FEW_PIXELS,
        Flag.LOW_QUALITY,
        Flag.HIDDEN_TRUNK,
        Flag.HIDDEN_PART,
        Flag.CUT_OFF_TRUNK,
        Flag.DOUBTFUL_CLASS,
        Flag.DOUBTFUL_DISC,
        Flag.NARROW_FIELD,
        Flag.PICTURE_KIND,
    }
)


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
    return {**row, "flags": ";".join(dict.fromkeys(flags)), "message": "; ".join(filter(None, messages))}
