"""The table with a row for each segment."""

from collections.abc import Sequence
from typing import Any

from retivas.measure.calibre_vessels import chosen_vessels
from retivas.measure.curves import arc_length, arc_over_chord
from retivas.measure.retina import Retina

COLUMNS = {
    "segment": ("", "Its number within the photo, from 1"),
    "parent": ("", "The segment from which it leaves; empty at the disc or at a loose end"),
    "vessel": ("", "The number of the vessel that it is part of, followed through junctions"),
    "kind": ("", "artery or vein; vessel if it has no class"),
    "start_x_px": ("pixels", "The end nearer the disc, to the right. A side branch starts at its trunk's edge"),
    "start_y_px": ("pixels", "The same, downwards"),
    "end_x_px": ("pixels", "The other end, to the right"),
    "end_y_px": ("pixels", "The same, downwards"),
    "start_disc_radii": ("disc radii", "The start's distance from the disc's centre; empty with no disc"),
    "length_px": ("pixels", "Along the centreline"),
    "length_um": ("micrometres", "Along the centreline"),
    "width_px": ("pixels", "The median full width at half depth, before blur; empty if it has no stations"),
    "width_um": ("micrometres", "The same"),
    "stations": ("count", "The places at which its width could be measured"),
    "tortuosity": ("ratio", "Arc over chord; empty for a loop"),
    "calibre_width_px": (
        "pixels",
        "Its width in zone B, on the first segment there of each vessel chosen for CRAE or CRVE",
    ),
    "calibre_share": ("ratio", "How much that vessel counts, up to 1; one that counts under 0.3 is not listed"),
    "artery_chance": ("ratio", "That its vessel is an artery; empty for supplied classes, and in a corrected eye"),
}


def describe_segments(
    retina: Retina, pixel_size_um: float | None, artery_chances: Sequence[float | None]
) -> list[dict[str, Any]]:
    disc, numbers = retina.landmarks.disc, {segment: number for number, segment in enumerate(retina.segments(), 1)}
    chosen = {vessel.segment: vessel for vessel in chosen_vessels(retina)}
    rows = []
    for vessel_number, vessel in enumerate(retina.vessels(), 1):
        for segment in vessel.segments:
            start, end, length = complex(segment.points[0]), complex(segment.points[-1]), arc_length(segment.points)
            values = (
                numbers[segment],
                segment.parent and numbers[segment.parent],
                vessel_number,
                segment.kind,
                *(start.real, start.imag, end.real, end.imag),
                disc and float(retina.disc_radii(start)),
                *(length, pixel_size_um and length * pixel_size_um),
                *(segment.width, pixel_size_um and segment.width and segment.width * pixel_size_um),
                len(segment.stations.widths),
                arc_over_chord(segment.points),
                *((chosen[segment].width, chosen[segment].share) if segment in chosen else (None, None)),
                artery_chances[vessel_number - 1],
            )
            rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows
