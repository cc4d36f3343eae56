import shutil
import subprocess
import sys
from contextlib import contextmanager

import cv2
import pytest
from PIL import Image

import retivas


@pytest.fixture(scope="session")
def study_once(tmp_path_factory, photo):
    home = tmp_path_factory.mktemp("study")
    (home / "photos").mkdir()
    for name, pixels in (("a.png", photo), ("b <img src=x onerror=alert(1)>.png", cv2.blur(photo[:, ::-1], (13, 13)))):
        Image.fromarray(pixels).save(home / "photos" / name)
    (home / "photos" / "c.jpg").touch()
    list(retivas.Cohort(home / "photos", home / "out"))
    return home


@pytest.fixture
def out(study_once, tmp_path):
    return shutil.copytree(study_once, tmp_path / "study") / "out"


@pytest.fixture
def viewer():
    @contextmanager
    def start(folder):
        """Yields the printed address and the process."""
        command = [sys.executable, "-m", "retivas", "view", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().strip(), process
            finally:
                process.terminate()

    return start
