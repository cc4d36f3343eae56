"""Whole masks that the user supplies."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Bytes, Mask
from retivas.eye import SUPPLIED
from retivas.flags import Doubt, Flag
from retivas.imaging.outlines import Outline
from retivas.overrides.draft import Draft


@dataclass(frozen=True, eq=False)
class VesselMask:
    """A whole map in the codes of `retivas.io.masks`. Without classes, it leaves them to the network."""

    codes: Bytes
    has_classes: bool

    def apply(self, draft: Draft) -> None:
        draft.codes, draft.has_classes = self.codes * draft.field, self.has_classes
        draft.class_doubts, draft.has_own_vessels = None, True
        draft.origins |= dict.fromkeys(["vessels", "artery_vein"] if self.has_classes else ["vessels"], SUPPLIED)
        total = np.count_nonzero(self.codes)
        if outside := total - np.count_nonzero(draft.codes):
            share = f"{100 * outside / total:.2g} %"
            draft.doubts.append(
                Doubt(Flag.MASK_CLIPPED, f"{share} of your mask lay outside the field, and was cut off")
            )


@dataclass(frozen=True, eq=False)
class DiscMask:
    """An empty mask says that there is no disc."""

    mask: Mask

    def apply(self, draft: Draft) -> None:
        draft.set_disc(Outline.largest_in(self.mask), self.mask, SUPPLIED)
