"""One eye, held in memory while it is looked at and corrected."""

from retivas.eye import Eye
from retivas.measure.panel import Panel, measure
from retivas.measure.retina import Retina
from retivas.overrides import Draft, Edit


class OpenEye:
    def __init__(self, automatic: Eye) -> None:
        self.automatic = self.eye = automatic
        self.edits: list[Edit] = []
        self._draft: Draft | None = None

    @property
    def retina(self) -> Retina:
        return self.eye.retina

    @property
    def calibres(self) -> Panel:
        """What a person waits for after an edit. The rest of the panel can follow."""
        return measure(self.retina, self.eye.info, ("crae", "crve", "avr"))

    def show(self, edits: list[Edit]) -> None:
        """Only the new edits are applied, if the others already are."""
        draft, done = self._draft, len(self.edits)
        if not draft or edits[:done] != self.edits:
            draft, done = Draft(self.automatic), 0
        self._draft = None  # until it is whole again
        for edit in edits[done:]:
            edit.apply(draft)
        self.eye, self.edits, self._draft = draft.eye(), edits, draft
