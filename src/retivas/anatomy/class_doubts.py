"""How doubtful the automatic classes are, kept coarsely enough to be stored with each result."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from retivas.arrays import Bytes, Floats, Mask, Points
from retivas.imaging.sampling import values_at

LEVELS = 50


@dataclass(frozen=True, eq=False)
class ClassDoubts:
    """The chance that a vessel has the wrong class, in `LEVELS`ths, on a grid of square cells."""

    grid: Bytes
    origin: tuple[float, float]  # the middle of the first cell, in the photo's pixels
    cell: float

    def at(self, places: Points) -> Floats:
        return values_at(self.grid, (places - complex(*self.origin)) / self.cell) / LEVELS

    def settled(self, is_known: Mask, corner: complex) -> ClassDoubts:
        """Without doubt where a person has given the class. ``is_known`` is a part of the photo from ``corner`` on."""
        rows, columns = np.nonzero(self.grid)
        places = (columns + 1j * rows) * self.cell + complex(*self.origin) - corner
        is_cleared = values_at(np.pad(is_known, 1), places + (1 + 1j))
        grid = self.grid.copy()
        grid[rows[is_cleared], columns[is_cleared]] = 0
        return ClassDoubts(grid, self.origin, self.cell)

    def to_json(self) -> dict[str, Any]:
        packed = base64.b64encode(zlib.compress(self.grid.tobytes())).decode()
        return {"grid": packed, "columns": self.grid.shape[1], "origin": self.origin, "cell": self.cell}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> ClassDoubts:
        grid = np.frombuffer(zlib.decompress(base64.b64decode(stored["grid"])), np.uint8)
        return cls(grid.reshape(-1, stored["columns"]), tuple(stored["origin"]), stored["cell"])
