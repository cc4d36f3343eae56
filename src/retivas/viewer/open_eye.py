"""One eye, held in memory while it is looked at and corrected."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from retivas.arrays import Points
from retivas.errors import RetivasError
from retivas.io.photos import Photo
from retivas.measure.curves import arc_length, arc_over_chord
from retivas.measure.panel import measure
from retivas.measure.panel.calibre import chosen_vessels
from retivas.measure.retina import VESSEL
from retivas.measure.vasculature import Segment
from retivas.store.corrections import Corrections
from retivas.store.edits import apply_edits, swap_of
from retivas.store.eyes import restore
from retivas.store.records import Record, digest
from retivas.viewer.messages import Change, Swap, Undo


class OpenEye:
    def __init__(self, folder: Path, name: str, record: Record, photo: Photo) -> None:
        self.folder, self.name, self.record, self.photo = folder, name, record, photo
        self._automatic, self.facts = restore(folder, name, record.row, photo)
        self.corrections, self.retina = Corrections(record.sha256), self._automatic

    def adopt(self, stored: Corrections) -> None:
        """Follow what is on disk, where another viewer may have been at work."""
        if stored.edits != self.corrections.edits:
            self.retina = apply_edits(self._automatic, stored.edits)
        self.corrections = stored

    @property
    def version(self) -> str:
        return digest(self.corrections.basis(self.record))

    @property
    def measured(self) -> tuple[dict[str, Any], tuple[str, ...]]:
        return measure(self.retina, self.facts)

    @property
    def calibres(self) -> dict[str, Any]:
        """What a person waits for after an edit. The rest of the panel can follow."""
        return measure(self.retina, self.facts, ("crae", "crve", "avr"))[0]

    def change(self, change: Change) -> None:
        """The edit is on disk before anything shows it."""
        if change.version != self.version:
            raise RetivasError("this eye was changed elsewhere; it has been loaded again")
        if isinstance(change.edit, Undo) or self._swaps_back(change.edit):
            edits = self.corrections.edits[:-1]
            retina = apply_edits(self._automatic, edits)
        else:
            edit = self._swap(change.edit) if isinstance(change.edit, Swap) else change.edit.model_dump(mode="json")
            edits, retina = [*self.corrections.edits, edit], apply_edits(self.retina, [edit])
        corrections = replace(self.corrections, edits=edits)
        corrections.write(self.folder, self.name)
        self.corrections, self.retina = corrections, retina

    def _swaps_back(self, edit: object) -> bool:
        """A second click takes a swap back. Swapping anew would not, as the vessel has joined others since."""
        last = self.corrections.edits[-1] if self.corrections.edits else {}
        if not (isinstance(edit, Swap) and edit.whole and last.get("action") == "relabel"):
            return False
        segment = self.segment(edit.segment)
        middle = segment.points[len(segment.points) // 2]
        strokes = ((np.array(stroke["points"]) @ [1, 1j], stroke["width"]) for stroke in last["strokes"])
        return segment.kind == last["label"] and any(np.abs(line - middle).min() < width / 2 for line, width in strokes)

    def _swap(self, swap: Swap) -> Any:
        segment = self.segment(swap.segment)
        if segment.kind == VESSEL:
            raise RetivasError("this photo has no artery/vein map; paint arteries and veins with the brush")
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
        layout = self.retina.layout
        disc, cup = layout.disc, layout.cup
        return {
            "disc": disc and {"outline": _flat(disc.closed), "centre": disc.centre.tolist(), "diameter": disc.diameter},
            "cup": cup and _flat(cup.closed),
            "fovea": None if layout.fovea is None else layout.fovea.tolist(),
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
            {"kind": vessel.stretch.segments[0].kind, "width": vessel.width, "marks": _flat(vessel.stations.edges)}
            for vessel in chosen_vessels(retina)
        ]
        return {"version": self.version, "segments": segments, "calibreVessels": calibre_vessels}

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
