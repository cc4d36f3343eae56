"""The measurements of an eye. Each module gives a list of them."""

import importlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from retivas.flags import Doubt, Flag
from retivas.imaging.kinds import WHY_UNMEASURED
from retivas.measure.definition import Value
from retivas.measure.photo_info import PhotoInfo
from retivas.measure.retina import Retina, Unmeasurable, remembered

_MODULES = (
    "landmarks",
    "calibre",
    "width",
    "tortuosity",
    "density",
    "fractal",
    "branching",
    "arcade",
)
MODULES = [importlib.import_module(f"{__name__}.{name}") for name in _MODULES]
COLUMNS = [column for module in MODULES for each in module.MEASUREMENTS for column in each.columns()]
INFO_COLUMNS = {
    "eye": ("text", "left or right: as given, else from the DICOM header, else as detected"),
    "eye_source": ("text", "given, manifest, dicom or detected"),
    "eye_detected": ("text", "right if the disc lies to the right of the fovea, or of where the fovea would be"),
    "pixel_size_um": ("micrometres", "The side of a pixel on the retina"),
    "pixel_size_source": (
        "text",
        "given, manifest or dicom; or, if you asked to assume it, disc, field_angle or axial_length",
    ),
}
_NAMES_IN_A_NOTE = 3
_DISC_MM = (0.9, 3)


@dataclass(frozen=True)
class Panel:
    """``values`` has None where there is no value, or none to be trusted. ``withheld`` has the latter."""

    values: dict[str, Value | None]
    withheld: dict[str, Value]
    doubts: tuple[Doubt, ...]

    @property
    def raw(self) -> dict[str, Value | None]:
        return self.values | self.withheld


@remembered
def measure(retina: Retina, info: PhotoInfo, only: tuple[str, ...] = ()) -> Panel:
    """Every column, or ``only`` those with these stems."""
    info = info.with_disc(retina.landmarks.disc)
    seen, pixel_size_um = retina.landmarks.side, info.pixel_size_um
    known = info.eye or seen, info.eye_source or (seen and "detected"), seen, pixel_size_um, info.pixel_size_source
    values: dict[str, Value | None] = dict(zip(INFO_COLUMNS, known, strict=True))
    withheld: dict[str, Value] = {}
    if not retina.has_own_vessels and (reason := WHY_UNMEASURED.get(retina.picture_kind)):
        values |= dict.fromkeys(name for column in COLUMNS for name in column.units)
        return Panel(values, withheld, (Doubt(Flag.PICTURE_KIND, f"only its vessel mask is given, as {reason}"),))
    affected = defaultdict(list)
    for column in (each for each in COLUMNS if not only or each.stem in only):
        name, *metric = column.units
        values |= dict.fromkeys(column.units)
        measurement, where = column.measurement, (retina, column.kind, column.zone)
        try:
            found = {name: measurement.value(*where)}
        except Unmeasurable as lack:
            affected[lack.doubt].append(name)
            continue
        if metric and pixel_size_um:
            found[metric[0]] = float(found[name]) * pixel_size_um**measurement.unit.power
        for doubt in (doubts := list(measurement.doubts(*where))):
            affected[doubt].append(name)
        (withheld if doubts else values).update(found)
    of_columns = (Doubt(flag, f"{message} ({_listed(names)})") for (flag, message), names in affected.items())
    return Panel(values, withheld, (*_doubts_of_side(retina, info), *_doubts_of_scale(retina, info), *of_columns))


def _doubts_of_side(retina: Retina, info: PhotoInfo) -> Iterator[Doubt]:
    if not (seen := retina.landmarks.side):
        cause = f", as {cause}" if (cause := retina.landmarks.doubts.get("side")) else ""
        yield Doubt(Flag.SIDE_UNKNOWN, f"the eye's side cannot be told from the picture{cause}")
    elif info.eye not in (None, seen):
        stated = f"the eye is stated as {info.eye}"
        yield Doubt(Flag.SIDE_DISAGREES, f"{stated}, but the picture disagrees and looks like a {seen} eye")


def _doubts_of_scale(retina: Retina, info: PhotoInfo) -> Iterator[Doubt]:
    yield from (Doubt(Flag.DOUBTFUL_PIXEL_SIZE, message) for message in info.doubts)
    if retina.landmarks.disc and info.pixel_size_um:
        millimetres = retina.disc.diameter * info.pixel_size_um / 1000
        if not _DISC_MM[0] < millimetres < _DISC_MM[1]:
            message = f"check the pixel size: it makes the disc {millimetres:.2g} mm wide, where 1.5 to 2 are usual"
            yield Doubt(Flag.DOUBTFUL_PIXEL_SIZE, message)


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(names[:_NAMES_IN_A_NOTE]) + (f" and {more} more" if more > 0 else "")
