"""One eye as HTML that needs no other file: a short form for notebooks, and a printable page."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from retivas.arrays import Bytes
from retivas.drawing.pictures import encode
from retivas.measure.panel import COLUMNS
from retivas.version import __version__

HEADLINES = {
    "eye": "Eye",
    "quality": "Quality",
    "crae_px": "CRAE, px",
    "crae_um": "CRAE, \N{MICRO SIGN}m",
    "crve_px": "CRVE, px",
    "crve_um": "CRVE, \N{MICRO SIGN}m",
    "avr": "AVR",
    "artery_tortuosity": "Artery tortuosity",
    "vein_tortuosity": "Vein tortuosity",
    "vessel_density": "Vessel density",
    "cup_disc_ratio": "Cup-to-disc ratio",
}
_LEGEND = (
    "Orange: arteries. Blue: veins. White: crossings, disc, cup, fovea, and rings at 2, 3 and 5 disc radii. "
    "Yellow: the widths behind CRAE and CRVE."
)
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; color: #16202a; max-width: 60em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em; overflow-wrap: anywhere } table { border-collapse: collapse; width: 100% }
td { border-bottom: 1px solid #d5dbe1; padding: .2em .6em } tr { break-inside: avoid }
h2 + table tr:first-child { font-weight: 600 }
@media print { body { margin: 0; font-size: 9pt } }
"""


def summary(overlay: Bytes, values: Mapping[str, Any], notes: Sequence[str]) -> str:
    source = "data:image/jpeg;base64," + base64.b64encode(encode(overlay)).decode()
    table = _table((title, values[name]) for name, title in HEADLINES.items() if values[name] is not None)
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1.5em;align-items:flex-start">'
        f'<img src="{source}" alt="The photo with its results" style="width:62%;min-width:18em">'
        f'<div style="flex:1;min-width:13em">{table}<p>{_LEGEND}</p>'
        + "".join(f"<p>Note: {escape(note)}</p>" for note in notes)
        + "</div></div>"
    )


def report_page(title: str, overlay: Bytes, values: Mapping[str, Any], notes: Sequence[str]) -> str:
    rows = (
        (column.meaning, values[name], unit.title, name)
        for column in COLUMNS
        for name, unit in column.units.items()
        if values[name] is not None
    )
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
        f"<h1>{escape(title)}</h1>{summary(overlay, values, notes)}<h2>All measurements</h2>"
        f"{_table([('Measurement', 'Value', 'Unit', 'Column'), *rows])}"
        f"<p>retivas {__version__}. Research software, not a medical device.</p></html>"
    )


def _table(rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        return f"<td>{escape(f'{value:.4g}' if isinstance(value, float) else str(value))}</td>"

    return "<table>" + "".join("<tr>" + "".join(map(cell, row)) + "</tr>" for row in rows) + "</table>"
