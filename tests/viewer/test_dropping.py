from contextlib import closing

import cv2
import pytest

import retivas
from retivas.viewer.dropping import drop
from retivas.viewer.messages import Judgement
from retivas.viewer.session import ReviewSession


@pytest.fixture
def session(out):
    session = ReviewSession(out)
    with closing(session.folder):
        yield session
        session.save()


@pytest.fixture(scope="module")
def small(photo):
    """Two different photos as files."""
    pixels = cv2.resize(photo[..., ::-1], (400, 400), interpolation=cv2.INTER_AREA)
    return [cv2.imencode(".png", each)[1].tobytes() for each in (pixels, cv2.flip(pixels, 1))]


def test_folder_names_are_kept_and_a_photo_gets_one_row(session, out, small, read_table):
    one, other = small
    drops = [("P1/left.png", one), ("../../P2/left.png", one), ("P1/left.png", other)]
    names = [drop(session, *each, {}) for each in drops]
    assert names == ["dropped/P1/left.png", "dropped/P2/left.png", "dropped/P1/left (2).png"]
    assert [drop(session, *each, {}) for each in drops] == names
    assert drop(session, "a.png", (out.parent / "photos" / "a.png").read_bytes(), {}) == "a.png"
    session.save()
    cohort = retivas.Cohort(out.parent / "photos" / "a.png", out, jobs=1)
    assert sorted(row["image"] for row in cohort) == ["a.png", *sorted(names)]


def test_a_broken_file_keeps_its_row_but_not_its_content(session, out, small, read_table):
    assert drop(session, "P1/patients.xlsx", b"Jane Doe", {}) is None
    name = drop(session, "x.png", b"Jane Doe", {})
    drop(session, "huge.tif", None, {})
    session.save()
    assert [path.read_bytes() for path in (out / "dropped").iterdir()] == [b"", b""]
    list(retivas.Cohort(out.parent / "photos" / "a.png", out, jobs=1))
    messages = {row["image"]: row["message"] for row in read_table(out) if row["status"] == "failed"}
    assert "not a picture" in messages[name] and "larger than 200 MB" in messages["dropped/huge.tif"]
    assert drop(session, "x.png", small[0], {}) == name and session.row(name)["status"] == "ok"


def test_a_note_on_a_failed_photo_is_in_the_table_while_that_file_is(session, out, read_table):
    session.judge("c.jpg", Judgement(note="ask the clinic"))
    session.save()
    photos = [out.parent / "photos" / name for name in ("a.png", "c.jpg")]
    list(retivas.Cohort(photos, out, jobs=1))
    assert [read_table(out)[1][name] for name in ("status", "review_note")] == ["failed", "ask the clinic"]
    photos[1].write_bytes(b"another")
    list(retivas.Cohort(photos, out, jobs=1))
    assert read_table(out)[1]["review_note"] == ""
