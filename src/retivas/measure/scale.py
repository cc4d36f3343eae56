"""A pixel size for photos that have none, from what the user asks to assume."""

import numbers
from dataclasses import dataclass

from retivas.errors import RetivasError
from retivas.imaging.field import Field

DISC, FIELD_ANGLE, AXIAL_LENGTH = "disc", "field_angle", "axial_length"
_USUAL_AXIAL_LENGTH_MM = 24.0
_LIMITS = {
    "disc_diameter_um": ("the disc's diameter", 1000, 3000, "micrometres"),
    "field_angle": ("the field angle", 10, 70, "degrees"),
    "axial_length_mm": ("the axial length", 15, 40, "millimetres"),
}


@dataclass(frozen=True)
class Assumptions:
    """``field_angle`` is the camera's, across the uncut circle. The axial length serves only with it."""

    disc_diameter_um: float | None = None
    field_angle: float | None = None
    axial_length_mm: float | None = None

    def __post_init__(self) -> None:
        for name, (title, low, high, unit) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
                raise RetivasError(f"{title} must be {low} to {high} {unit}, not {value!r}")
        if self.disc_diameter_um and self.field_angle:
            raise RetivasError("give either the disc's diameter or the field angle, not both")
        if self.axial_length_mm and not self.field_angle:
            raise RetivasError("an axial length gives a scale only with the camera's field angle")

    def by_field(self, field: Field) -> tuple[float, str]:
        """The pixel size and its source. A degree is 13.06 (length - 1.82) micrometres (Bennett et al. 1994)."""
        assert self.field_angle
        per_degree = 13.06 * ((self.axial_length_mm or _USUAL_AXIAL_LENGTH_MM) - 1.82)
        return per_degree * self.field_angle / field.diameter, AXIAL_LENGTH if self.axial_length_mm else FIELD_ANGLE
