"""The columns of results.csv, and the one place where a row is put together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from retivas.flags import Doubt, Flag, with_doubts
from retivas.io.output import SEGMENTS, TABLE
from retivas.io.tables import Row
from retivas.store.index import Entry
from retivas.store.results import Result
from retivas.store.reviews import Review

WAITING = "not processed yet: the run was stopped, or is still going"
_FIRST = {
    "image": "The photo's path below the folder given",
    "status": "ok or failed",
    "message": "Why it failed, or why a value is missing",
    "flags": "Fixed codes for doubts, joined by ;",
}
_KIND = {"picture_kind": "colour or grey; or enhanced, ultra-wide, several views and so on, which get fewer values"}
_PICTURES = {
    "vessels": "The vessel mask",
    "field": "The field of view",
    "artery_vein": "Red artery, blue vein, green crossing",
    "disc": "The optic disc's mask",
    "cup": "The cup's mask",
    "score": "The vessel score, 0 to 255",
    "artery_score": "On vessels, the chance of artery against vein, 0 to 255",
    "overlay": "The photo with the automatic results drawn in",
}
_OF_ANALYZE = {
    "corrected": "yes if the row holds corrections from the viewer",
    "review": "excluded, or accepted if this very result was accepted in the viewer",
    "review_note": "The reviewer's note",
    "supplied_masks": "Each mask that you supplied, with the start of its file's SHA-256",
}
_LAST = {"made_with": "The versions of retivas and of the libraries that made this result"}
_LIFTED = Doubt(Flag.DOUBTS_LIFTED, "a reviewer accepted this eye, so its doubtful values are given")
_RAW = Doubt(Flag.RAW_VALUES, "its doubtful values are given, as --raw asks")
_REMEASURED = Doubt(
    Flag.OTHER_VERSION,
    "it was measured again by another version than the other rows: run analyze again before you pool them",
)


def dictionary(layers: Sequence[str], analyzes: bool) -> list[Row]:
    """Our own columns, in order."""
    paths = {layer: f"{_PICTURES[layer]}: a path from the output folder" for layer in layers}
    texts = _FIRST | _KIND | paths | (_OF_ANALYZE if analyzes else {}) | _LAST
    rows: list[Row] = [{"file": TABLE, "column": name, "unit": "text", "meaning": text} for name, text in texts.items()]
    if analyzes:
        from retivas.measure import panel, repeatability, segments

        rows += [
            {"file": TABLE, "column": name, "unit": unit, "meaning": text}
            for name, (unit, text) in panel.INFO_COLUMNS.items()
        ]
        rows += [
            {
                "file": TABLE,
                "column": name,
                "unit": unit.title,
                "meaning": each.meaning,
                "formula": each.measurement.formula,
                **{f"icc_{name.lower()}": icc for name, icc in repeatability.ICCS.get(each.stem, {}).items()},
            }
            for each in panel.COLUMNS
            for name, unit in each.units.items()
        ]
        described = {"image": ("text", _FIRST["image"]), **segments.COLUMNS}
        rows += [
            {"file": SEGMENTS, "column": name, "unit": unit, "meaning": text}
            for name, (unit, text) in described.items()
        ]
    return rows


def table_columns(described: Sequence[Row], manifest_columns: Sequence[str]) -> list[str]:
    ours = [row["column"] for row in described if row["file"] == TABLE]
    # Micrometres come last, as they are empty without a scale.
    rest = sorted(ours[len(_FIRST) :], key=is_metric)
    return [*ours[: len(_FIRST)], *manifest_columns, *rest]


def is_metric(column: str) -> bool:
    return column.endswith(("_um", "_um2")) and column != "pixel_size_um"


def build_row(
    entry: Entry,
    manifest_columns: Sequence[str],
    automatic: Result,
    review: Review | None,
    corrected: Result | None,
    raw: bool,
) -> dict[str, Any]:
    """``review`` is of this photo, and ``corrected`` is the result of its edits on ``automatic``."""
    shown = corrected or automatic
    is_accepted = review and review.verdict_on(automatic) == "accepted" and bool(corrected) == bool(review.edits)
    row = shown.raw_values if is_accepted or raw else dict(shown.values)
    doubts = [Doubt(Flag.NO_MANIFEST_ROW, "the manifest has no row for this photo")] if entry.cells is None else []
    if shown.withheld and (is_accepted or raw):
        doubts.append(_LIFTED if is_accepted else _RAW)
    if automatic.is_ok:
        row |= _provenance(automatic.made_with | shown.made_with)
        if shown.made_with.get("retivas_version") not in (None, automatic.made_with["retivas_version"]):
            doubts.append(_REMEASURED)
    if review:
        row |= {"corrected": "yes" if corrected else None, "review": review.verdict_on(automatic)}
        row["review_note"] = review.note
        doubts += _doubts_of_review(review, automatic, corrected)
    for name in row.keys() & set(manifest_columns):  # what a method chooses has no names that could be reserved
        row[f"{name}_chosen"] = row.pop(name)
    cells = dict(zip(manifest_columns, entry.cells or (), strict=False))
    return with_doubts({"image": entry.image, **cells, **row}, doubts)


def _provenance(made_with: Mapping[str, Any]) -> dict[str, str]:
    versions = {"retivas": made_with["retivas_version"], **made_with.get("libraries", {})}
    columns = {"made_with": "; ".join(f"{name} {version}" for name, version in versions.items())}
    if masks := made_with.get("masks"):
        columns["supplied_masks"] = "; ".join(f"{stage} {mask['sha256'][:16]}" for stage, mask in masks.items())
    return columns


def _doubts_of_review(review: Review, automatic: Result, corrected: Result | None) -> Iterator[Doubt]:
    if review.edits and not corrected:
        yield Doubt(Flag.EDITS_PENDING, "its corrections are not applied yet: run analyze again")
    if review.review != review.verdict_on(automatic):
        avr = review.acceptances[-1].values.get("avr") if review.acceptances else None
        earlier = f", when its AVR was {avr:.3f}" if isinstance(avr, float) else ""
        yield Doubt(
            Flag.REVIEW_OUTDATED, f"look again: its masks, edits or values have changed since it was accepted{earlier}"
        )
    elif review.edits and not review.review and not review.has_edits_of(automatic):
        yield Doubt(Flag.REVIEW_OUTDATED, "look again: the edits were made on another automatic result")
