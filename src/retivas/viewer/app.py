"""The viewer's addresses for the cohort. Those for one eye are in `eye_routes`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from retivas.errors import RetivasError
from retivas.io.output import DICTIONARY, SEGMENTS, TABLE
from retivas.store.results import digest
from retivas.viewer.eye_routes import eye_routes, json_response
from retivas.viewer.guard import LARGEST_UPLOAD
from retivas.viewer.session import FolderBusy, ReviewSession
from retivas.viewer.study_report import study_report

_OF_REPORT = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}


def create_app(session: ReviewSession, models: dict[str, Path | None]) -> FastAPI:
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )
    folder = session.folder
    grader = "blind " * session.is_blind  # a stored filter or queue could give the hidden columns away

    @app.exception_handler(RetivasError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        """The page tries a change again after 503, and gives it up after 409."""
        return PlainTextResponse(str(error), 503 if isinstance(error, FolderBusy | OSError) else 409)

    def refuse_if_blind() -> None:
        if session.is_blind:
            raise RetivasError("this would show the manifest's columns; start the viewer without --blind")

    @app.get("/api/cohort")
    def cohort() -> Response:
        table, settings = session.current_table(), folder.settings
        about = {
            "folder": folder.path.name,
            "folderId": digest(str(folder.path)),
            "method": settings["method"],
            "isMeasured": settings["command"] == "analyze",
            "isBlind": session.is_blind,
            "largestUpload": LARGEST_UPLOAD,
        }
        response = json_response(
            about | {"columns": table.columns(), "flags": table.flags(), "values": table.listing()}
        )
        session.was_shown.set()
        return response

    @app.get("/api/column")
    def column(name: str) -> Response:
        return json_response(session.current_table().column(name))

    @app.get("/api/bookmarks")
    def bookmarks() -> Response:
        return json_response({name: session.bookmarks.get(grader + name) for name in ("listing", "queue", "place")})

    @app.put("/api/bookmarks")
    def put_bookmarks(marks: Annotated[dict[Literal["listing", "queue", "place"], Any], Body()]) -> Response:
        for name, value in marks.items():
            session.bookmarks.put(grader + name, value)
        return json_response({})

    @app.get("/api/download/{name}")
    def download(name: Literal["results", "segments", "dictionary"]) -> Response:
        if name == "results":
            refuse_if_blind()
        with suppress(RetivasError):  # a run is at work, and writes the tables itself
            session.export()
        path = folder.path / {"results": TABLE, "segments": SEGMENTS, "dictionary": DICTIONARY}[name]
        if session.trouble or not path.is_file():
            raise RetivasError(session.trouble or f"this folder has no {path.name}")
        return FileResponse(path, filename=path.name)

    @app.get("/api/study")
    def study(anew: bool = False) -> Response:
        refuse_if_blind()
        return Response(study_report(session, anew), headers=_OF_REPORT, media_type="text/html")

    @app.post("/api/photos")
    async def add_photo(name: Annotated[str, Query(max_length=1000)], request: Request, too_large: bool = False) -> Any:
        from retivas.viewer.dropping import drop

        content = None if too_large else await request.body()
        stored_as = await run_in_threadpool(drop, session, name, content, models)
        return json_response(stored_as and await run_in_threadpool(session.row, stored_as))

    app.include_router(eye_routes(session, models))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
