"""Progress and messages on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def progress[Item](items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    """A bar with the time left on a terminal; in a log, a line every half minute."""
    if sys.stderr.isatty() and total > 1:
        from rich.console import Console
        from rich.progress import track

        yield from track(items, title, total, console=Console(stderr=True), transient=True)
        return
    started = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > 30:
            last_line = time.monotonic()
            left = timedelta(seconds=round((last_line - started) / done * (total - done)))
            say(f"{title}: {done} of {total}, {left} left")


def _printable(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
