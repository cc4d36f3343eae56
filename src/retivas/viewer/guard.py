"""Let only the person who started the viewer talk to it."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_UPLOAD = 200_000_000
_LARGEST_MESSAGE = 5_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Every address starts with the token. A cookie would not do, as browsers send it to all ports of a host.

    The Host check stops DNS rebinding, and the Origin check other pages, even those on another local port.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._root = app, f"/{token}"
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if refusal := self._refusal(Request(scope)):
            await PlainTextResponse(refusal[1], refusal[0])(scope, receive, send_with_headers)
        else:
            await self._app({**scope, "root_path": self._root}, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        if headers.get("host") not in self._hosts:
            return 403, "Refused: the viewer answers only at the address that it printed."
        if not secrets.compare_digest(path[: len(self._root) + 1].encode(), f"{self._root}/".encode()):
            return 403, "Refused: open the whole address that 'retivas view' printed."
        path = path.removeprefix(self._root)
        is_foreign = "origin" in headers and urlsplit(headers["origin"])[:2] != ("http", headers["host"])
        is_embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
        if is_foreign or is_embedded:
            return 403, "Refused: the request comes from another page."
        limit = LARGEST_UPLOAD if path == "/api/photos" else _LARGEST_MESSAGE
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            return 413, f"Refused: the limit is {limit // 10**6} MB, with the length stated."
        return None
