"""A person's corrections to one eye. Each says what lies where in the photo, so it also fits a later run's result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import cv2
import numpy as np

from retivas.arrays import Bytes
from retivas.imaging.outlines import Outline
from retivas.io.masks import ARTERY_BIT, UNKNOWN, VEIN_BIT
from retivas.measure.retina import ARTERY, VEIN, VESSEL, Retina
from retivas.measure.vasculature import Segment

Edit: TypeAlias = Mapping[str, Any]
LABELS = {ARTERY: ARTERY_BIT, VEIN: VEIN_BIT, VESSEL: UNKNOWN, "background": 0}


def swap_of(segments: Sequence[Segment]) -> Edit:
    """The edit that gives segments of one kind the other."""
    strokes = []
    for segment in segments:
        is_joined = segment.parent is not None and segment.parent in segments
        start = [segment.parent.end] if segment.parent and is_joined else []
        points = np.concatenate([start, segment.points[::4], segment.points[-1:]])
        strokes.append(
            {
                "width": round(1.5 * segment.mask_width + 4, 1),
                "points": np.column_stack([points.real, points.imag]).round(1).tolist(),
            }
        )
    return {"action": "relabel", "label": VEIN if segments[0].kind == ARTERY else ARTERY, "strokes": strokes}


def apply_edits(retina: Retina, edits: Sequence[Edit]) -> Retina:
    """``paint`` and ``relabel`` have a label and strokes. ``disc`` has x, y and diameter, and ``fovea`` x and y."""
    if not edits:
        return retina
    layout = retina.layout
    codes = retina.any_codes.copy()
    for edit in edits:
        if edit["action"] in ("paint", "relabel"):
            _stroke(codes, edit)
            continue
        place = np.array([edit["x"], edit["y"]], float)
        if edit["action"] == "fovea":
            layout = replace(layout, fovea=place)
        else:
            disc, cup = layout.disc or Outline.circle(place, edit["diameter"]), layout.cup
            disc = Outline(place + (disc.points - disc.centre) * edit["diameter"] / disc.diameter)
            layout = replace(layout, disc=disc, cup=cup if cup and disc.holds(cup) else None)
    has_classes = retina.codes is not None or any(edit.get("label") in (ARTERY, VEIN) for edit in edits)
    return replace(retina, vessel_mask=codes > 0, codes=codes if has_classes else None, layout=layout)


def _stroke(codes: Bytes, edit: Edit) -> None:
    lines = [(np.array(stroke["points"], float), stroke["width"]) for stroke in edit["strokes"]]
    corners = np.vstack([points + sign * width for points, width in lines for sign in (-1, 1)])
    (left, top), (right, bottom) = (
        each.astype(int).clip(0, codes.shape[::-1]) for each in (corners.min(0), corners.max(0) + 1)
    )
    window, label = codes[top:bottom, left:right], LABELS[edit["label"]]
    if not window.size:
        return
    covered = np.zeros_like(window)
    for points, width in lines:
        fixed = np.rint(16 * (np.vstack([points, points[-1:]]) - [left, top])).astype(np.int32)
        cv2.polylines(covered, [fixed], False, (1,), max(1, round(width)), shift=4)
    if edit["action"] == "relabel":
        covered &= (window == (ARTERY_BIT | VEIN_BIT) ^ label).view(np.uint8)
    window[covered.view(bool)] = label
