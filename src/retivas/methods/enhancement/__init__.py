"""From a green channel to one picture of bright vessels on a dark ground, for the label-free methods."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import NDArray

from retivas.arrays import Floats
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.io.photos import Photo
from retivas.methods.enhancement.filters import Filtered, Filters, apply_filters
from retivas.methods.enhancement.mixture import Mixture, mix
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class Framing(Parameters):
    """What every label-free method is told."""

    diameter: int = between(600, 0, 8000)  # of the field in working pixels; 0 keeps the photo's own
    min_blob: int = between(30, 0, 100_000)  # working pixels

    def frame(self, field: Field, photo: Photo) -> Frame:
        return Frame(field, photo.shape, self.diameter or None, margin=16, multiple=32)


@dataclass(frozen=True)
class Enhancement(Framing):
    filters: Filters = Filters()
    mixture: Mixture = Mixture()


class Enhanced(NamedTuple):
    frame: Frame
    filtered: Filtered
    feature: Floats
    stages: dict[str, NDArray]


def enhance(photo: Photo, field: Field, settings: Enhancement) -> Enhanced:
    frame = settings.frame(field, photo)
    green = frame.to_working(photo.green)
    filtered = apply_filters(green, frame.inside, settings.filters)
    feature = mix(filtered, settings.mixture)
    return Enhanced(frame, filtered, feature, {"green": green, **filtered.pictures(), "feature": feature})
