"""The viewer's addresses. An eye is asked for by its id, never by a path."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from retivas.errors import RetivasError
from retivas.io.masks import UNKNOWN
from retivas.io.output import DICTIONARY, SEGMENTS, TABLE
from retivas.viewer import pictures
from retivas.viewer.messages import Change, Judgement
from retivas.viewer.session import ReviewSession


def create_app(session: ReviewSession, models: dict[str, Path | None]) -> FastAPI:
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )

    def name_of(key: str) -> str:
        if not (name := session.table.name_of(key)):
            raise HTTPException(404, "There is no such photo; load the page again.")
        return folder.entry(name).name  # unless a run has taken it off the list

    Name = Annotated[str, Depends(name_of)]
    folder = session.folder

    @app.exception_handler(RetivasError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 409)

    @app.get("/api/cohort")
    def cohort() -> Response:
        table = session.current_table()
        about = {"folder": folder.path.name, "method": folder.settings["method"]}
        response = _json(about | {"measurements": table.numeric_columns(), "values": table.listing()})
        session.was_shown.set()
        return response

    @app.get("/api/column")
    def column(name: str) -> Response:
        return _json(session.current_table().column(name))

    @app.get("/api/download/{name}")
    def download(name: Literal["results", "segments", "dictionary"]) -> Response:
        with suppress(RetivasError):  # a run is at work, and writes the tables itself
            session.export()
        path = folder.path / {"results": TABLE, "segments": SEGMENTS, "dictionary": DICTIONARY}[name]
        if session.trouble or not path.is_file():
            raise RetivasError(session.trouble or f"this folder has no {path.name}")
        return FileResponse(path, filename=path.name)

    @app.post("/api/photos")
    async def add_photo(name: Annotated[str, Query(max_length=1000)], request: Request) -> Response:
        from retivas.viewer.dropping import drop

        stored_as = await run_in_threadpool(drop, session, name, await request.body(), models)
        return _json(await run_in_threadpool(session.row, stored_as))

    @app.get("/api/eyes/{key}")
    def open_eye(name: Name) -> Response:
        version, row, reason = session.version(name), session.row(name), session.why_read_only(name)
        state: dict[str, Any] = {"version": version, "row": row, "read_only": reason, "trouble": session.trouble}
        if not reason and (automatic := folder.get(name)):
            eye = session.eye(name)
            state |= eye.landmarks() | {"edits": len(eye.edits), "automatic": automatic.values}
            state["withheld"] = session.withheld(name)
        return _json(state)

    @app.post("/api/eyes/{key}/edits")
    def edit(name: Name, change: Change) -> Response:
        return _json(session.edit(name, change).calibres)

    @app.put("/api/eyes/{key}/review")
    def review(name: Name, judgement: Judgement) -> Response:
        session.judge(name, judgement)
        return _json(session.row(name))

    @app.get("/api/eyes/{key}/shapes")
    def shapes(name: Name) -> Response:
        return _json(session.eye(name).shapes())

    @app.get("/api/eyes/{key}/segments/{number}")
    def segment_details(name: Name, number: int, x: float, y: float) -> Response:
        return _json(session.eye(name).details(number, complex(x, y)))

    @app.get("/api/eyes/{key}/photo")
    def photo(name: Name) -> Response:
        picture = pictures.photo_jpeg(session.photo(name), folder.path, session.row(name))
        return Response(picture, media_type="image/jpeg")

    small = lru_cache(2000)(lambda path, sha256: pictures.thumbnail(path))

    @app.get("/api/eyes/{key}/thumbnail")
    def thumbnail(name: Name) -> Response:
        result = folder.get(name)
        if not (result and (path := result.find_photo(folder.path))):
            return Response(status_code=204)
        return Response(small(path, result.photo_sha256), media_type="image/jpeg")

    @app.get("/api/eyes/{key}/mask")
    def mask(name: Name, method: Literal["net", "pcnn", "fcm"] | None = None) -> Response:
        """The result as it stands, or what another method makes of the photo."""
        if method:
            from retivas.pipeline import segment

            found = segment(session.photo(name), method, model=models["model"] if method == "net" else None)
            codes = found.vessels * np.uint8(UNKNOWN)
        elif not session.why_read_only(name):
            codes = session.eye(name).retina.any_codes
        elif (stored := pictures.stored_codes(folder.path, session.row(name))) is not None:
            codes = stored
        else:
            return Response(status_code=204)
        return Response(pictures.codes_png(codes), media_type="image/png")

    @app.get("/api/eyes/{key}/report")
    def report(name: Name) -> Response:
        from retivas.drawing.report import report_page

        eye, row = session.eye(name).eye, session.row(name)
        title = row["image"] + (f" ({row['id']})" if row.get("id") else "")
        values = eye.raw_measurements if row["review"] == "accepted" else eye.measurements
        remarks = ["corrected in the viewer" * bool(row["corrected"]), row["review"], row["review_note"]]
        page = report_page(title, eye.overlay(), values, [*filter(None, remarks), *eye.notes])
        return Response(page, headers={"Content-Disposition": "attachment"}, media_type="text/html")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _json(document: Any) -> Response:
    """Many times faster than FastAPI's own encoding."""
    return Response(json.dumps(document, separators=(",", ":")), media_type="application/json")
