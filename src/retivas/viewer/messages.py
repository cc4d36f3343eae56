"""What the page may send."""

from typing import Literal

from pydantic import BaseModel, Field

from retivas.overrides import Brush, Cup, Disc, Fovea, Width
from retivas.overrides.places import Coordinate
from retivas.store.reviews import Verdict


class Toggle(BaseModel):
    """Of the vessel at a place. The same toggle again takes it back."""

    action: Literal["swap", "swap_segment", "tick", "daughters"]
    x: Coordinate
    y: Coordinate


class Step(BaseModel):
    action: Literal["undo", "redo"]


type Action = Brush | Disc | Cup | Fovea | Width | Toggle | Step


class Change(BaseModel):
    """``version`` is the state that the page saw, so that a second tab cannot edit blindly."""

    version: str
    edit: Action = Field(discriminator="action")


class Judgement(BaseModel):
    """What is left out stays as it is, so that a note from one tab cannot undo a verdict from another."""

    version: str | None = None
    review: Verdict | None = None
    note: str | None = Field(None, max_length=2000)
