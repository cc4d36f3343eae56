"""The viewer's addresses for one eye. It is asked for by its key, never by a path."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import Response

from retivas.errors import RetivasError
from retivas.io.masks import UNKNOWN
from retivas.viewer import pictures
from retivas.viewer.messages import Change, Judgement
from retivas.viewer.session import ReviewSession

# The measuring code is imported where it is used, so that the first screen does not wait for it.


def eye_routes(session: ReviewSession, models: dict[str, Path | None]) -> APIRouter:
    router, folder = APIRouter(prefix="/api/eyes/{key}"), session.folder

    def name_of(key: str) -> str:
        if not (name := session.table.name_of(key) or session.current_table().name_of(key)):
            raise HTTPException(404, "There is no such photo; load the page again.")
        return folder.entry(name).name  # unless a run has taken it off the list

    Name = Annotated[str, Depends(name_of)]

    @router.get("")
    def open_eye(name: Name) -> Response:
        version, row, reason = session.version(name), session.row(name), session.why_read_only(name)
        state: dict[str, Any] = {"version": version, "row": row, "readOnly": reason, "trouble": session.trouble}
        state |= {"takesNote": session.takes_note(name), "sameEye": session.table.same_eye_as(name)}
        state |= {"disc": None, "cup": None, "fovea": None, "edits": 0, "canUndo": False, "canRedo": False}
        state |= {"automatic": {}, "withheld": session.withheld(name)}
        if not reason and (automatic := folder.get(name)):
            from retivas.viewer.shapes import landmarks_of

            eye, history = session.eye(name), session.history(name)
            state |= landmarks_of(eye.retina) | {"edits": len(eye.edits), "automatic": automatic.raw_values}
            state |= {"canUndo": history.can("undo"), "canRedo": history.can("redo")}
        return json_response(state)

    @router.post("/edits")
    def edit(name: Name, change: Change) -> Response:
        calibres = session.edit(name, change)
        answer = {"version": session.version(name), "values": calibres.raw, "withheld": list(calibres.withheld)}
        return json_response(answer)

    @router.put("/review")
    def review(name: Name, judgement: Judgement) -> Response:
        session.judge(name, judgement)
        return json_response(session.row(name))

    @router.get("/shapes")
    def shapes(name: Name) -> Response:
        from retivas.viewer.shapes import shapes_of

        with session.measuring(name) as eye:
            return json_response(shapes_of(eye.retina))

    @router.get("/segments/{number}")
    def segment(name: Name, number: int, x: float, y: float) -> Response:
        from retivas.viewer.shapes import segment_details

        with session.measuring(name) as eye:
            return json_response(segment_details(eye.eye, number, complex(x, y)))

    @router.get("/photo")
    def photo(name: Name) -> Response:
        picture = pictures.photo_jpeg(session.photo(name), folder.path, session.row(name))
        return Response(picture, media_type="image/jpeg")

    @router.get("/aligned/{other}")
    def aligned(name: Name, other: str) -> Response:
        """Another photo, laid onto this one's pixels."""
        from retivas.study import align

        second = session.eye(name_of(other)).eye
        with session.measuring(name) as eye:
            first, alignment = eye.eye, align(eye.retina, second.retina)
        if not alignment:
            raise RetivasError("Their vessels do not match: they show different eyes, or share too little.")
        picture = pictures.warped_jpeg(second.photo, second.field, alignment.to_second, first.photo.shape)
        return Response(picture, media_type="image/jpeg")

    small = lru_cache(2000)(lambda path, sha256: pictures.thumbnail(path))

    @router.get("/thumbnail")
    def thumbnail(name: Name) -> Response:
        result = folder.get(name)
        if not (result and (path := result.find_photo(folder.path))):
            return Response(status_code=204)
        return Response(small(path, result.photo_sha256), media_type="image/jpeg")

    @router.get("/mask")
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

    @router.get("/report")
    def report(name: Name, full: bool = False) -> Response:
        from retivas.drawing.report import PICTURE_SIDE, report_page

        row = session.row(name)
        with session.measuring(name) as opened:
            eye, overlay = opened.eye.measured(), opened.eye.overlay(PICTURE_SIDE)
        title = row["image"] + (f" ({row['id']})" if row.get("id") else "")
        values = eye.measurements | {column: value for column, value in eye.withheld.items() if row.get(column)}
        remarks = ["corrected in the viewer" * bool(row["corrected"]), row["review"], row["review_note"]]
        page = report_page(title, overlay, values, [*filter(None, remarks), *eye.notes], full)
        return Response(page, headers={"Content-Disposition": "attachment"}, media_type="text/html")

    return router


def json_response(document: Any) -> Response:
    """Many times faster than FastAPI's own encoding."""
    return Response(json.dumps(document, separators=(",", ":")), media_type="application/json")
