import sys
from pathlib import Path
from types import SimpleNamespace

import drawn
import pytest

from retivas.cli import main


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def eye():
    pixels, vessels, field = drawn.eye()
    pixels.flags.writeable = False
    return SimpleNamespace(pixels=pixels, vessels=vessels, field=field)


@pytest.fixture
def retivas_command(monkeypatch, capfd):
    """Run the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["retivas", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
