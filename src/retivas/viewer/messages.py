"""What the page may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


class Stroke(BaseModel):
    width: float = Field(ge=1, le=2000)
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=20_000)


class Paint(BaseModel):
    action: Literal["paint"]
    label: Literal["artery", "vein", "vessel", "background"]
    strokes: list[Stroke] = Field(min_length=1, max_length=100)


class Swap(BaseModel):
    action: Literal["swap"]
    segment: int = Field(ge=0)
    whole: bool = True  # the vessel with its branches, or the segment alone


class Disc(BaseModel):
    action: Literal["disc"]
    x: Coordinate
    y: Coordinate
    diameter: float = Field(ge=8, le=10_000)


class Fovea(BaseModel):
    action: Literal["fovea"]
    x: Coordinate
    y: Coordinate


class Undo(BaseModel):
    action: Literal["undo"]


class Change(BaseModel):
    """``version`` is the state that the page saw, so that a second tab cannot edit blindly."""

    version: str
    edit: Paint | Swap | Disc | Fovea | Undo = Field(discriminator="action")


class Review(BaseModel):
    """What is left out stays as it is, so that a note from one tab cannot undo a verdict from another."""

    review: Literal["", "accepted", "excluded"] | None = None
    note: str | None = Field(None, max_length=2000)
