"""The measurements of an eye. Each module gives a list of them."""

import importlib
from collections import defaultdict
from collections.abc import Iterator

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
    "pixel_size_source": ("text", "given (by --pixel-size-um or in Python), manifest or dicom"),
}
_NAMES_IN_A_NOTE = 3
_DISC_MM = (0.9, 3)


@remembered
def measure(
    retina: Retina, info: PhotoInfo, only: tuple[str, ...] = ()
) -> tuple[dict[str, Value | None], tuple[str, ...]]:
    """Every column's value, or ``only`` those with these stems; and the reasons for those that have none."""
    seen, pixel_size_um = retina.landmarks.side, info.pixel_size_um
    known = info.eye or seen, info.eye_source or (seen and "detected"), seen, pixel_size_um, info.pixel_size_source
    values: dict[str, Value | None] = dict(zip(INFO_COLUMNS, known, strict=True))
    lacking = defaultdict(list)
    for column in (each for each in COLUMNS if not only or each.stem in only):
        name, *metric = column.units
        values |= dict.fromkeys(column.units)
        try:
            values[name] = value = column.measurement.value(retina, column.kind, column.zone)
        except Unmeasurable as reason:
            lacking[str(reason)].append(name)
            continue
        if metric and pixel_size_um:
            values[metric[0]] = float(value) * pixel_size_um**column.measurement.unit.power
    notes = [*info.doubts, *(f"{reason} ({_listed(names)})" for reason, names in lacking.items())]
    notes += _doubts_of_disc(retina, pixel_size_um)
    if not seen:
        cause = retina.landmarks.doubts.get("side")
        notes.append("the eye's side cannot be told from the picture" + (f", as {cause}" if cause else ""))
    elif seen != values["eye"]:
        notes.insert(0, f"the eye is stated as {info.eye}, but the picture disagrees and looks like a {seen} eye")
    return values, tuple(notes if pixel_size_um else [*notes, "no pixel size, so no micrometres"])


def _doubts_of_disc(retina: Retina, pixel_size_um: float | None) -> Iterator[str]:
    if disc := retina.landmarks.disc:
        if retina.in_picture(disc.closed).mean() < 0.9:
            yield "the rim of the picture cuts the disc, so its size and centre are estimates"
        if pixel_size_um and not _DISC_MM[0] < (millimetres := disc.diameter * pixel_size_um / 1000) < _DISC_MM[1]:
            yield f"check the pixel size: it makes the disc {millimetres:.2g} mm wide, where 1.5 to 2 are usual"


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(names[:_NAMES_IN_A_NOTE]) + (f" and {more} more" if more > 0 else "")
