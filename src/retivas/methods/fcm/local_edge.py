"""The level set's force from the photo's own pixels: each pixel's depth against the deepest nearby.

The filters say where a vessel is, but they blur it, and they draw a deep vessel wider than a faint one. The photo's
own pixels say where it ends.
"""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.border import extend_border
from retivas.imaging.contrast import against_peak, blur, flatten
from retivas.imaging.morphology import closing
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class LocalEdge(Parameters):
    """Lengths are in working pixels, and depths in units of the field's mean absolute darkness."""

    weight: float = between(
        3.56, 0, 100, "The pull of the photo's own edge, beside that of the memberships; 0 is none."
    )
    level: float = between(0.0, 0, 2, "The pull changes sign at this share of the greatest depth nearby.")
    sharp_level: float = between(0.43, 0, 2, "That share rises by this for each octave by which the frame was refined.")
    reach: int = between(4, 1, 50, "How far that depth is looked for.")
    reflex_radius: int = between(2, 0, 50, "A central light reflex is closed up to this radius.")
    knee: float = between(22.4, 0.01, 100, "A vessel this deep has half the pull, so that noise has little.")
    sigma: float = between(0.334, 0, 10, "The blur that is applied first.")
    background_size: int = between(36, 8, 1000, "The width of the median that depths are measured from.")


def edge_force(green: Bytes, inside: Mask, zoom: float, refinement: float, settings: LocalEdge) -> Floats:
    """The force on each pixel: it grows with the depth, and is negative below a share of the vessel's own depth.

    Parameters
    ----------
    green : (H, W) bytes
        The green channel on the level set's grid.
    inside : (H, W) bool
        The field.
    zoom : float
        That grid's pixels to one working pixel.
    refinement : float
        From `Framing.refinement`. In a sharp photo the edge lies nearer to the vessel's middle.
    """

    def pixels(length: float) -> int:
        return round(length * zoom)

    if not settings.weight:
        return np.zeros(green.shape, np.float32)
    extended = extend_border(green, inside, pixels(4), pixels(settings.background_size / 2))
    darkness = blur(flatten(extended, inside, pixels(settings.background_size), 0.15), settings.sigma * zoom)
    depth = closing(np.maximum(darkness, 0), pixels(settings.reflex_radius))
    level = settings.level + settings.sharp_level * refinement
    return settings.weight * against_peak(depth, pixels(settings.reach), level, settings.knee)
