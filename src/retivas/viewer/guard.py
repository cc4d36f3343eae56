"""Let only the person who started the viewer talk to it."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_UPLOAD = 200_000_000
_LARGEST_MESSAGE = 2_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """The Host check stops DNS rebinding, and the Origin check other pages, even those on another local port."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._cookie = f"retivas_{port}"  # browsers share cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not refusal and "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        app = PlainTextResponse(refusal[1], refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        if headers.get("host") not in self._hosts:
            return 403, "Refused: the viewer answers only at the address that it printed."
        is_foreign = "origin" in headers and urlsplit(headers["origin"])[:2] != ("http", headers["host"])
        is_embedded = (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and "token" not in request.query_params
        )
        if is_foreign or is_embedded:
            return 403, "Refused: the request comes from another page."
        shown = request.query_params.get("token", request.cookies.get(self._cookie, ""))
        if not secrets.compare_digest(shown.encode(), self._token.encode()):
            return 403, "Refused: open the whole address that 'retivas view' printed."
        limit = LARGEST_UPLOAD if request.url.path == "/api/photos" else _LARGEST_MESSAGE
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            return 413, f"Refused: the limit is {limit // 10**6} MB, with the length stated."
        return None
