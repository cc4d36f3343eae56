"""Write panel.md and its pictures from the measurements' definitions, and with --viewer the viewer's picture.

python docs/make.py [--viewer]
"""

import inspect
import sys
import tempfile
from importlib import resources
from pathlib import Path

import cv2

import retivas
from retivas.drawing.overlay import YELLOW, draw_lines
from retivas.drawing.pictures import in_grey
from retivas.measure.panel import MODULES

DOCS, EXAMPLE = Path(__file__).parent, Path(str(resources.files("retivas.cli") / "example.jpg"))
OPENING = """# The panel

Every measurement that `retivas analyze` gives; [Measuring](measuring.md) explains the methods behind them. `KIND` is
`artery`, `vein` or `vessel`, which is both. A column for zone B or C has `_b` or `_c` before its unit, unless that zone
is the first one listed: so `crae_px` and `crae_c_px`, but `vein_width_px` and `vein_width_b_px`. A length on the
retina has a twin in micrometres, with `um` for `px`. [The output folder](output.md#resultscsv) has the other columns, such as `eye`.
`docs/make.py` writes this page.
"""


def pictures_of(module):
    """By name, the first measurement that has each kind of marks."""
    first = {each.marks: each for each in reversed(module.MEASUREMENTS)}
    return {next(each.columns()).stem: each for each in module.MEASUREMENTS if first[each.marks] is each}


def panel_page():
    lines = [OPENING]
    for module in MODULES:
        title = module.__name__.rpartition(".")[2].capitalize()
        lines += [
            f"## {title}\n",
            f"{inspect.getdoc(module)}\n",
            "| Column | Unit | Zones | Meaning | Formula |",
            "|---" * 5 + "|",
        ]
        for each in module.MEASUREMENTS:
            kind = "KIND" if len(each.kinds) > 1 else each.kinds[0]
            meaning = each.meaning.format(kind="vessels", zone="the zone")
            zones = ", ".join(zone.title.removeprefix("the ").removeprefix("zone ") for zone in each.zones)
            name = each.name.format(kind=kind) + each.unit.suffix
            lines.append(f"| `{name}` | {each.unit.title} | {zones} | {meaning} | {each.formula} |")
        lines += ["", " ".join(f'![{name}](pictures/{name}.jpg "{name}")' for name in pictures_of(module)), ""]
    return "\n".join(lines)


def draw_panel():
    eye = retivas.analyze(EXAMPLE)
    for module in MODULES:
        for name, each in pictures_of(module).items():
            picture = in_grey(eye.photo.pixels, 480)
            draw_lines(picture, each.marks(eye.retina, each.kinds[0], each.zones[0]), 480 / eye.photo.shape[1], YELLOW)
            (DOCS / "pictures" / f"{name}.jpg").write_bytes(
                cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 82])[1]
            )


def photograph_viewer():
    sys.path.insert(0, str(DOCS.parent / "tests"))
    from browsing import browser_page, on_screen, page_state, viewer, wait_for_eye

    with tempfile.TemporaryDirectory() as folder:
        list(retivas.Cohort(EXAMPLE, out := Path(folder, "out")))
        with browser_page() as page, viewer(out) as (address, _):
            page.goto(address)
            page.click("#photos tbody tr")
            wait_for_eye(page)
            page.keyboard.press("j")
            page.mouse.move(*on_screen(page, *page_state(page, "state.selected")))
            page.wait_for_selector("#tip")
            page.screenshot(path=DOCS / "pictures" / "viewer.jpg", quality=88)


if __name__ == "__main__":
    (DOCS / "panel.md").write_text(panel_page(), encoding="utf-8")
    draw_panel()
    if "--viewer" in sys.argv:
        photograph_viewer()
