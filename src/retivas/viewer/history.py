"""Undo and redo for one eye."""

from retivas.errors import RetivasError
from retivas.overrides import Edit


class History:
    """The lists of edits that an eye has had in this sitting. Before those, each stored edit is one step."""

    def __init__(self) -> None:
        self._states: list[list[Edit]] = [[]]
        self._now = 0

    def follow(self, stored: list[Edit]) -> History:
        """Start afresh if the stored edits are not those of the present step."""
        if stored != self._states[self._now]:
            self._states, self._now = [stored[:count] for count in range(len(stored) + 1)], len(stored)
        return self

    def can(self, step: str) -> bool:
        return self._now > 0 if step == "undo" else self._now < len(self._states) - 1

    def edits_after(self, step: str) -> list[Edit]:
        if not self.can(step):
            raise RetivasError(f"there is nothing to {step}")
        return self._states[self._now + (-1 if step == "undo" else 1)]

    def record(self, action: str, edits: list[Edit]) -> None:
        """Call it once the edits are stored."""
        self._now += -1 if action == "undo" else 1
        if action not in ("undo", "redo"):
            self._states[self._now :] = [edits]
