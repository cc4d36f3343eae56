"""Walking folders, and writing a file so that it is never seen half-written."""

import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path


def walk_files(folder: Path, skip: Callable[[Path], bool] = lambda folder: False) -> Iterator[Path]:
    """Every file below a folder, in a fixed order. Links are followed once; hidden entries are passed over."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        children = (Path(parent, name) for name in sorted(folders) if not name.startswith("."))
        folders[:] = [child.name for child in children if os.path.realpath(child) not in seen and not skip(child)]
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
