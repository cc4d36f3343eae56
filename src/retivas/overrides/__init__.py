"""What a person puts in place of the automatic result: their own masks, and the viewer's edits.

Each override says what lies where in the photo, and `apply_overrides` lays them over an eye in order. The edits are
stored as JSON, whose fields and limits are those that their classes declare. A released action keeps its meaning.
"""

from collections.abc import Sequence

from retivas.eye import Eye
from retivas.overrides.brush import Brush
from retivas.overrides.choices import Daughters, Swap, Tick, Width
from retivas.overrides.draft import Draft
from retivas.overrides.landmarks import Cup, Disc, Fovea, SuppliedFovea
from retivas.overrides.masks import DiscMask, VesselMask
from retivas.overrides.places import Stroke

__all__ = [
    "Brush",
    "Cup",
    "Daughters",
    "Disc",
    "DiscMask",
    "Draft",
    "Edit",
    "Fovea",
    "Override",
    "Stroke",
    "SuppliedFovea",
    "Swap",
    "Tick",
    "VesselMask",
    "Width",
    "apply_overrides",
]

type Edit = Brush | Disc | Cup | Fovea | Swap | Tick | Daughters | Width
type Override = VesselMask | DiscMask | Edit


def apply_overrides(eye: Eye, overrides: Sequence[Override]) -> Eye:
    if not overrides:
        return eye
    draft = Draft(eye)
    for override in overrides:
        override.apply(draft)
    return draft.eye()
