"""The central retinal artery and vein equivalents (Knudtson et al. 2003), and their ratio.

The six widest arteries and veins that enter the zone count, each by its width there. The temporal forms take the three
widest on the fovea's side, which a macula-centred photo always shows. A standard error is the scatter to expect between
photos of one eye. It covers the widths, the blur, and the choice and class of the vessels.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from retivas.arrays import Points
from retivas.flags import Flag
from retivas.measure.calibre_errors import standard_error
from retivas.measure.calibre_vessels import vessels_behind
from retivas.measure.definition import COUNT, LENGTH, RATIO, Measurement, ring, zone_rings
from retivas.measure.equivalents import ALL_ROUND, FACTORS, TEMPORAL, Sector, equivalent
from retivas.measure.retina import ARTERY, PLURALS, VEIN, VESSEL, ZONE_B, ZONE_C, Retina, Unmeasurable, Zone
from retivas.measure.verdicts import doubts_of_calibre

_NAMES = {ARTERY: "crae", VEIN: "crve", VESSEL: "avr"}


def _value(sector: Sector, retina: Retina, kind: str, zone: Zone) -> float:
    if kind == VESSEL:
        return _value(sector, retina, ARTERY, zone) / _value(sector, retina, VEIN, zone)
    found = equivalent(retina, kind, zone, sector)
    if round(found.count) < sector.fewest:
        few = f"fewer than {sector.fewest} {sector.title}{PLURALS[kind]}"
        raise Unmeasurable(Flag.TOO_FEW_VESSELS, f"{few} could be measured in {zone.title}")
    return found.value


def _error(sector: Sector, retina: Retina, kind: str, zone: Zone) -> float:
    return _value(sector, retina, kind, zone) * standard_error(retina, kind, zone, sector)


def _count(retina: Retina, kind: str, zone: Zone) -> int:
    return round(equivalent(retina, kind, zone, ALL_ROUND).count)


def _share_in_picture(retina: Retina, kind: str, zone: Zone) -> float:
    assert zone.radii
    of_equal_area = np.sqrt(np.linspace(zone.radii[0] ** 2, zone.radii[1] ** 2, 21)[1::2])
    points = retina.centre + of_equal_area[:, None] * ring(0, retina.disc.diameter / 2)[1:]
    return float(retina.in_picture(points.ravel()).mean())


def _marks(sector: Sector, retina: Retina, kind: str, zone: Zone) -> list[Points]:
    chosen = vessels_behind(retina, kind, zone, sector)
    return [*zone_rings(retina, kind, zone), *(edges for vessel in chosen for edges in vessel.stations.edges)]


def _measurements(kind: str, sector: Sector) -> Iterator[Measurement]:
    name, title, marks = _NAMES[kind] + sector.suffix, sector.title + _NAMES[kind].upper(), partial(_marks, sector)
    zones = (ZONE_B, ZONE_C) if sector is ALL_ROUND else (ZONE_B,)
    if kind == VESSEL:
        unit, meaning, formula = RATIO, f"The {sector.title}arteriovenous ratio in {{zone}}", "CRAE / CRVE"
    else:
        unit, meaning = (
            LENGTH,
            f"The {sector.title}central retinal {kind} equivalent, {_NAMES[kind].upper()}, in {{zone}}",
        )
        pairing = f"replace the widest and narrowest by {FACTORS[kind]} sqrt(a^2 + b^2); sort, and repeat"
        formula = f"of the {sector.most} widest {sector.title}{PLURALS[kind]}, {pairing}"
    doubts, errors = partial(doubts_of_calibre, sector), "the errors of widths, blur, choice and class, in quadrature"
    yield Measurement(name, unit, meaning, formula, partial(_value, sector), marks, [kind], zones, doubts)
    meaning = f"The standard error of {title} in {{zone}}"
    yield Measurement(
        f"{name}_se", unit, meaning, errors, partial(_error, sector), marks, [kind], zones, doubts, is_of_eye=False
    )
    if kind != VESSEL and sector is ALL_ROUND:
        meaning, formula = f"The {{kind}} used for {title} in {{zone}}", "up to 6; under 4 gives no value"
        yield Measurement(f"{name}_vessels", COUNT, meaning, formula, _count, marks, [kind], zones, is_of_eye=False)


MEASUREMENTS = [
    *(each for sector in (ALL_ROUND, TEMPORAL) for kind in _NAMES for each in _measurements(kind, sector)),
    *(
        Measurement(
            f"zone{zone.suffix}_share",
            RATIO,
            "The share of {zone} that is in the picture",
            "its area inside the field / its area",
            _share_in_picture,
            zone_rings,
            zones=[zone],
            is_of_eye=False,
        )
        for zone in (ZONE_B, ZONE_C)
    ),
]
