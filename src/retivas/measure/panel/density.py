"""The share of the retina that the vessel mask covers. A crossing counts as artery and as vein."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Points
from retivas.flags import Flag
from retivas.measure.definition import RATIO, Measurement
from retivas.measure.retina import KINDS, ZONES, Retina, Unmeasurable, Zone, remembered
from retivas.measure.verdicts import doubts_of_map


@remembered
def _region(retina: Retina, zone: Zone) -> Bytes:
    """On the frame."""
    frame = retina.frame
    if zone.radii is None:
        return frame.inside.view(np.uint8)
    x, y = np.rint(16 * frame.points_to_working(retina.disc.centre)).astype(int).tolist()
    radius, region = retina.disc.diameter / 2 * frame.diameter / frame.field.diameter, np.zeros(frame.shape, np.uint8)
    for radii, level in zip(zone.radii[::-1], (1, 0), strict=True):
        cv2.circle(region, (x, y), round(16 * (radii * radius - 0.5)), (level,), -1, shift=4)
    return region & frame.inside


def _density(retina: Retina, kind: str, zone: Zone) -> float:
    if not (area := cv2.countNonZero(region := _region(retina, zone))):
        raise Unmeasurable(Flag.DOUBTFUL_DISC, f"{zone.title} is out of the picture")
    return cv2.sumElems(retina.mask(kind) * region)[0] / 255 / area


def _outlines(retina: Retina, kind: str, zone: Zone) -> list[Points]:
    borders, _ = cv2.findContours(
        (retina.mask(kind) > 127) & _region(retina, zone), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    return [retina.frame.points_to_photo(border[:, 0]) @ [1, 1j] for border in borders if len(border) > 1]


MEASUREMENTS = [
    Measurement(
        "{kind}_density",
        RATIO,
        "The density of the {kind} in {zone}",
        "the mask's area / the area inside the field of view",
        _density,
        _outlines,
        KINDS,
        ZONES,
        doubts_of_map,
    )
]
