"""What the network sees, in training and in use."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.morphology import bottom_hat, dilate, erode

DIAMETER = 1024  # of the field in working pixels, at least
STRIDE = 4  # working pixels for each artery/vein output
MULTIPLE = 32  # the network halves its grid down to this step


def working_diameter(field_diameter: float) -> float:
    """A photo with more pixels than the frame gets a somewhat finer one, which its thinnest vessels need."""
    return float(np.clip(DIAMETER * (field_diameter / DIAMETER) ** 0.25, DIAMETER, 1360))


def normalise(pixels: Bytes, inside: Mask) -> Floats:
    """Each channel's contrast against its local mean, scaled by green's typical contrast: (3, height, width).

    This removes exposure, colour cast and vignetting. A grey photo fills all three channels; outside the field is 0.
    """
    core = cv2.erode(inside.view(np.uint8), np.ones((5, 5), np.uint8))
    channels = cv2.split(pixels)
    weight = core[2::4, 2::4].astype(np.float32)
    coverage = _wide_blur(weight) + 1e-6
    means = [_wide_blur(channel[2::4, 2::4] * weight) / coverage for channel in channels]
    green = len(channels) // 2
    floor = 2 + 0.15 * float(np.average(means[green], weights=coverage))  # keeps a dark channel's noise down

    size = inside.shape[::-1]
    coarse_mean = cv2.resize(means[green], weight.shape[::-1])
    contrast = ((channels[green][2::4, 2::4] - coarse_mean) / (coarse_mean + floor))[weight > 0]
    spread = float(np.sqrt(np.abs(contrast)).mean()) ** 2 if contrast.size else 1.0  # lesions move this little
    gain = 0.25 / max(spread, 0.004)

    planes = np.zeros((3, *inside.shape), np.float32)
    for plane, channel, mean in zip(planes, channels, means, strict=False):
        scale = gain / (mean + floor)
        scaled = cv2.multiply(channel, cv2.resize(scale, size), dtype=cv2.CV_32F)
        cv2.subtract(scaled, cv2.resize(mean * scale, size), dst=plane, mask=core)
        plane.clip(-5, 5, out=plane)
    planes[len(channels) :] = planes[0]
    return planes


def mend_blue(planes: Floats) -> None:
    """Where a photo's blue detail does not follow its green, put in its place what blue typically is.

    Blue is the darkest channel, and film or strong colour processing can clip or even invert it. On the training
    photos its correlation with green is above 0.2, and its detail is about 0.7 of green's.
    """
    green, blue = planes[1:, ::4, ::4].reshape(2, -1)
    correlation = float(green @ blue) / (float(np.linalg.norm(green) * np.linalg.norm(blue)) + 1e-6)
    trust = float(np.interp(correlation, [0.1, 0.2], [0, 1]))
    if trust < 1:
        cv2.addWeighted(planes[2], trust, planes[1], 0.7 * (1 - trust), 0, dst=planes[2])


def has_dark_detail(planes: Floats, inside: Mask) -> Mask:
    """Where green has some dip nearby. An even patch looks like the outside, of which the network learnt nothing."""
    off_rim = erode(np.pad(inside[2::4, 2::4], 1).view(np.uint8), 3)[1:-1, 1:-1]
    depth = bottom_hat(planes[1, 2::4, 2::4] * off_rim, 5) * off_rim
    dips = dilate(depth, 4) > 0.25
    return cv2.resize(dips.view(np.uint8), None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST) > 0


def _wide_blur(coarse: Floats) -> Floats:
    """From a quarter of the working size to an eighth, with a sigma of 24 working pixels."""
    return cv2.GaussianBlur(cv2.resize(coarse, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), (0, 0), 3)
