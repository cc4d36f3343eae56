"""What the page may send."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from retivas.overrides import Edit
from retivas.store.reviews import Verdict


class Swap(BaseModel):
    action: Literal["swap"]
    segment: int = Field(ge=0)
    whole: bool = True  # the vessel with its branches, or the segment alone


class Undo(BaseModel):
    action: Literal["undo"]


Action: TypeAlias = Edit | Swap | Undo


class Change(BaseModel):
    """``version`` is the state that the page saw, so that a second tab cannot edit blindly."""

    version: str
    edit: Action = Field(discriminator="action")


class Judgement(BaseModel):
    """What is left out stays as it is, so that a note from one tab cannot undo a verdict from another."""

    version: str | None = None
    review: Verdict | None = None
    note: str | None = Field(None, max_length=2000)
