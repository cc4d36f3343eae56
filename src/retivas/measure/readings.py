"""Each segment's width in a zone, from the widths that were read all along its vessel.

A station counts less the further it lies from the zone. One beyond a fork is scaled by Murray's law, and counts less
the more flow leaves there. So a stretch that is short, crossed or touched gets its width from further along.
"""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from retivas.arrays import Floats, Integers, Mask, Points
from retivas.imaging.jit import kernel
from retivas.measure.retina import Retina, Zone
from retivas.measure.vasculature import Segment
from retivas.measure.widths import LEAST_ERROR

_TWIG_LENGTH = 0.5  # disc radii
_FADING = 0.5  # beyond the zone, a station's weight falls by e in this many disc radii
_UNEVEN = 0.08  # vessels that are more even along their length than this need less help from beyond a fork
_MASK_WEIGHT, _MASK_UNTIL = 0.5, 8  # in good stations: the mask's weight, and how many make it needless
_OUTLYING = 0.3  # of the width, at which a station counts half


@dataclass(frozen=True, eq=False)
class Readings:
    """The first five arrays have a value for each station, and the last two for each segment."""

    places: Points
    radii: Floats  # from the disc's centre
    log_widths: Floats
    worths: Floats  # 1 for a good station
    homes: Integers  # its segment
    losses: Floats  # the log of the first segment's flow over this one's
    masked: Floats  # the log of the width that the mask suggests
    need: float  # of help from other segments and from the mask, 0 to 1

    @classmethod
    def along(cls, retina: Retina, segments: list[Segment], per_mask_width: float) -> Readings:
        stations = [segment.stations for segment in segments]
        places = np.concatenate([each.places for each in stations])
        return cls(
            places,
            retina.disc_radii(places),
            np.log(np.concatenate([each.widths for each in stations])),
            (LEAST_ERROR / np.concatenate([each.errors for each in stations])) ** 2,
            np.arange(len(segments)).repeat([len(each.widths) for each in stations]),
            np.array([0.0, *accumulate(_loss_at_fork(retina, segment) for segment in segments[:-1])]),
            np.log([per_mask_width * segment.mask_width + 0.1 for segment in segments]),
            min(retina.optics.unevenness / _UNEVEN, 1) ** 2 + 1e-3,
        )

    def only(self, is_kept: Mask) -> Readings:
        names = "places", "radii", "log_widths", "worths", "homes"
        return replace(self, **{name: getattr(self, name)[is_kept] for name in names})

    def pooled(self, zone: Zone) -> tuple[Floats, Floats]:
        """Each segment's width, and its error as a share of that."""
        assert zone.radii
        widths, errors = np.empty(len(self.losses)), np.empty(len(self.losses))
        worths = self.worths * fading(self.radii, *zone.radii)
        _pool(self.log_widths, worths, self.homes, self.losses, self.masked, self.need, widths, errors)
        return widths, errors


def fading(radii: Floats, inner: float, outer: float) -> Floats:
    return np.exp(np.minimum(np.minimum(radii - inner, outer - radii), 0) / _FADING)


@kernel
def _pool(
    log_widths: Floats,
    worths: Floats,
    homes: Integers,
    losses: Floats,
    masked: Floats,
    need: float,
    widths: Floats,
    errors: Floats,
) -> None:
    """A weighted mean of logarithms, in which outliers count less. The mask's width is the last reading."""
    count = len(homes)
    logs, weights = np.empty(count + 1), np.empty(count + 1)
    for segment in range(len(losses)):
        total = 0.0
        for station in range(count):
            between = losses[homes[station]] - losses[segment]
            logs[station] = log_widths[station] + between / 3
            weights[station] = worths[station] * (need * math.exp(-abs(between)) if between else 1)
            total += weights[station]
        logs[count], weights[count] = masked[segment], need * _MASK_WEIGHT * max(1 - total / _MASK_UNTIL, 0)
        mean = 0.0
        for turn in range(4):
            total = moment = 0.0
            for reading in range(count + 1):
                trust = weights[reading] / (1 + ((logs[reading] - mean) / _OUTLYING) ** 2 if turn else 1)
                total, moment = total + trust, moment + trust * logs[reading]
            mean = moment / total if turn < 3 else mean
        widths[segment], errors[segment] = math.exp(mean), LEAST_ERROR / math.sqrt(max(total, 0.1))


def _loss_at_fork(retina: Retina, trunk: Segment) -> float:
    """The log of a trunk's flow over its main daughter's. By Murray's law, flow goes with the cube of the width."""
    per_twig = retina.frame.field.diameter / retina.frame.diameter / (_TWIG_LENGTH * retina.disc.diameter / 2)
    side_flow = sum(
        min(branch.mask_width / (trunk.daughters[0].mask_width + 0.1), 1) ** 3
        * (1 if branch.daughters else min(len(branch.points) * per_twig, 1))
        for branch in trunk.daughters[1:]
    )
    return math.log1p(side_flow)
