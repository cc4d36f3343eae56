"""Where the grader left off: the page's filters, queue and place, and the viewer's port."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from retivas.io.files import write_atomically

_FILE = ".retivas-viewer.json"


class Bookmarks:
    """They are a convenience, so a damaged file or a read-only folder only makes the viewer start afresh."""

    def __init__(self, folder: Path) -> None:
        self._path, self._mutex = folder / _FILE, threading.Lock()
        self._marks: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError):
            self._marks = dict(json.loads(self._path.read_bytes()))

    def get(self, name: str) -> Any:
        return self._marks.get(name)

    def put(self, name: str, value: Any) -> None:
        with self._mutex, suppress(OSError):
            if self._marks.get(name) != value:
                self._marks[name] = value
                write_atomically(self._path, json.dumps(self._marks).encode())
