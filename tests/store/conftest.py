import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import pytest
from PIL import Image

import retivas
from retivas.viewer.messages import Change, Judgement
from retivas.viewer.session import ReviewSession


@dataclass
class Study:
    """Photos and their output folder, used as a person would."""

    home: Path

    @property
    def photos(self):
        return self.home / "photos"

    @property
    def out(self):
        return self.home / "out"

    def run(self, *photos, **options):
        return {row["image"]: row for row in retivas.Cohort(photos or self.photos, self.out, jobs=1, **options)}

    def review(self, name, *edits, **judgement):
        session = ReviewSession(self.out)
        with closing(session.folder):
            for edit in edits:
                session.edit(name, Change(version=session.version(name), edit=edit))
            session.judge(name, Judgement(**judgement))
            session.save()
            return session.folder.row(name)


@pytest.fixture(scope="session")
def small_photo(photo):
    return cv2.resize(photo, (448, 448), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="session")
def study_of_two(tmp_path_factory, small_photo):
    study = Study(tmp_path_factory.mktemp("two"))
    study.photos.mkdir()
    for name, pixels in (("a.png", small_photo), ("b.png", small_photo[:, ::-1])):
        Image.fromarray(pixels).save(study.photos / name)
    study.run()
    return study.home


@pytest.fixture
def study(study_of_two, tmp_path, monkeypatch):
    """a.png and b.png, analysed. Later runs do their work in this process, which spares starting workers."""

    def in_batches(pool, items, count):
        yield from ([(item, pool.work(item))] for item in items)

    monkeypatch.setattr("retivas.batch.workers.WorkerPool.in_batches", in_batches)
    return Study(shutil.copytree(study_of_two, tmp_path / "study"))
