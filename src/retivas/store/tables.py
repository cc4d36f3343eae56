"""results.csv, segments.csv and the data dictionary. They are made from the records, a row at a time."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from retivas.io.output import CORRECTED, DICTIONARY, SEGMENTS, TABLE, layer_path, read_record
from retivas.io.tables import Row, csv_line, to_csv
from retivas.store.corrections import Corrections, reviewed_names
from retivas.store.folder import rewriting
from retivas.store.records import Record
from retivas.store.roster import Entry, Roster

WAITING = "not processed yet: the run was stopped, or is still going"
_FIRST = {
    "image": "The photo's path below the folder given",
    "status": "ok or failed",
    "message": "Why it failed, or why a value is missing",
}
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
_REVIEW = {
    "corrected": "yes if the row holds corrections from the viewer",
    "review": "accepted or excluded, from the viewer",
    "review_note": "The reviewer's note",
}


def dictionary(layers: list[str], analyzes: bool) -> list[Row]:
    """Our own columns, in order."""
    paths = {layer: f"{_PICTURES[layer]}: a path from the output folder" for layer in layers}
    texts = _FIRST | paths | (_REVIEW if analyzes else {})
    rows: list[Row] = [{"file": TABLE, "column": name, "unit": "text", "meaning": text} for name, text in texts.items()]
    if analyzes:
        from retivas.measure import panel, segments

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


class Tables:
    def __init__(self, folder: Path, roster: Roster) -> None:
        self.folder, self.roster, settings = folder, roster, read_record(folder)
        self._analyzes = settings["command"] == "analyze"
        self._dictionary = dictionary(settings["layers"], self._analyzes)
        self._reviewed = reviewed_names(folder)

    def row(self, entry: Entry, record: Record | None) -> dict[str, Any]:
        """The automatic result, or the corrected one, with the manifest's cells and the review."""
        row = dict(record.row) if record else {"status": "failed", "message": WAITING}
        notes = [entry.note]
        is_reviewed = entry.name in self._reviewed
        if record and record.sha256 and is_reviewed and (corrections := Corrections.read(self.folder, entry.name)):
            if corrections.photo_sha256 != record.sha256:
                notes.append("the stored review is of another version of this photo, and was not applied")
            else:
                corrected = corrections.result(self.folder, entry.name, record) if corrections.edits else None
                row = corrected.row | {"corrected": "yes"} if corrected else row
                row |= {"review": corrections.review, "review_note": corrections.note}
                if corrections.edits and not corrected:
                    notes.append("its corrections are not applied yet: run analyze again")
        row["message"] = "; ".join(filter(None, [row.get("message"), *notes]))
        return {"image": entry.image, **dict(zip(self.roster.columns, entry.cells, strict=False)), **row}

    def columns(self, file: str = TABLE) -> list[str]:
        ours = [row["column"] for row in self._dictionary if row["file"] == file]
        return ours if file == SEGMENTS else [*ours[: len(_FIRST)], *self.roster.columns, *ours[len(_FIRST) :]]

    def write(self, instead: Mapping[str, Record | None], with_segments: bool = True) -> None:
        """``instead`` stands in for stored records, by name; None is a photo that is still to come."""
        self._reviewed, columns = reviewed_names(self.folder), self.columns()
        # What a method chose for each photo gets columns too, and any finished photo shows which.
        finished = (row for _, row in self._rows(instead) if row["status"] == "ok")
        columns = list(dict.fromkeys([*columns, *next(finished, ())]))
        parts = []
        with rewriting(self.folder, TABLE) as stream:
            stream.write(csv_line(columns))
            for entry, row in self._rows(instead):
                stream.write(csv_line(map(row.get, columns)))
                if row["status"] == "ok":
                    parts.append((entry, bool(row.get("corrected"))))
        with rewriting(self.folder, DICTIONARY) as stream:
            stream.write(to_csv(["file", "column", "unit", "meaning", "formula"], self._dictionary))
        if with_segments:
            self.write_segments(parts)

    def _rows(self, instead: Mapping[str, Record | None]) -> Iterator[tuple[Entry, Mapping[str, Any]]]:
        for entry in self.roster.entries:
            yield (
                entry,
                self.row(entry, instead[entry.name] if entry.name in instead else Record.read(self.folder, entry.name)),
            )

    def write_segments(self, parts: list[tuple[Entry, bool]]) -> None:
        """From the photos that worked, and whether each is corrected."""
        if not self._analyzes:
            return
        with rewriting(self.folder, SEGMENTS) as stream:
            stream.write(csv_line(self.columns(SEGMENTS)))
            for entry, is_corrected in parts:
                path = (self.folder / CORRECTED if is_corrected else self.folder) / layer_path("segments", entry.name)
                if lines := path.read_bytes():
                    image = csv_line([entry.image])[:-1] + b","
                    stream.write(image + lines[:-1].replace(b"\n", b"\n" + image) + b"\n")
