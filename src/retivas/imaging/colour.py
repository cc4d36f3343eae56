"""Tell a colour photo from a red-free one, however the latter was saved."""

import cv2
import numpy as np

from retivas.arrays import Bytes, Floats, Mask

_LEAST_COLOUR = 0.013  # colour photos lie above 0.016, and most tinted JPEGs below 0.013
_MOST_RED_CONTRAST = 0.62  # evenly lit colour photos lie below 0.56, and JPEGs with a warm tint above 0.7


def without_tint(pixels: Bytes, inside: Mask) -> Bytes:
    """A colour photo as it is; the strongest channel of one with no red, or whose channels are one picture."""
    if pixels.ndim == 2:
        return pixels
    step = max(1, len(pixels) // 128)
    # Averaging removes the colour noise of compression, which is strongest at the rim and along vessels.
    within = cv2.erode(inside[::step, ::step].astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    small = cv2.blur(pixels[::step].take(np.arange(0, pixels.shape[1], step), axis=1).astype(np.float32), (3, 3))
    # With a row for each channel, NumPy's loops run along the many pixels and not across the three colours.
    colours = np.array([channel[within] for channel in cv2.split(small)], float)
    is_unclipped = colours.max(axis=0) < 250
    if np.count_nonzero(is_unclipped) > 0.3 * len(is_unclipped):
        colours = colours.compress(is_unclipped, axis=1)
    # Under a tint, all colours lie on one line through black.
    _, off_line, on_line = np.linalg.eigvalsh(colours @ colours.T)
    totals = colours.sum(axis=1)
    if off_line > _LEAST_COLOUR**2 * on_line and totals[0] > 0.1 * totals[1]:
        return pixels
    # So do nearly all those of an evenly lit colour photo, but its red shows the details much less than its green.
    if totals[0] > totals[1] and _red_contrast(small, within) < _MOST_RED_CONTRAST:
        return pixels
    return cv2.extractChannel(pixels, int(totals.argmax()))


def _red_contrast(small: Floats, within: Mask) -> float:
    """The contrast of the details in red, as a share of that in green."""
    levels = np.log(small + 4)
    core = cv2.erode(within.view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    red, green, _ = (levels - cv2.blur(levels, (7, 7)))[core].T
    return float(red @ green / (green @ green + 1e-9))
