"""Results that a user gives in place of computed ones: their own masks, or corrections."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retivas.anatomy.landmarks.layout import Layout
from retivas.arrays import Bytes, Mask
from retivas.errors import PhotoError
from retivas.imaging.field import Field, find_field, whole_picture
from retivas.imaging.outlines import Outline
from retivas.io.masks import UNKNOWN, read_levels, to_codes, to_label_mask
from retivas.io.photos import Photo
from retivas.io.pictures import read_picture

MaskSource: TypeAlias = str | PathLike[str] | NDArray | None


@dataclass(frozen=True, eq=False)
class Supplied:
    """None is left to be computed. An empty disc mask says that there is no disc."""

    vessels: Mask | None = None
    codes: Bytes | None = None
    disc: Mask | None = None
    fovea: NDArray | None = None

    @classmethod
    def read(
        cls,
        shape: tuple[int, int],
        vessels: MaskSource,
        artery_vein: MaskSource,
        disc: MaskSource,
        fovea: ArrayLike | None,
    ) -> "Supplied":
        mask, codes, disc_mask = (
            None if source is None else _read(source, role, shape)
            for source, role in ((vessels, "vessel"), (artery_vein, "artery/vein"), (disc, "disc"))
        )
        if codes is not None and mask is not None:
            codes = np.where(codes > 0, codes, np.uint8(UNKNOWN)) * mask
        point = None if fovea is None else np.asarray(fovea, float)
        if point is not None and (point.shape != (2,) or not ((point >= -0.5) & (point < shape[::-1])).all()):
            raise PhotoError("the fovea is a pair of numbers, x and y, within the picture")
        return cls(mask if codes is None else codes > 0, codes, disc_mask, point)

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def laid_over(self, layout: Layout) -> Layout:
        """The cup stays if it lies within the supplied disc."""
        if self.disc is not None:
            disc, cup = _largest(self.disc), layout.cup
            layout = replace(layout, disc=disc, cup=cup if disc and cup and disc.holds(cup) else None)
        return layout if self.fovea is None else replace(layout, fovea=self.fovea)

    def field_of(self, photo: Photo) -> Field:
        """A drawn photo may have no field, or none that holds its masks."""
        try:
            field = find_field(photo.pixels)
        except PhotoError:
            if not self:
                raise
            return whole_picture(photo.shape)
        if self.vessels is not None and (count := np.count_nonzero(self.vessels)):
            inside = np.count_nonzero(self.vessels & field.mask(photo.shape))
            return field if inside > 0.97 * count else whole_picture(photo.shape)
        return field


def _read(source: str | PathLike[str] | NDArray, role: str, shape: tuple[int, int]) -> NDArray:
    try:
        if role == "artery/vein":
            mask: NDArray = to_codes(read_picture(source) if isinstance(source, str | PathLike) else np.asarray(source))
        else:
            mask = to_label_mask(read_levels(source) if isinstance(source, str | PathLike) else np.asarray(source))
        if mask.shape != shape:
            raise PhotoError(f"it is {mask.shape[1]} x {mask.shape[0]} pixels, and the photo {shape[1]} x {shape[0]}")
        if np.count_nonzero(mask) > 0.5 * mask.size:
            raise PhotoError("most of it is lit; the background must be black")
        if role == "disc" and mask.any() and not _is_disc(np.ascontiguousarray(mask)):
            raise PhotoError("it is not one roundish patch")
    except PhotoError as error:
        raise PhotoError(f"the {role} mask: {error}") from error
    return np.ascontiguousarray(mask)


def _largest(mask: Mask) -> Outline | None:
    return max(Outline.all_in(mask), key=lambda each: each.diameter, default=None)


def _is_disc(mask: Mask) -> bool:
    """Specks and holes are let pass."""
    outline = _largest(mask)
    assert outline
    is_round = outline.diameter > max(4, 0.55 * np.ptp(outline.points, axis=0).max())
    return bool(is_round and 0.4 < np.count_nonzero(mask) / (np.pi * outline.diameter**2 / 4) < 1.4)
