"""Read and check the masks that a user gives for one photo, and turn them into overrides."""

from os import PathLike

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from retivas.arrays import Mask
from retivas.errors import PhotoError
from retivas.imaging.outlines import Outline
from retivas.io.grid import square_shape
from retivas.io.masks import UNKNOWN, read_levels, to_checked_codes, to_label_mask
from retivas.io.pictures import read_picture
from retivas.overrides import DiscMask, Override, SuppliedFovea, VesselMask

type MaskSource = str | PathLike[str] | NDArray | None


def read_overrides(
    shape: tuple[int, int],
    vessels: MaskSource,
    artery_vein: MaskSource,
    disc: MaskSource,
    fovea: ArrayLike | None,
    pixel_aspect: float = 1,
) -> list[Override]:
    """Where the photo was stretched to square pixels, a mask may have the stored size, and is stretched alike."""
    overrides: list[Override] = []
    codes = None if artery_vein is None else _read(artery_vein, "artery/vein", shape, pixel_aspect)
    if vessels is not None:
        classes = np.uint8(UNKNOWN) if codes is None else np.where(codes > 0, codes, np.uint8(UNKNOWN))
        codes = classes * _read(vessels, "vessel", shape, pixel_aspect)
    if codes is not None:
        overrides.append(VesselMask(codes, has_classes=artery_vein is not None))
    if disc is not None:
        overrides.append(DiscMask(_read(disc, "disc", shape, pixel_aspect)))
    if fovea is not None:
        point = np.asarray(fovea, float)
        if point.shape != (2,) or not ((point >= -0.5) & (point < shape[::-1])).all():
            raise PhotoError("the fovea is a pair of numbers, x and y, within the picture")
        overrides.append(SuppliedFovea("fovea", *point.tolist()))
    return overrides


def _read(source: str | PathLike[str] | NDArray, role: str, shape: tuple[int, int], pixel_aspect: float) -> NDArray:
    try:
        if role == "artery/vein":
            picture = read_picture(source) if isinstance(source, str | PathLike) else np.asarray(source)
            mask: NDArray = to_checked_codes(picture)
        else:
            mask = to_label_mask(read_levels(source) if isinstance(source, str | PathLike) else np.asarray(source))
        if mask.shape != shape and square_shape(mask.shape, pixel_aspect) == shape:
            mask = cv2.resize(mask.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT).astype(
                mask.dtype
            )
        if mask.shape != shape:
            raise PhotoError(f"it is {mask.shape[1]} x {mask.shape[0]} pixels, and the photo {shape[1]} x {shape[0]}")
        if np.count_nonzero(mask) > 0.5 * mask.size:
            raise PhotoError("most of it is lit; the background must be black")
        if role == "disc" and mask.any() and not _is_disc(np.ascontiguousarray(mask)):
            raise PhotoError("it is not one roundish patch")
    except PhotoError as error:
        raise PhotoError(f"the {role} mask: {error}") from error
    return np.ascontiguousarray(mask)


def _is_disc(mask: Mask) -> bool:
    """Specks and holes are let pass."""
    outline = Outline.largest_in(mask)
    assert outline
    is_round = outline.diameter > max(4, 0.55 * np.ptp(outline.points, axis=0).max())
    return bool(is_round and 0.4 < np.count_nonzero(mask) / (np.pi * outline.diameter**2 / 4) < 1.4)
