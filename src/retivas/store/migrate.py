"""Open an output folder, and convert it first if it is of format 1 or 2. No other module knows those formats.

Until retivas.json names the new format, the old files are only read or added to, so a killed conversion starts over.
From then on, ``converted_from`` stays in retivas.json until the last old file is gone.
"""

import csv
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from retivas.errors import RetivasError
from retivas.io.files import names_below, sha256_of, signature_of, write_atomically
from retivas.io.output import (
    CORRECTED,
    DICTIONARY,
    DROPPED,
    FORMAT_VERSION,
    INDEX,
    LAYERS,
    NAMES,
    SEGMENTS,
    SETTINGS,
    TABLE,
    layer_path,
)
from retivas.io.photos import Photo
from retivas.io.sheets import Sheet
from retivas.store.eyes import sha256_of_pixels
from retivas.store.folder import OutputFolder
from retivas.store.index import Entry
from retivas.store.results import Result, digest, set_aside
from retivas.store.reviews import review_path
from retivas.store.rows import WAITING
from retivas.store.supplied import UNKNOWN_MASKS, keep_manifest

_NAMES_IN_FORMAT_1 = (SETTINGS, TABLE, "vessels", "field", "score", "artery_vein", "artery_score")
_NEW_COLUMNS = ("flags", "made_with", "supplied_masks")
_PER_PHOTO = {"records": ".json", "landmarks": ".json", "segments": ".csv"}  # format 2's files that the index replaces


def open_folder(path: Path, needs_index: bool = False) -> OutputFolder:
    folder = OutputFolder(path)
    if _is_due(folder.settings):
        with folder.writing():
            if _is_due(settings := folder.settings):  # unless another process has just done it
                _convert(folder, settings)
    if needs_index and not (folder.has_index and folder.index.state("columns")):
        raise RetivasError(f"{path / INDEX} is missing or empty; run the command that made the folder again")
    return folder


def _is_due(settings: Mapping[str, Any]) -> bool:
    return settings.get("format_version", FORMAT_VERSION) < FORMAT_VERSION or "converted_from" in settings


def _convert(folder: OutputFolder, settings: dict[str, Any]) -> None:
    if (version := settings.pop("format_version")) < FORMAT_VERSION:
        for name in (INDEX, f"{INDEX}-journal"):  # of a conversion that was killed
            (folder.path / name).unlink(missing_ok=True)
        settings = _from_format_1(folder, settings) if version == 1 else _from_format_2(folder, settings)
        folder.write_settings(settings := settings | {"converted_from": version})
    if settings.pop("converted_from") == 2:
        _remove_format_2(folder)
    folder.match_reviews()
    folder.exporter.write_tables()
    folder.sweep()
    folder.write_settings(settings)


def _from_format_1(folder: OutputFolder, settings: dict[str, Any]) -> dict[str, Any]:
    """It has only masks and a table. The table may have been edited, so the masks say what there is."""
    path = folder.path
    if taken := [name for name in NAMES if name not in _NAMES_IN_FORMAT_1 and (path / name).exists()]:
        raise RetivasError(f"{path} holds '{taken[0]}', a name that this version of retivas needs; rename it")
    layers = [layer for layer in LAYERS if layer == "vessels" or (path / layer).is_dir()]
    rows = _read_table(path / TABLE)
    by_mask = {row.get("vessels"): row for row in rows}
    results = {}
    for name in names_below(path / "vessels", ".png"):
        paths = {layer: each for layer in layers if (path / (each := layer_path(layer, name))).is_file()}
        row = by_mask.get(paths["vessels"], {})
        chosen = {key: _to_number(cell) for key, cell in row.items() if str(key).startswith(f"{settings['method']}_")}
        values = {"status": "ok", "message": row.get("message"), **paths, **chosen}
        files = {each: (path / each).stat().st_size for each in paths.values()}
        results[name] = Result(values, made_with=settings, files=files)
    with folder.index.transaction():
        for name, result in results.items():
            folder.index.put_result(name, result)

    entries: dict[str, Entry] = {}
    for row in rows or [{"image": name} for name in results]:
        image = row["image"][1:] if row["image"][:2] in ("'=", "'+", "'-", "'@") else row["image"]
        name = (row.get("vessels") or "").removeprefix("vessels/").removesuffix(".png") or image
        problem = (row.get("message") or WAITING) if row.get("status") == "failed" else ""
        entries.setdefault(name, Entry(len(entries), image, name, problem=problem))
    settings |= {"layers": layers}
    folder.list_photos(list(entries.values()), settings, [])
    return settings


