"""The viewer's addresses. An eye is asked for by its id, never by a path."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from retivas.arrays import Bytes
from retivas.errors import RetivasError
from retivas.io.masks import UNKNOWN
from retivas.io.output import DICTIONARY, SEGMENTS, TABLE
from retivas.store.records import digest
from retivas.viewer import pictures
from retivas.viewer.desk import Desk
from retivas.viewer.messages import Change, Review

_LISTED = ("image", "id", "status", "message", "eye", "quality", "crae_px", "crve_px", "avr", "review", "corrected")


def create_app(desk: Desk, models: dict[str, Path | None]) -> FastAPI:
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )

    def eye_id(key: str) -> int:
        """A row's number and a digest of its name, so that a page left open over a new run cannot mix up two eyes."""
        number, _, check = key.partition("-")
        entries = desk.roster.entries
        if not (number.isdecimal() and int(number) < len(entries) and check == _check(entries[int(number)].name)):
            raise HTTPException(404, "There is no such photo; load the page again.")
        return int(number)

    Id = Annotated[int, Depends(eye_id)]

    @app.exception_handler(RetivasError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 409)

    @app.get("/api/cohort")
    def cohort() -> Response:
        desk.refresh()
        table, numeric = desk.table, desk.table.numeric_columns()
        keys = [f"{number}-{_check(entry.name)}" for number, entry in enumerate(desk.roster.entries)]
        values = table.as_json(_LISTED, [*numeric, "quality", "crae_px", "crve_px", "avr"])
        values["message"] = [
            text * (status != "ok") for text, status in zip(values["message"], values["status"], strict=True)
        ]
        desk.was_shown.set()
        about = {"folder": desk.folder.name, "method": desk.settings["method"], "measurements": numeric}
        return _json(about | {"values": values | {"key": keys, "outlier": table.outliers()}})

    @app.get("/api/column")
    def column(name: str) -> Response:
        return _json(desk.table.as_json([name], [name])[name])

    @app.get("/api/download/{name}")
    def download(name: Literal["results", "segments", "dictionary"]) -> Response:
        desk.save()
        path = desk.folder / {"results": TABLE, "segments": SEGMENTS, "dictionary": DICTIONARY}[name]
        if desk.trouble or not path.is_file():
            raise RetivasError(desk.trouble or f"this folder has no {path.name}")
        return FileResponse(path, filename=path.name)

    @app.post("/api/photos")
    async def add_photo(name: Annotated[str, Query(max_length=1000)], request: Request) -> Response:
        from retivas.viewer.dropping import drop

        id = await run_in_threadpool(drop, desk, name, await request.body(), models)
        return _json(desk.row(id))

    def state(id: int) -> dict[str, Any]:
        reason = desk.why_read_only(id)
        shown = {"row": desk.row(id), "read_only": reason, "trouble": desk.trouble}
        if reason:
            return shown
        eye = desk.eye(id)
        return (
            shown
            | eye.landmarks()
            | {"version": eye.version, "edits": len(eye.corrections.edits), "automatic": eye.record.row}
        )

    @app.get("/api/eyes/{key}")
    def open_eye(id: Id) -> Response:
        return _json(state(id))

    @app.post("/api/eyes/{key}/edits")
    def edit(id: Id, change: Change) -> Response:
        return _json(desk.change(id, change).calibres)

    @app.put("/api/eyes/{key}/review")
    def review(id: Id, verdict: Review) -> Response:
        desk.review(id, verdict)
        return _json(desk.row(id))

    @app.get("/api/eyes/{key}/shapes")
    def shapes(id: Id) -> Response:
        return _json(desk.eye(id).shapes())

    @app.get("/api/eyes/{key}/segments/{number}")
    def segment_details(id: Id, number: int, x: float, y: float) -> Response:
        return _json(desk.eye(id).details(number, complex(x, y)))

    @app.get("/api/eyes/{key}/photo")
    def photo(id: Id) -> Response:
        return Response(pictures.photo_jpeg(desk.photo(id).pixels), media_type="image/jpeg")

    small = lru_cache(2000)(lambda path, sha256: pictures.thumbnail(path))

    @app.get("/api/eyes/{key}/thumbnail")
    def thumbnail(id: Id) -> Response:
        record, path = desk.record(id), desk.photo_path(id)
        if not (record and path):
            return Response(status_code=204)
        return Response(small(path, record.sha256), media_type="image/jpeg")

    @app.get("/api/eyes/{key}/mask")
    def mask(id: Id, method: Literal["net", "pcnn", "fcm"] | None = None) -> Response:
        """The result as it stands, or what another method makes of the photo."""
        codes: Bytes | None
        if method:
            from retivas.pipeline import segment

            found = segment(desk.photo(id), method, model=models["model"] if method == "net" else None)
            codes = found.vessels * np.uint8(UNKNOWN)
        elif not desk.why_read_only(id):
            codes = desk.eye(id).retina.any_codes
        elif (codes := pictures.stored_codes(desk.folder, desk.row(id))) is None:
            return Response(status_code=204)
        return Response(pictures.codes_png(codes), media_type="image/png")

    @app.get("/api/eyes/{key}/report")
    def report(id: Id) -> Response:
        from retivas.drawing.overlay import draw_overlay
        from retivas.drawing.report import report_page

        eye = desk.eye(id)
        (values, notes), corrections = eye.measured, eye.corrections
        row = desk.row(id)
        title = row["image"] + (f" ({row['id']})" if row.get("id") else "")
        remarks = ["corrected in the viewer" * bool(corrections.edits), corrections.review, corrections.note, *notes]
        page = report_page(
            title,
            draw_overlay(eye.photo.pixels, eye.retina, 1600),
            values,
            list(filter(None, remarks)),
        )
        return Response(page, headers={"Content-Disposition": "attachment"}, media_type="text/html")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _check(name: str) -> str:
    return digest(name)[:8]


def _json(document: Any) -> Response:
    """Many times faster than FastAPI's own encoding."""
    return Response(json.dumps(document, separators=(",", ":")), media_type="application/json")
