"""What `segment` and `analyze` return."""

from __future__ import annotations  # so that `inspect.signature` needs none of the slow imports

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.flags import Doubt, Flag
from retivas.imaging.kinds import Kind
from retivas.io.masks import ARTERY_BIT, UNKNOWN, VEIN_BIT, from_codes
from retivas.io.photos import Photo
from retivas.methods.protocol import VesselMap
from retivas.parameters import Parameters

if TYPE_CHECKING:
    from retivas.anatomy.artery_vein import Classes
    from retivas.anatomy.landmarks.places import Landmarks
    from retivas.measure.panel import Panel
    from retivas.measure.photo_info import PhotoInfo
    from retivas.measure.retina import Retina

SUPPLIED, EDITED = "supplied", "edited"
_UNCLASSED = Doubt(Flag.UNCLASSED_VESSELS, "some vessels have no class, and count only in vessel_*")


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """What `segment` returns. Arrays have the upright photo's height and width.

    Attributes:
        photo: the `Photo` that was segmented.
        vessels: boolean, true on vessels.
        field: boolean, true where the picture shows the retina.
        method: the name of the method that ran.
        parameters: all of its parameters, which can be given to another call.
        working: the method's own work. ``working.stages`` has each stage's picture by title, ``working.chosen`` what
            its search chose for this photo, and ``working.search.curve`` how that converged.
        picture_kind: ``"colour"``, ``"grey"``, ``"ultra-wide"`` and so on.
    """

    photo: Photo
    vessels: Mask
    field: Mask
    method: str
    parameters: Parameters
    working: VesselMap
    picture_kind: Kind

    @cached_property
    def score(self) -> Floats:
        """float32, (height, width), 0 to 1, and above one half exactly on ``vessels``."""
        score = self.working.frame.to_photo(self.working.score) * self.field
        return np.where(self.vessels, score.clip(0.501), score.clip(0, 0.5))  # the mask was scaled in bytes

    def _repr_png_(self) -> bytes:
        from retivas.drawing.pictures import encode, outlined

        return encode(outlined(self.photo.pixels, self.vessels * np.uint8(UNKNOWN), 900), ".png")

    def __repr__(self) -> str:
        (height, width), share = self.vessels.shape, self.vessels[self.field].mean()
        return f"<{type(self).__name__} by {self.method}, {width} x {height}, {share:.1%} vessel>"


@dataclass(frozen=True, eq=False, repr=False)
class Eye(Segmentation):
    """What `analyze` returns: a `Segmentation` with the classes, the landmarks and the measurements.

    What could not be had is None, with the reason in ``notes``. It can be pickled.

    Attributes:
        origins: which of "vessels", "artery_vein", "disc", "cup" and "fovea" a person "supplied" or "edited".

    ``retina``, ``info``, ``doubts``, ``classes`` and ``supplied_disc`` are its inner workings, and may change.
    """

    retina: Retina
    info: PhotoInfo
    origins: Mapping[str, str]
    doubts: tuple[Doubt, ...] = ()  # those that arose before the measuring
    classes: Classes | None = None
    supplied_disc: Mask | None = None

    def measured(self) -> Self:
        """Measure now. Otherwise that waits until a value is asked for."""
        _ = self.all_doubts
        return self

    @property
    def measurements(self) -> dict[str, Any]:
        """By column of results.csv. A value that cannot be trusted is None."""
        return self._panel.values

    @property
    def withheld(self) -> dict[str, Any]:
        """The values that were measured, but cannot be trusted."""
        return self._panel.withheld

    @property
    def raw_measurements(self) -> dict[str, Any]:
        """``measurements`` with the ``withheld`` values filled in."""
        return self._panel.raw

    @property
    def notes(self) -> tuple[str, ...]:
        """In words, why any value is None or in doubt."""
        return tuple(doubt.message for doubt in self.all_doubts)

    @property
    def flags(self) -> tuple[str, ...]:
        """The fixed codes of those reasons."""
        return tuple(dict.fromkeys(str(doubt.flag) for doubt in self.all_doubts))

    @cached_property
    def all_doubts(self) -> tuple[Doubt, ...]:
        return *self._panel.doubts, *self.doubts, *[_UNCLASSED] * self.retina.has_unclassed_vessels

    @cached_property
    def _panel(self) -> Panel:
        from retivas.measure.panel import measure

        return measure(self.retina, self.info)

    @property
    def landmarks(self) -> Landmarks:
        """Its ``disc`` and ``cup`` have a ``centre``, a ``diameter`` and ``points``, and ``fovea`` is (x, y)."""
        return self.retina.landmarks

    @cached_property
    def score(self) -> Floats:
        """float32, (height, width), 0 to 1, and above one half exactly on ``vessels``."""
        return self.vessels.astype(np.float32) if "vessels" in self.origins else super().score

    @cached_property
    def artery_vein(self) -> Bytes | None:
        """uint8, (height, width, 3) in RGB: red artery, blue vein, green crossing."""
        return None if self.retina.codes is None else from_codes(self.retina.codes)

    @cached_property
    def artery_score(self) -> Floats | None:
        """float32, (height, width): on vessels, the chance of artery against vein; 0 elsewhere."""
        if "artery_vein" in self.origins and (codes := self.retina.codes) is not None:
            return np.select([codes == ARTERY_BIT, codes == VEIN_BIT], [1, 0], 0.5 * self.vessels).astype(np.float32)
        return self.classes.artery_chance(self.vessels) if self.classes else None

    @cached_property
    def artery_chances(self) -> list[float | None]:
        """For each traced vessel, the chance that it is an artery. Classes that a person gave have none."""
        centrelines = [vessel.points for vessel in self.retina.vessels()]
        if self.classes is None or "artery_vein" in self.origins:
            return [None] * len(centrelines)
        return self.classes.chances_along(centrelines).tolist()

    @cached_property
    def disc(self) -> Mask | None:
        """Boolean, (height, width), true on the optic disc."""
        if self.landmarks.disc and self.supplied_disc is not None:
            return self.supplied_disc
        return self.landmarks.disc.mask(self.photo.shape, self.field) if self.landmarks.disc else None

    @cached_property
    def cup(self) -> Mask | None:
        """Boolean, (height, width), true on the cup."""
        return (
            None
            if self.disc is None or not self.landmarks.cup
            else self.landmarks.cup.mask(self.photo.shape, self.disc)
        )

    def overlay(self, side: int = 1600) -> Bytes:
        """The photo with its results outlined and a legend below, as a uint8 RGB array.

        Args:
            side: the most pixels that it may be wide and high.
        """
        from retivas.drawing.overlay import draw_overlay

        return draw_overlay(self.photo.pixels, self.retina, side)

    def report(self, title: str = "retivas report", full: bool = False) -> str:
        """One printable HTML page that needs no other file.

        Args:
            title: its heading.
            full: whether all measurements follow the main ones.
        """
        from retivas.drawing.report import PICTURE_SIDE, report_page

        return report_page(title, self.overlay(PICTURE_SIDE), self.measurements, self.notes, full)

    def _repr_html_(self) -> str:
        from retivas.drawing.report import summary

        return summary(self.overlay(900), self.measurements, self.notes)

    @cached_property
    def segments(self) -> list[dict[str, Any]]:
        """The rows of segments.csv."""
        from retivas.measure.segments import describe_segments

        return describe_segments(self.retina, self.measurements["pixel_size_um"], self.artery_chances)
