"""The classical methods that Ou compares with. Each is a filter, cut so that a share of the field is vessel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.border import extend_border
from retivas.imaging.contrast import blur, flatten, sample
from retivas.imaging.field import Field
from retivas.imaging.frangi import FrangiScales, frangi
from retivas.imaging.morphology import bottom_hat, remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.framing import Framing, nothing_found
from retivas.methods.protocol import VesselMap, graded
from retivas.parameters import between


@dataclass(frozen=True)
class BaselineParameters(Framing):
    size: int = between(15, 3, 200, "The filter's length in working pixels.")
    share: float = between(0.12, 0, 1, "This share of the field is kept, strongest response first.")


@dataclass(frozen=True)
class Baseline:
    respond: Callable[[Bytes, Mask, int], Floats]
    defaults: BaselineParameters

    @property
    def PRESETS(self) -> Mapping[str, BaselineParameters]:
        return {"default": self.defaults}

    def find_vessels(
        self, photo: Photo, field: Field, parameters: BaselineParameters, rng: np.random.Generator
    ) -> VesselMap:
        frame = parameters.frame(field, photo)
        green = extend_border(frame.to_working(photo.green), frame.inside)
        if parameters.is_blank(green, frame):
            return nothing_found(frame, green)
        response = self.respond(green, frame.inside, parameters.size)
        values = sample(response, frame.inside)
        level, spread = float(np.quantile(values, 1 - parameters.share)), float(values.std())
        margin = (response - level) / (spread + 1e-6)
        vessels = remove_small_blobs((margin > 0) & frame.inside & (spread > 1e-3), parameters.min_blob)
        stages = {"green, border extended": green, "response": response}
        return VesselMap(frame, graded(vessels, margin) * frame.inside, stages, {"level": level})


def frangi_response(green: Bytes, inside: Mask, size: int) -> Floats:
    """Vesselness at five scales, up to vessels ``size`` wide."""
    return frangi(flatten(green, inside, 40, 0.15), FrangiScales(5, 1.0, max(1, size / 3), 1.5, alpha=0.9, beta=2.0))


def line_response(green: Bytes, inside: Mask, size: int) -> Floats:
    """Multi-scale line detection (Nguyen et al. 2013): the darkest line of each length against its window's mean."""
    darkness = flatten(green, inside, 40, 0.15)
    window, total = cv2.blur(darkness, (size, size)), darkness.copy()
    for reach in range(0, size // 2 + 1, 2):
        ends = np.rint(reach * np.exp(1j * np.pi * np.arange(12) / 12).view(float).reshape(-1, 2)).astype(int)
        lines = (
            cv2.line(np.zeros((2 * reach + 1,) * 2), reach - end, reach + end, (1,)) for end in np.unique(ends, axis=0)
        )
        response = np.maximum.reduce([cv2.filter2D(darkness, -1, line / line.sum()) for line in lines]) - window
        total += response / (sample(response, inside).std() + 1e-3)
    return total


def top_hat_response(green: Bytes, inside: Mask, size: int) -> Floats:
    """The depth of dark detail narrower than ``size``."""
    return bottom_hat(blur(green.astype(np.float32), 0.9), size // 2)


def homomorphic_response(green: Bytes, inside: Mask, size: int) -> Floats:
    """A Gaussian band-pass filter on the logarithm, in which lighting is a slow added term."""
    log = np.log(green + np.float32(4))
    return blur(log, size / 3) - blur(log, 0.9)


def illumination_response(green: Bytes, inside: Mask, size: int) -> Floats:
    """Darkness against the local median."""
    return blur(flatten(green, inside, size, 0.15), 0.8)


FRANGI = Baseline(frangi_response, BaselineParameters(size=9))
LINE = Baseline(line_response, BaselineParameters(size=17))
TOP_HAT = Baseline(top_hat_response, BaselineParameters(size=13))
HOMOMORPHIC = Baseline(homomorphic_response, BaselineParameters(size=15))
ILLUMINATION = Baseline(illumination_response, BaselineParameters(size=20))
