import shutil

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
