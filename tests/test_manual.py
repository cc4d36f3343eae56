"""The manual's examples run, and its generated page is current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import viewer

import retivas

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_examples(page, retivas_command, tmp_path, monkeypatch):
    """A command with a placeholder in capitals cannot run, but its options must exist."""
    monkeypatch.chdir(tmp_path)
    assert retivas_command("example").status == 0
    for language, text in blocks(page):
        if language == "python":
            exec(text, {"__name__": "__main__"})
        elif language == "text" and text.startswith("image,"):
            Path("manifest.csv").write_text(text)
        for line in re.findall(r"^retivas (.*)", text, re.MULTILINE) if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if re.search(r"\b[A-Z]{3,}\b|my_", " ".join(words)):
                known = retivas_command(words[0], "--help").out
                assert all(option in known for option in re.findall(r"--[a-z-]+", " ".join(words)))
            elif words[0] == "view":
                with viewer(words[1]) as (address, _):
                    assert address.startswith("http://127.0.0.1:")
            elif ">" in words:
                Path(words[-1]).write_text(retivas_command(*words[:-2]).out)
            else:
                assert retivas_command(*words).status == 0, line


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)[^)]*\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings], (
                    page.name,
                    anchor,
                )


def test_the_panels_page_is_current():
    assert runpy.run_path(ROOT / "docs" / "make.py")["panel_page"]() == (ROOT / "docs" / "panel.md").read_text(
        encoding="utf-8"
    )


def test_a_method_and_a_measurement_take_one_file_and_one_line(tmp_path):
    package = shutil.copytree(Path(retivas.__file__).parent, tmp_path / "retivas")
    method, measurement = (text for language, text in blocks(ROOT / "CONTRIBUTING.md") if language == "python")
    for path, code, opening, line in (
        (package / "methods" / "dark.py", method, "METHODS = {", '"dark": "retivas.methods.dark",'),
        (package / "measure" / "panel" / "length.py", measurement, "_MODULES = (", '"length",'),
    ):
        path.write_text(code)
        registry = path.with_name("__init__.py")
        registry.write_text(registry.read_text(encoding="utf-8").replace(opening, opening + line), encoding="utf-8")
    code = "import retivas; print(retivas.analyze('retivas/cli/example.jpg', 'dark').measurements['vein_length_px'])"
    length = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert float(length) > 3000