def _read_table(path: Path) -> list[dict[str, str]]:
    """No rows if it is missing, or was saved in another form."""
    with suppress(FileNotFoundError, ValueError, csv.Error), path.open(encoding="utf-8-sig", newline="") as stream:
        return [row for row in csv.DictReader(stream) if row.get("image")]
    return []


def _to_number(cell: str | None) -> float | None:
    with suppress(ValueError):
        return float(cell or "")
    return None


def _from_format_2(folder: OutputFolder, settings: dict[str, Any]) -> dict[str, Any]:
    path, index = folder.path, folder.index
    names = names_below(path / "records", ".json")
    listing = _read_json(path / "photos.json") or {"columns": [], "photos": [[name, name, [], ""] for name in names]}
    own_settings = {key: value for key, value in settings.items() if key != "retivas_version"}
    run = digest(settings["retivas_version"], own_settings)
    of_last_run, stated = {}, {}
    with index.transaction():
        for name in names:
            if not (result := _read_record(path, "", name)):
                continue
            row = result.values
            size = row["pixel_size_um"] if row.get("pixel_size_source") == "manifest" else None
            side = row["eye"] if row.get("eye_source") == "manifest" else None
            stated[name] = size, side
            if result.is_ok and not name.startswith(f"{DROPPED}/"):
                of_last_run[name] = result.recipe == digest(run, size, side, [], "")  # and made without masks
            index.put_result(name, replace(result, made_with=settings))
    for name in folder.reviews.names():
        _convert_review(folder, name)

    # Format 2 kept no word of supplied masks, but they went into every record's digest.
    listed = [of_last_run[name] for _, name, *_ in listing["photos"] if name in of_last_run]
    had_masks = settings["command"] == "analyze" and bool(listed) and not any(listed)
    entries = [
        Entry(
            position,
            image,
            name,
            None if note else tuple(cells),
            "" if had_masks or of_last_run.get(name, True) else WAITING,
        )
        for position, (image, name, cells, note) in enumerate(listing["photos"])
    ]
    columns = [f"manifest_{name}" if name.lower() in _NEW_COLUMNS else name for name in listing["columns"]]
    folder.list_photos(entries, settings, columns)

    supplied: dict[str, Any] = {UNKNOWN_MASKS: True} if had_masks else {}
    if settings.get("pixel_size_um"):
        supplied["pixel_size_um"] = settings["pixel_size_um"]
    if columns or any(size or side for size, side in stated.values()):
        keep_manifest(path, _manifest_of(entries, columns, stated))
        supplied["manifest"] = []
    return settings | {"supplied": supplied}


def _read_record(path: Path, home: str, name: str) -> Result | None:
    """``home`` is "" or "corrected/"."""
    if not (record := _read_json(path / f"{home}records/{name}.json")):
        return None
    geometry, segments = None, b""
    if stored := _read_json(path / f"{home}landmarks/{name}.json"):
        added = {"header_doubts": stored["facts"]["doubts"], "landmark_doubts": {}, "doubts": [], "origins": {}}
        added |= {"class_doubts": None, "optics": None, "disc_diameter_um": None}
        geometry = json.dumps(stored | added)
    with suppress(FileNotFoundError):
        segments = (path / f"{home}segments/{name}.csv").read_bytes().replace(b"\n", b",,\n")  # two new columns
    return Result(
        record["row"],
        record["basis"],
        ways_to_photo=record["sources"],
        signatures=[record["signature"]],
        photo_sha256=record["sha256"],
        files={home + file: size for file, size in record["files"].items() if file.split("/")[0] in LAYERS},
        geometry=geometry,
        segments=segments,
    )


