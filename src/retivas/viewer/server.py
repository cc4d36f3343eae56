"""Serve the viewer on loopback until Ctrl-C."""

import gc
import mimetypes
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from retivas.errors import RetivasError
from retivas.io.output import is_output_folder
from retivas.viewer.app import create_app
from retivas.viewer.guard import Guard
from retivas.viewer.session import ReviewSession

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and browsers then refuse modules


def serve(
    folder: Path,
    port: int,
    opens_browser: bool,
    is_blind: bool,
    models: dict[str, Path | None],
    announce: Callable[[str], None],
) -> None:
    if not is_output_folder(folder):
        if not folder.is_dir() or any(not each.name.startswith(".") for each in folder.iterdir()):
            raise RetivasError(
                f"{folder} is no output folder of retivas. Run 'retivas analyze PHOTOS -o OUT' first, "
                "or give an empty folder and drop photos onto the page"
            )
        from retivas.viewer.dropping import start_empty

        start_empty(folder)
    session, token = ReviewSession(folder.absolute(), is_blind), secrets.token_urlsafe(32)
    with _listen(port, session.bookmarks.get("port")) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        session.bookmarks.put("port", port)
        app = Guard(create_app(session, models), token, port)
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=5
        )
        config.load()
        address = f"http://127.0.0.1:{port}/{token}/"
        announce(address)
        threading.Thread(target=_warm_up, args=(session,), daemon=True).start()
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        try:
            uvicorn.Server(config).run([listener])
        finally:
            session.save()


def _listen(port: int, last_port: object) -> socket.socket:
    """A browser keeps unsaved changes by port, so the last one is taken again if it is free."""
    if not port and isinstance(last_port, int):
        with suppress(OSError, OverflowError):
            return socket.create_server(("127.0.0.1", last_port))
    return socket.create_server(("127.0.0.1", port))


def _warm_up(session: ReviewSession) -> None:
    """Load the measuring code while the person looks at the cohort, but not while its first screen is being made."""
    session.was_shown.wait(3)
    time.sleep(0.5)
    with suppress(RetivasError, OSError):
        session.catch_up()
        names = (name for name in session.table.names[:20] if not session.why_read_only(name))
        if name := next(names, None):
            import scipy.spatial  # noqa: F401 - the first swap would wait for it

            from retivas.viewer.shapes import shapes_of

            with session.measuring(name) as eye:
                shapes_of(eye.retina)
    gc.collect()
    gc.freeze()  # or the collector would walk through all of the libraries in the middle of an edit
