"""What a measurement is. Columns, the data dictionary, the manual's formulas and its pictures all derive from this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from retivas.arrays import Points
from retivas.flags import Doubt
from retivas.measure.retina import PLURALS, VESSEL, WHOLE, Retina, Zone

type Value = float | int | str


@dataclass(frozen=True)
class Unit:
    """A length to some ``power`` has a twin in micrometres."""

    suffix: str
    title: str
    power: int = 0

    @property
    def metric(self) -> Unit:
        return Unit(self.suffix.replace("px", "um"), self.title.replace("pixel", "micrometre"), self.power)


RATIO, COUNT, DEGREES = Unit("", "ratio"), Unit("", "count"), Unit("_deg", "degrees")
PLACE = Unit("_px", "pixels from the centre of the top left pixel")
LENGTH = Unit("_px", "pixels", 1)
PER_LENGTH, PER_AREA = Unit("_per_px", "per pixel", -1), Unit("_per_px2", "per square pixel", -2)


@dataclass(frozen=True)
class Measurement:
    """One column for each kind of vessel and zone. The first zone adds nothing to the name.

    ``name`` and ``meaning`` may hold {kind} and {zone}. ``value`` raises `Unmeasurable` if it has no answer. ``marks``
    gives the lines that show on a photo what was measured; a line of one point is a dot. ``doubts`` gives the
    reasons, if any, for which the value is withheld.
    """

    name: str
    unit: Unit
    meaning: str
    formula: str
    value: Callable[[Retina, str, Zone], Value]
    marks: Callable[[Retina, str, Zone], Sequence[Points]]
    kinds: Sequence[str] = (VESSEL,)
    zones: Sequence[Zone] = (WHOLE,)
    doubts: Callable[[Retina, str, Zone], Iterable[Doubt]] = lambda *where: ()
    is_of_eye: bool = True  # as against the photo, so that repeat photos should agree on it

    def columns(self) -> Iterator[Column]:
        for zone in self.zones:
            for kind in self.kinds:
                stem = self.name.format(kind=kind) + ("" if zone is self.zones[0] else zone.suffix)
                yield Column(stem, self.meaning.format(kind=PLURALS[kind], zone=zone.title), self, kind, zone)


@dataclass(frozen=True)
class Column:
    stem: str
    meaning: str
    measurement: Measurement
    kind: str
    zone: Zone

    @property
    def units(self) -> dict[str, Unit]:
        """By the name of the column in each."""
        unit = self.measurement.unit
        return {self.stem + each.suffix: each for each in ([unit, unit.metric] if unit.power else [unit])}


def ring(centre: complex, radius: float) -> Points:
    return centre + radius * np.exp(np.linspace(0, 2j * np.pi, 200))


def zone_rings(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    return [ring(retina.centre, radius * retina.disc.diameter / 2) for radius in zone.radii or ()]
