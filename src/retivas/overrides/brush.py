"""Strokes on the artery/vein map."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import cv2
import numpy as np
from annotated_types import Len

from retivas.arrays import Bytes, Mask, Points
from retivas.eye import EDITED
from retivas.imaging.strokes import draw_stroke, nearest_on_line
from retivas.io.masks import UNKNOWN
from retivas.overrides.choices import Swap
from retivas.overrides.draft import Draft
from retivas.overrides.places import Stroke
from retivas.overrides.swapped_map import BITS, BOTH_BITS, with_swapped

if TYPE_CHECKING:
    from retivas.measure.vasculature import Segment

_CODES = BITS | {"vessel": UNKNOWN, "background": 0}
_LONGEST_CROSSING = 3  # times both widths together, which two vessels share if they cross at 20 degrees


@dataclass(frozen=True)
class Brush:
    """``draw`` gives the label to what the strokes cover in the field, and makes a crossing across the other class.

    Earlier releases stored the other two, whose strokes are up to two pixels wider than they say. ``paint`` gives the
    label to all that they cover, and ``relabel`` only to vessels of the other class.
    """

    action: Literal["draw", "paint", "relabel"]
    label: Literal["artery", "vein", "vessel", "background"]
    strokes: Annotated[list[Stroke], Len(1, 10_000)]

    def apply(self, draft: Draft) -> None:
        if self.label != "background":
            self._take_in_swaps(draft)
        draft.has_classes |= self.label in BITS
        draft.origins |= {"vessels": EDITED, "artery_vein": EDITED}
        corners = np.vstack([np.add(each.points, sign * each.width) for each in self.strokes for sign in (-1, 1)])
        left, top = corners.min(axis=0).astype(int).clip(0, draft.codes.shape[::-1])
        right, bottom = (corners.max(axis=0) + 1).astype(int).clip(0, draft.codes.shape[::-1])
        window, code = draft.codes[top:bottom, left:right], _CODES[self.label]
        if not window.size:
            return
        covered = self._covered(window.shape, complex(left, top))
        if draft.class_doubts:
            draft.class_doubts = draft.class_doubts.settled(covered, complex(left, top))
        if self.action == "relabel":
            covered &= window == BOTH_BITS ^ code
        if self.action == "draw":
            covered &= draft.field[top:bottom, left:right]
        crossed = self._crossed(window, covered) if self.action == "draw" and self.label in BITS else None
        window[covered] = code
        if crossed is not None:
            window[crossed] = BOTH_BITS

    def _covered(self, shape: tuple[int, ...], corner: complex) -> Mask:
        covered = np.zeros(shape, np.uint8)
        for stroke in self.strokes:
            line = stroke.line - corner
            if self.action == "draw":
                draw_stroke(covered.view(bool), line, stroke.width)
            else:
                line = np.append(line, line[-1])  # so that one point makes a dot
                sixteenths = np.rint(16 * np.column_stack([line.real, line.imag])).astype(np.int32)
                cv2.polylines(covered, [sixteenths], False, (1,), max(1, round(stroke.width)), shift=4)
        return covered.view(bool)

    def _crossed(self, window: Bytes, covered: Mask) -> Mask:
        """Where the strokes run across the other class. A stroke along such a vessel gives it the new class."""
        others = (window & (BOTH_BITS ^ BITS[self.label]) > 0).view(np.uint8)
        radii = cv2.distanceTransform(np.pad(others, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        count, patches, boxes, _ = cv2.connectedComponentsWithStats(others * covered)
        widest = np.zeros(count)
        np.maximum.at(widest, patches[covered].astype(int), 2 * radii[covered])
        spans = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
        width = max(stroke.width for stroke in self.strokes)
        length = sum(np.abs(np.diff(stroke.line)).sum() for stroke in self.strokes)
        is_crossing = (spans <= _LONGEST_CROSSING * (width + widest)) & (spans < length)
        is_crossing[0] = False
        return is_crossing[patches.astype(int)]

    def _take_in_swaps(self, draft: Draft) -> None:
        """A swapped vessel that the brush touches enters the map with its new class, so the two are traced as one."""
        swaps = [choice for choice in draft.choices if isinstance(choice, Swap)]
        if not any(self._touches(stroke.line, stroke.width) for swap in swaps for stroke in swap.strokes):
            return
        segments = draft.traced().segments()
        swapped = [segment for segment, grade in zip(segments, draft.grades(), strict=True) if grade.is_swapped]
        roots = {segment: _root_among(swapped, segment) for segment in swapped}
        touched = {roots[segment] for segment in swapped if self._touches(segment.points[::2], segment.mask_width)}
        before = draft.codes
        draft.codes = with_swapped(before, segments, [segment for segment in swapped if roots[segment] in touched])
        if draft.class_doubts:
            draft.class_doubts = draft.class_doubts.settled(draft.codes != before, 0j)
        draft.choices = [choice for choice in draft.choices if not isinstance(choice, Swap)]
        draft.choices += [Swap.of([segment]) for segment in swapped if roots[segment] not in touched]

    def _touches(self, line: Points, width: float) -> bool:
        gaps = (np.abs(nearest_on_line(each.line, line) - line).min() - each.width / 2 for each in self.strokes)
        return min(gaps) <= width / 2 + 2


def _root_among(members: list[Segment], segment: Segment) -> Segment:
    while segment.parent and segment.parent in members:
        segment = segment.parent
    return segment
