"""One eye as HTML that needs no other file: a short form for notebooks, and a printable page."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from retivas.arrays import Bytes
from retivas.drawing.pictures import encode
from retivas.measure.panel import COLUMNS
from retivas.version import __version__

PICTURE_SIDE = 1000  # of a report's overlay, whose outlines would be too fine to print if it were larger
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
    "Arteries are outlined in yellow and veins in blue. White marks across them are the widths behind CRAE and CRVE. "
    "The dashed rings lie at 2, 3 and 5 disc radii."
)
_LONG_NOTES = 1500  # letters, beyond which the notes are set smaller to stay on the page
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; color: #16202a; max-width: 60em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em } h1, th, li { overflow-wrap: anywhere } table { border-collapse: collapse; width: 100% }
td, th { border-bottom: 1px solid #d5dbe1; padding: .2em .6em; text-align: left } tr { break-inside: avoid }
.panel { break-before: page; margin-top: 2em }
@page { margin: 14mm }
@media print { body { margin: 0; font-size: 9pt } img { max-height: 120mm; object-fit: contain } }
"""


def summary(overlay: Bytes, values: Mapping[str, Any], notes: Sequence[str]) -> str:
    source = "data:image/jpeg;base64," + base64.b64encode(encode(overlay)).decode()
    rows = _rows((title, values[name]) for name, title in HEADLINES.items() if values[name] is not None)
    size = "80%" if sum(map(len, notes)) > _LONG_NOTES else "100%"
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1.5em;align-items:flex-start">'
        f'<img src="{source}" alt="The photo with its results" style="width:62%;min-width:18em">'
        f'<div style="flex:1;min-width:13em"><table>{rows}</table><p>{_LEGEND}</p></div></div>'
        f'<ul style="font-size:{size}">' + "".join(f"<li>{escape(note)}</li>" for note in notes) + "</ul>"
    )


def report_page(title: str, overlay: Bytes, values: Mapping[str, Any], notes: Sequence[str], full: bool = False) -> str:
    """One printed page. With ``full``, all measurements follow on further ones."""
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
        f"<h1>{escape(title)}</h1>{summary(overlay, values, notes)}"
        f"<p>retivas {__version__}. Research software, not a medical device.</p>"
        f"{_panel(title, values) if full else ''}</html>"
    )


def _panel(title: str, values: Mapping[str, Any]) -> str:
    """Browsers print a table's head on each of its pages, so the eye's name goes there."""
    rows = _rows(
        (column.meaning, values[name], unit.title, name)
        for column in COLUMNS
        for name, unit in column.units.items()
        if values[name] is not None
    )
    return (
        f'<table class="panel"><thead><tr><th colspan="4">{escape(title)}: all measurements</th></tr>'
        f"<tr><th>Measurement</th><th>Value</th><th>Unit</th><th>Column</th></tr></thead>{rows}</table>"
    )


def _rows(rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        return f"<td>{escape(f'{value:.4g}' if isinstance(value, float) else str(value))}</td>"

    return "".join("<tr>" + "".join(map(cell, row)) + "</tr>" for row in rows)
