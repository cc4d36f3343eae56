"""What a segmentation method is, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.io.photos import Photo
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters


@dataclass(frozen=True, eq=False)
class VesselMap:
    """A method's answer on its working frame."""

    frame: Frame
    score: Floats  # 0 to 1; above one half is vessel
    stages: Mapping[str, NDArray] = field(default_factory=dict)  # pictures on the way, in order, by title
    chosen: Mapping[str, float] = field(default_factory=dict)  # what the method chose for this photo
    search: Optimum | None = None
    class_logits: Floats | None = None  # artery against vein, and crossing, if the method tells them apart
    pixels: Bytes | None = None  # the photo on the frame, from the method net
    early_frame: Frame | None = None  # of the first stages, if the method ends on another one


class Method(Protocol):
    """A module or an object with these two names is a method.

    One that runs a trained model also has ``with_model(path)``, which gives the same method with that model.
    One that can run on a GPU has ``on_device(device)``.
    """

    @property
    def PRESETS(self) -> Mapping[str, Parameters]:
        """Holds "default"."""

    def find_vessels(self, photo: Photo, field: Field, parameters: Any, rng: np.random.Generator) -> VesselMap: ...


def graded(mask: Mask, margin: Floats) -> Floats:
    """A score that is above one half exactly on ``mask``, and otherwise follows a signed ``margin``.

    The mask says which working pixels are vessel; the margin places the edge between them at the photo's size.
    """
    side = mask * np.float32(2) - 1
    distance = np.maximum(margin * side, np.float32(0.02))
    return 0.5 + 0.5 * side * distance / (1 + distance)
