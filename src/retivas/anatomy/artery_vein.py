"""Give each branch of the vessel tree one class, from the network's opinion of it and of the branches it joins."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.anatomy.branches import Branches, find_branches
from retivas.arrays import Bytes, Floats, Integers, Mask
from retivas.imaging.frame import Frame
from retivas.io.masks import ARTERY_BIT, VEIN_BIT

_SURE_LOGIT = 3.0  # a pixel this sure keeps its own class: it is where two vessels touch and share one centreline
_COUPLING = 200.0  # a straight continuation counts as much as this many pixels of a branch's own centreline
_FORK_SHARE = 0.2  # of that, for any two arms of a fork
_CROSSING_SHARE = 0.5  # of that, pushing two vessels that cross towards opposite classes
_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class Classes:
    """Logits on a working frame, for artery against vein and for crossings."""

    frame: Frame
    artery: Floats
    crossing: Floats

    def codes(self, vessels: Mask) -> Bytes:
        """Every pixel of a mask of the photo's size as artery, vein or both."""
        codes = np.where(self.artery > 0, np.uint8(ARTERY_BIT), np.uint8(VEIN_BIT))
        codes[self.crossing > 0] = ARTERY_BIT | VEIN_BIT
        return self.frame.to_photo(codes, smooth=False) * vessels

    def artery_chance(self, vessels: Mask) -> Floats:
        return self.frame.to_photo(0.5 + 0.5 * np.tanh(self.artery / 2), smooth=False) * vessels


def classify(vessels: Mask, frame: Frame, class_logits: Floats) -> Classes:
    """Classify a mask of the photo's size, given the network's logits for ``frame``."""
    artery, crossing = (cv2.resize(plane, frame.shape[::-1]) for plane in class_logits)
    branches = find_branches(frame.to_working(vessels * np.uint8(255)) > 90)
    if branches.count:
        crossed = 0.5 + 0.5 * np.tanh(crossing[tuple(branches.places.T)] / 2)
        voted = _spread(_vote(branches, artery, crossed)[branches.owners], branches.points, frame.shape)
        artery = np.where(np.abs(artery) > _SURE_LOGIT, artery, voted)
    return Classes(frame, artery, crossing)


def _spread(values: Floats, points: Integers, shape: tuple[int, int]) -> Floats:
    """Give every pixel the value of the nearest point. Half the resolution is enough for that."""
    coarse, cells = np.zeros([(side + 1) // 2 for side in shape], np.float32), tuple(points.T // 2)
    is_free = np.ones(coarse.shape, np.uint8)
    coarse[cells], is_free[cells] = values, 0
    _, nearest = cv2.distanceTransformWithLabels(is_free, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return cv2.resize(coarse[is_free == 0].take(nearest - 1), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _vote(branches: Branches, logits: Floats, crossed: Floats) -> Floats:
    """Each branch's mean logit, pulled towards those of its continuations. Short branches give way the most."""
    size, owners = branches.count + 1, branches.owners
    length = np.bincount(owners, minlength=size) + 1e-9
    evidence = np.bincount(owners, logits[tuple(branches.points.T)].clip(-_SURE_LOGIT, _SURE_LOGIT), size)
    alike = np.maximum(branches.straightness.clip(0) ** 6, _FORK_SHARE * (branches.arms <= 3) * (1 - crossed))
    opposed = _CROSSING_SHARE * crossed * (np.abs(branches.straightness) < 0.7)
    strength = np.tile(_COUPLING * (alike - opposed), 2)
    here, there = np.vstack([branches.meetings, branches.meetings[:, ::-1]]).T
    weight = length + np.bincount(here, np.abs(strength), size)
    opinion = evidence / length
    for _ in range(_ROUNDS):
        opinion = (evidence + np.bincount(here, strength * opinion[there], size)) / weight
    return opinion