def _convert_review(folder: OutputFolder, name: str) -> None:
    """Bind a review to the result beside which format 2 showed it. One that cannot be bound stays as it is."""
    if not (found := folder.sound_review(name)):
        return
    automatic, review = folder.reviewable(name), found[1]
    if photo := automatic.find_photo(folder.path):
        with suppress(RetivasError):
            automatic = replace(automatic, pixels_sha256=sha256_of_pixels(Photo(photo).pixels))
    stored_edits = _read_json(folder.path / review_path(name)).get("edits", [])
    corrected = _read_record(folder.path, f"{CORRECTED}/", name)
    is_current = corrected and corrected.recipe == digest(automatic.recipe, automatic.photo_sha256, stored_edits)
    with folder.index.transaction():
        folder.index.put_result(name, automatic)
        if corrected:
            recipe = review.recipe(automatic) if is_current else ""
            folder.index.put_result(name, replace(corrected, recipe=recipe, fingerprint=automatic.fingerprint), True)

    new = replace(review, pixels_sha256=automatic.pixels_sha256, seen=automatic.fingerprint)
    if review.review == "accepted":
        shown = (corrected.values if corrected and is_current else {}) if review.edits else automatic.values
        new = new.accepting(automatic, shown)
    # The edits keep their very text, on which the corrected record's digest rests if this has to start over.
    content = json.dumps(vars(new) | {"edits": stored_edits}, default=vars)
    write_atomically(folder.path / review_path(name), content.encode() + b"\n")


def _manifest_of(entries: list[Entry], columns: list[str], stated: Mapping[str, tuple[Any, Any]]) -> Sheet:
    """The manifest as far as the folder shows it. After `segment`, its pixel sizes and eyes are among the cells."""
    more = ["pixel_size_um", "eye"] if any(any(pair) for pair in stated.values()) else []
    names, rows = ["image", *columns, *more], []
    for entry in entries:
        is_known = not more or (entry.name in stated and not entry.problem)  # a stopped run left no word of the rest
        if entry.cells is not None and is_known:
            size_and_side = [str(value or "") for value in stated.get(entry.name, ("", ""))]
            cells = [*(entry.cells or [""] * len(columns)), *size_and_side]
            rows.append(dict(zip(names, [entry.image, *cells], strict=False)))
    return Sheet(names, rows, list(range(2, len(rows) + 2)))


def _remove_format_2(folder: OutputFolder) -> None:
    """What the index now holds. A file that was edited is set aside, and one that we did not write stays."""
    path = folder.path
    for table in (TABLE, SEGMENTS, DICTIONARY):
        seal = path / f".{table}.seal"
        if seal.is_file() and (path / table).is_file() and seal.read_text() == sha256_of(path / table):
            (path / table).unlink()
        seal.unlink(missing_ok=True)
    for home in ("", f"{CORRECTED}/"):
        for name in names_below(path / home / "records", ".json"):
            sizes = (_read_json(path / f"{home}records/{name}.json") or {}).get("files", {})
            for kind, ending in reversed(_PER_PHOTO.items()):  # the record last, as it leads to the others
                file = f"{kind}/{name}{ending}"
                if file in sizes and signature_of(path / home / file)[:1] not in ([], [sizes[file]]):
                    set_aside(path, home + file)
                (path / home / file).unlink(missing_ok=True)
        for kind in _PER_PHOTO:
            for parent, _, _ in os.walk(path / home / kind, topdown=False):
                with suppress(OSError):
                    Path(parent).rmdir()
    (path / "photos.json").unlink(missing_ok=True)


def _read_json(path: Path) -> Any:
    """None if it is missing or damaged, which format 2 took alike."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
