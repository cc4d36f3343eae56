"""The central retinal artery and vein equivalents (Knudtson et al. 2003), and their ratio.

Each vessel that runs through the zone counts once, by its median width there. Where it forks in the zone, the trunk
counts if it is long enough to be measured, and otherwise its daughters. The standard errors come from the scatter of
the widths along each vessel; they do not cover a missed vessel or an artery taken for a vein.
"""

from collections.abc import Sequence

import numpy as np

from retivas.arrays import Points
from retivas.measure.calibre_vessels import CalibreVessel, calibre_vessels
from retivas.measure.definition import COUNT, LENGTH, RATIO, Measurement, ring, zone_rings
from retivas.measure.retina import ARTERY, PLURALS, VEIN, ZONE_B, ZONE_C, Retina, Unmeasurable, Zone, remembered

FACTORS = {ARTERY: 0.88, VEIN: 0.95}
_MOST, _FEWEST = 6, 4


def knudtson(widths: Sequence[float], factor: float) -> float:
    """Pair the widest with the narrowest, carry an odd one over, and sort again until one is left."""
    left = sorted(widths)
    while len(left) > 1:
        half = len(left) // 2
        pairs = [factor * (left[index] ** 2 + left[-1 - index] ** 2) ** 0.5 for index in range(half)]
        left = sorted(pairs + left[half : len(left) - half])
    return left[0]


def widest(retina: Retina, kind: str, zone: Zone) -> list[CalibreVessel]:
    return calibre_vessels(retina, kind, zone)[:_MOST]


def chosen_vessels(retina: Retina) -> list[CalibreVessel]:
    """The vessels behind zone B's CRAE and CRVE; none if the eye has no disc or no artery/vein map."""
    kinds = FACTORS if retina.landmarks.disc and retina.codes is not None else ()
    return [vessel for kind in kinds for vessel in widest(retina, kind, ZONE_B)]


@remembered
def _equivalent(retina: Retina, kind: str, zone: Zone) -> tuple[float, float]:
    """The value and its standard error."""
    chosen = widest(retina, kind, zone)
    if len(chosen) < _FEWEST:
        raise Unmeasurable(f"fewer than four {PLURALS[kind]} could be measured in {zone.title}")
    widths = np.array([vessel.width for vessel in chosen])
    value = knudtson(widths.tolist(), FACTORS[kind])
    nudged = widths + np.diag([vessel.error for vessel in chosen])
    return value, float(np.linalg.norm([knudtson(row, FACTORS[kind]) - value for row in nudged.tolist()]))


def _ratio(retina: Retina, zone: Zone) -> tuple[float, float]:
    (crae, crae_error), (crve, crve_error) = (_equivalent(retina, kind, zone) for kind in FACTORS)
    return crae / crve, crae / crve * float(np.hypot(crae_error / crae, crve_error / crve))


def _share_in_picture(retina: Retina, kind: str, zone: Zone) -> float:
    assert zone.radii
    radii = (
        np.sqrt(np.linspace(zone.radii[0] ** 2, zone.radii[1] ** 2, 21)[1::2]) * retina.disc.diameter / 2
    )  # rings of equal area
    return float(retina.in_picture((retina.centre + radii[:, None] * ring(0, 1)[1:]).ravel()).mean())


def _marks(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    kinds = [kind] if kind in FACTORS else FACTORS
    chosen = [vessel for each in kinds for vessel in widest(retina, each, zone)]
    return [*zone_rings(retina, kind, zone), *(edges for vessel in chosen for edges in vessel.stations.edges)]


def _equivalents(name: str, kind: str) -> list[Measurement]:
    title, both = name.upper(), ([kind], (ZONE_B, ZONE_C))
    formula = (
        f"of the six widest, replace the widest and narrowest by {FACTORS[kind]} sqrt(a^2 + b^2); sort, and repeat"
    )
    return [
        Measurement(
            name,
            LENGTH,
            f"{title}, the central retinal {kind} equivalent, in {{zone}}",
            formula,
            lambda *where: _equivalent(*where)[0],
            _marks,
            *both,
        ),
        Measurement(
            f"{name}_se",
            LENGTH,
            f"The standard error of {title} in {{zone}}",
            "each width's standard error, carried through the formula",
            lambda *where: _equivalent(*where)[1],
            _marks,
            *both,
        ),
        Measurement(
            f"{name}_vessels",
            COUNT,
            f"The {{kind}} used for {title} in {{zone}}",
            "up to 6; under 4 gives no value",
            lambda *where: len(widest(*where)),
            _marks,
            *both,
        ),
    ]


MEASUREMENTS = [
    *_equivalents("crae", ARTERY),
    *_equivalents("crve", VEIN),
    Measurement(
        "avr",
        RATIO,
        "The arteriovenous ratio in {zone}",
        "CRAE / CRVE",
        lambda eye, _, zone: _ratio(eye, zone)[0],
        _marks,
        zones=(ZONE_B, ZONE_C),
    ),
    Measurement(
        "avr_se",
        RATIO,
        "The standard error of AVR in {zone}",
        "the relative errors of CRAE and CRVE, added in quadrature",
        lambda eye, _, zone: _ratio(eye, zone)[1],
        _marks,
        zones=(ZONE_B, ZONE_C),
    ),
    *(
        Measurement(
            f"zone{zone.suffix}_share",
            RATIO,
            "The share of {zone} that is in the picture",
            "its area inside the field / its area",
            _share_in_picture,
            zone_rings,
            zones=[zone],
        )
        for zone in (ZONE_B, ZONE_C)
    ),
]
