"""Tell arteries from veins with the whole tree in view: a graph network corrects the vessel network's classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retivas.anatomy.class_doubts import LEVELS, ClassDoubts
from retivas.anatomy.pieces import cut_into_pieces
from retivas.anatomy.tree_inputs import Evidence, describe
from retivas.arrays import Bytes, Floats, Integers, Mask, Points
from retivas.imaging.frame import Frame
from retivas.imaging.logistic import to_chance
from retivas.imaging.morphology import dilate
from retivas.imaging.outlines import Outline
from retivas.imaging.sampling import values_at
from retivas.io.masks import ARTERY_BIT, VEIN_BIT
from retivas.io.models import Model

_SURE_LOGIT = 1.5  # only a pixel this sure may differ from its branch, as where two vessels share one centreline
_CELL = 4  # working pixels
_FEWEST_PIECES = 40  # the graph network knows whole trees, and is unreliable on a few loose lines
_MOST_PIECES = 6000  # five times a large eye's; more is noise, and would take minutes


@dataclass(frozen=True, eq=False)
class Classes:
    """Logits on a working frame, for artery against vein and for crossings."""

    frame: Frame
    artery: Floats
    crossing: Floats
    doubts: ClassDoubts

    def codes(self, vessels: Mask) -> Bytes:
        """Every pixel of a mask of the photo's size as artery, vein or both."""
        is_crossing = self.crossing > 0
        is_artery = self.artery > 0
        arteries, veins = (each.view(np.uint8) for each in (is_artery | is_crossing, ~is_artery | is_crossing))
        codes = arteries * np.uint8(ARTERY_BIT) | veins * np.uint8(VEIN_BIT)
        on_photo = self.frame.to_photo(codes, smooth=False)
        on_photo *= vessels.view(np.uint8)
        return on_photo

    def artery_chance(self, vessels: Mask) -> Floats:
        return self.frame.to_photo(to_chance(self.artery), smooth=False) * vessels

    def chances_along(self, centrelines: Sequence[Points]) -> Floats:
        """That the vessel with each centreline, in the photo's pixels, is an artery. Crossings have little say."""
        points = np.concatenate([np.empty(0, complex), *centrelines])
        owners = np.repeat(np.arange(len(centrelines)), [len(line) for line in centrelines])
        places = self.frame.points_to_working(points[:, None].view(float)).view(complex)[:, 0]
        weights = to_chance(-values_at(self.crossing, places)) + 1e-3
        return np.bincount(owners, weights * to_chance(values_at(self.artery, places))) / np.bincount(owners, weights)


def classify(model: Model, vessels: Mask, frame: Frame, class_logits: Floats, disc: Outline | None) -> Classes:
    """``vessels`` and ``disc`` are in the photo's pixels. The vessel network's logits are for ``frame``."""
    cover = frame.to_working(vessels.view(np.uint8) * np.uint8(255))
    disc = disc and Outline(frame.points_to_working(disc.points))
    evidence = Evidence.of(cover > 90, class_logits, disc, frame.diameter)
    pixels = np.flatnonzero(dilate(cover, 1) > 0)
    rows = pixels // frame.shape[1]
    columns = pixels - rows * frame.shape[1]  # several times as fast as np.divmod
    pieces, artery = cut_into_pieces(evidence.vessels), evidence.artery
    if 0 < len(pieces) <= _MOST_PIECES:
        offset, gain = np.zeros(len(pieces)), np.ones(len(pieces))
        if len(pieces) >= _FEWEST_PIECES:
            offset, gain, _ = model(*describe(pieces, evidence))
        on_centrelines = offset[pieces.owners] + gain[pieces.owners] * values_at(artery, pieces.points)
        branches = pieces.branches[pieces.owners]
        of_branch = np.bincount(branches, on_centrelines) / np.bincount(branches)

        owners = pieces.nearest(frame.shape, rows, columns)
        own = offset.take(owners) + gain.take(owners) * artery.take(pixels)
        artery.put(pixels, np.where(np.abs(own) > _SURE_LOGIT, own, of_branch[pieces.branches].take(owners)))
    return Classes(frame, artery, evidence.crossing, _doubts(frame, rows, columns, artery.take(pixels)))


def _doubts(frame: Frame, rows: Integers, columns: Integers, logits: Floats) -> ClassDoubts:
    """The mean over each cell's vessel pixels."""
    height, width = (-(-side // _CELL) for side in frame.shape)
    cells = rows // _CELL * width + columns // _CELL
    counts, sums = (np.bincount(cells, each, height * width) for each in (None, to_chance(-np.abs(logits))))
    grid = np.rint(LEVELS * sums / counts.clip(1)).astype(np.uint8).reshape(height, width)
    x, y = frame.points_to_photo([(_CELL - 1) / 2] * 2).tolist()
    return ClassDoubts(grid, (x, y), _CELL * frame.field.diameter / frame.diameter)
