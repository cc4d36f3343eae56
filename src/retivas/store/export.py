"""Write the CSV files from the index. They are never read back, and one that someone has edited is set aside."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from retivas.io.files import replacing, sha256_of, signature_of
from retivas.io.output import DICTIONARY, SEGMENTS, TABLE
from retivas.io.tables import byte_order_mark, csv_line, to_csv
from retivas.store.index import Index
from retivas.store.results import set_aside

_DICTIONARY_COLUMNS = ["file", "column", "unit", "meaning", "formula", "icc_ridb", "icc_mexico"]


class Exporter:
    """A file's seal in the index has the checksums of what we wrote there, so any other content is the user's."""

    def __init__(self, folder: Path, index: Index) -> None:
        self._folder, self._index = folder, index

    def write_tables(self, with_segments: bool = True) -> None:
        """Those that are missing, edited or out of date."""
        index, dictionary = self._index, self._index.state("dictionary")
        if not self._is_current(TABLE):
            revision, header = index.revision(TABLE), csv_line(index.state("columns"))
            lines = [header, *index.lines()]
            self._write(TABLE, lines, all(map(bytes.isascii, lines)), revision)
        self.write_small(DICTIONARY, to_csv(_DICTIONARY_COLUMNS, dictionary))
        columns = [row["column"] for row in dictionary if row["file"] == SEGMENTS]
        if columns and with_segments and not self._is_current(SEGMENTS):
            revision, is_ascii = index.revision(SEGMENTS), all(entry.image.isascii() for entry in index.entries())
            self._write(SEGMENTS, chain([csv_line(columns)], self._segment_lines()), is_ascii, revision)

    def is_behind(self) -> bool:
        """Whether a table lacks changes that the index has."""
        tables = {row["file"] for row in self._index.state("dictionary")}
        seals = {name: self._index.state(f"seal of {name}", {}) for name in tables}
        return any(seal.get("revision") != self._index.revision(name) for name, seal in seals.items())

    def write_small(self, name: str, content: bytes) -> None:
        """A file whose checksum serves as its revision."""
        if not self._is_current(name, revision := hashlib.sha256(content).hexdigest()):
            self._write(name, [content], content.isascii() or not name.endswith(".csv"), revision)

    def remove(self, name: str) -> None:
        self._set_aside_if_edited(name)
        (self._folder / name).unlink(missing_ok=True)

    def _is_current(self, name: str, revision: str = "") -> bool:
        seal = self._index.state(f"seal of {name}", {})
        is_untouched = seal.get("signature") == signature_of(self._folder / name)
        return bool(is_untouched and seal["revision"] == (revision or self._index.revision(name)))

    def _write(self, name: str, parts: Iterable[bytes], is_ascii: bool, revision: int | str) -> None:
        checksum = hashlib.sha256()
        with replacing(self._folder / name) as stream:
            for part in chain([byte_order_mark(is_ascii)], parts):
                stream.write(part)
                checksum.update(part)
            new = checksum.hexdigest()
            # The old file stays ours too, as the replacing may fail or be cut short.
            self._seal(name, sha256=[new, self._set_aside_if_edited(name, new)])
        self._seal(name, sha256=[new], signature=signature_of(self._folder / name), revision=revision)

    def _set_aside_if_edited(self, name: str, *also_ours: str) -> str:
        """Returns the checksum of the file that is left, if any."""
        path, seal = self._folder / name, self._index.state(f"seal of {name}", {})
        if not path.is_file():
            return ""
        found: str = seal["sha256"][0] if seal.get("signature") == signature_of(path) else sha256_of(path)
        if found in (*seal.get("sha256", ()), *also_ours):
            return found
        set_aside(self._folder, name)
        return ""

    def _seal(self, name: str, **seal: object) -> None:
        with self._index.transaction():
            self._index.set_state(f"seal of {name}", seal)

    def _segment_lines(self) -> Iterator[bytes]:
        for entry, lines in self._index.segments():
            image = csv_line([entry.image])[:-1] + b","
            yield image + lines[:-1].replace(b"\n", b"\n" + image) + b"\n"
