"""What is known of a photo beyond its pixels, where that comes from, and whether it can be believed."""

import math
import numbers
from dataclasses import dataclass, replace

from retivas.errors import PhotoError, RetivasError
from retivas.imaging.field import Field
from retivas.imaging.outlines import Outline
from retivas.io.photos import Photo
from retivas.measure.scale import DISC, Assumptions

_PIXEL_UM = (0.5, 150)
_FIELD_MM = (1.5, 45)  # from a crop about the disc to an ultra-wide field
_SIDES = {"left": ("left", "l", "os", "le"), "right": ("right", "r", "od", "re")}
GIVEN, HEADER = "given", "dicom"


@dataclass(frozen=True)
class PhotoInfo:
    pixel_size_um: float | None = None
    pixel_size_source: str | None = None
    eye: str | None = None
    eye_source: str | None = None
    doubts: tuple[str, ...] = ()
    disc_diameter_um: float | None = None  # to be assumed, if there is no pixel size

    @classmethod
    def of(
        cls,
        photo: Photo,
        field: Field,
        pixel_size_um: float | None,
        eye: str | None,
        assumed: Assumptions = Assumptions(),
    ) -> PhotoInfo:
        """What the user gives wins over the file's header, and that over an assumption.

        An implausible size in a header is set aside.
        """
        size, size_source = (photo.header.pixel_size_um, HEADER) if pixel_size_um is None else (pixel_size_um, GIVEN)
        side, side_source = (photo.header.eye, HEADER) if eye is None else (to_side(eye), GIVEN)
        doubts = photo.header.doubts if pixel_size_um is None else ()
        try:
            if size is not None:
                check_pixel_size(size)
                _check_field_size(size, field.diameter)
        except RetivasError as error:
            if size_source == GIVEN:
                raise
            size, doubts = None, (f"the DICOM header's pixel spacing was not used: {error}",)
        if not size and assumed.field_angle:
            if field.is_round:
                size, size_source = assumed.by_field(field)
            else:
                doubts += ("the photo shows no round field, so the field angle gives no pixel size",)
        sources = size_source if size else None, side_source if side else None
        return cls(size and float(size), sources[0], side, sources[1], doubts, assumed.disc_diameter_um)

    def with_disc(self, disc: Outline | None) -> PhotoInfo:
        """With the pixel size that an assumed diameter gives. It waits until now, as the disc may be corrected."""
        if self.pixel_size_um or not (disc and self.disc_diameter_um):
            return self
        return replace(self, pixel_size_um=self.disc_diameter_um / disc.diameter, pixel_size_source=DISC)


def to_side(text: str) -> str:
    for side, spellings in _SIDES.items():
        if str(text).lower().replace(".", "").removesuffix(" eye").strip() in spellings:
            return side
    raise RetivasError(f'the eye must be left or right (or L, R, OS, OD), not "{text}"')


def check_pixel_size(micrometres: float) -> None:
    if not isinstance(micrometres, numbers.Real) or not 0 < micrometres < math.inf:
        raise RetivasError(f"the pixel size must be a positive number of micrometres, not {micrometres!r}")
    if not _PIXEL_UM[0] <= micrometres <= _PIXEL_UM[1]:
        guesses = (("millimetres", 1e3), ("metres", 1e6), ("nanometres", 1e-3))
        causes = [
            f"if that is in {unit}, give {micrometres * factor:g}"
            for unit, factor in guesses
            if _PIXEL_UM[0] <= micrometres * factor <= _PIXEL_UM[1]
        ]
        cause = causes[0] if causes else "perhaps it is pixels per millimetre, or a screen's or a scanner's pixel"
        raise RetivasError(f"a pixel size of {micrometres:g} micrometres is implausible, as 2 to 30 are usual; {cause}")


def _check_field_size(micrometres: float, field_diameter: float) -> None:
    millimetres = micrometres * field_diameter / 1000
    if not _FIELD_MM[0] <= millimetres <= _FIELD_MM[1]:
        raise PhotoError(
            f"at a pixel size of {micrometres:g} micrometres the field would be {millimetres:.3g} mm wide, "
            "where 9 to 20 are usual; perhaps the photo was resized, or is from another camera"
        )
