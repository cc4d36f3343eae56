import csv
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import drawn
import pytest
from skimage.data import retina

import retivas
from retivas.cli import main

# The tests run in two processes, whose thread pools would only compete.
os.environ["OMP_NUM_THREADS"] = "1"
cv2.setNumThreads(1)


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


@pytest.fixture(scope="session")
def photo():
    """The example photo, a left eye, at 800 pixels."""
    pixels = cv2.resize(retina(), (800, 800), interpolation=cv2.INTER_AREA)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def analyzed(photo):
    return retivas.analyze(photo)


@pytest.fixture(scope="session")
def read_table():
    def read(folder, name="results.csv"):
        with (folder / name).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    return read


@pytest.fixture
def released(tmp_path):
    """Photos, and folders that the released versions wrote. tests/store/test_migrate.py says what is in them."""
    shutil.unpack_archive(Path(__file__).parent / "store" / "released.zip", tmp_path / "released")
    return tmp_path / "released"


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
