"""One eye, held in memory while it is looked at and corrected."""

from typing import Any

import numpy as np

from retivas.arrays import Points
from retivas.errors import RetivasError
from retivas.eye import Eye
from retivas.measure.curves import arc_length, arc_over_chord
from retivas.measure.panel import measure
from retivas.measure.panel.calibre import chosen_vessels
from retivas.measure.retina import VESSEL, Retina
from retivas.measure.vasculature import Segment
from retivas.overrides import Brush, Edit, apply_overrides, swap_of
from retivas.viewer.messages import Action, Swap, Undo


class OpenEye:
    def __init__(self, automatic: Eye) -> None:
        self.automatic = self.eye = automatic
        self.edits: list[Edit] = []

    @property
    def retina(self) -> Retina:
        return self.eye.retina

    @property
    def calibres(self) -> dict[str, Any]:
        """What a person waits for after an edit. The rest of the panel can follow."""
        return measure(self.retina, self.eye.info, ("crae", "crve", "avr")).values

    def show(self, edits: list[Edit]) -> None:
        """Only the new edits are applied, if the others already are."""
        done = len(self.edits) if edits[: len(self.edits)] == self.edits else 0
        self.eye, self.edits = apply_overrides(self.eye if done else self.automatic, edits[done:]), edits

    def edits_after(self, action: Action) -> list[Edit]:
        if isinstance(action, Undo) or self._swaps_back(action):
            return self.edits[:-1]
        return [*self.edits, self._swap(action) if isinstance(action, Swap) else action]

    def _swaps_back(self, edit: Action) -> bool:
        """A second click takes a swap back. Swapping anew would not, as the vessel has joined others since."""
        last = self.edits[-1] if self.edits else None
        if not (isinstance(edit, Swap) and edit.whole and isinstance(last, Brush) and last.action == "relabel"):
            return False
        segment = self.segment(edit.segment)
        middle = segment.points[len(segment.points) // 2]
        strokes = ((np.array(stroke.points) @ [1, 1j], stroke.width) for stroke in last.strokes)
        return segment.kind == last.label and any(np.abs(line - middle).min() < width / 2 for line, width in strokes)

    def _swap(self, swap: Swap) -> Brush:
        segment = self.segment(swap.segment)
        if segment.kind == VESSEL:
            raise RetivasError("this vessel has no class; paint it as an artery or a vein with the brush")
        if not swap.whole:
            return swap_of([segment])
        below = next(vessel for vessel in self.retina.vessels() if segment in vessel.segments).segments[:1]
        for each in below:
            below += each.daughters
        return swap_of(below)

    def segment(self, number: int) -> Segment:
        if not 0 <= number < len(segments := self.retina.segments()):
            raise RetivasError("there is no such vessel")
        return segments[number]

    def landmarks(self) -> dict[str, Any]:
        landmarks = self.retina.landmarks
        disc, cup = landmarks.disc, landmarks.cup
        return {
            "disc": disc and {"outline": _flat(disc.closed), "centre": disc.centre.tolist(), "diameter": disc.diameter},
            "cup": cup and _flat(cup.closed),
            "fovea": None if landmarks.fovea is None else landmarks.fovea.tolist(),
        }

    def shapes(self) -> dict[str, Any]:
        """Lines are flat lists: x, y, x, y."""
        retina = self.retina
        numbers = {segment: number for number, segment in enumerate(retina.segments())}
        segments = [
            {
                "kind": segment.kind,
                "vessel": vessel_number,
                "parent": segment.parent and numbers[segment.parent],
                "line": _flat(np.append(segment.points[:-1:4], segment.points[-1])),
                "marks": _flat(segment.stations.edges),
                "reach": round(segment.mask_width / 2, 1),
            }
            for vessel_number, vessel in enumerate(retina.vessels())
            for segment in vessel.segments
        ]
        calibre_vessels = [
            {"kind": vessel.segment.kind, "width": vessel.width, "marks": _flat(vessel.stations.edges)}
            for vessel in chosen_vessels(retina)
        ]
        return {"segments": segments, "calibreVessels": calibre_vessels}

    def details(self, number: int, place: complex) -> dict[str, Any]:
        """A segment's figures, and its profile nearest to a place."""
        segment = self.segment(number)
        vessel, stations = next(each for each in self.retina.vessels() if segment in each.segments), segment.stations
        figures = {
            "kind": segment.kind,
            "width": segment.width,
            "tortuosity": arc_over_chord(vessel.points),
            "length": arc_length(vessel.points),
        }
        if not segment.width:
            return figures
        at = int(np.abs(stations.places - place).argmin())
        way = np.diff(stations.edges[at])[0] / stations.widths[at]
        edges = ((stations.edges[at] - stations.places[at]) / way).real
        return figures | {
            "profile": stations.profiles[at].astype(float).round(1).tolist(),
            "edges": edges.tolist(),
            "step": stations.steps[at],
            "at": _flat(stations.edges[at]),
        }


def _flat(points: Points) -> list[float]:
    return np.ascontiguousarray(points).view(float).ravel().round(1).tolist()
