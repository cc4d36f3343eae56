import pytest

from retivas import RetivasError
from retivas.batch.inputs import find_inputs


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_stray_files_and_our_own_masks_are_passed_over(tmp_path):
    touch(tmp_path, "a.JPG", "x/a.jpg", "field/b.ppm.gz", "._a.JPG", "Thumbs.db", "notes.txt", ".cache/c.png")
    touch(tmp_path, "out/retivas.json", "out/vessels/a.JPG.png", "out/field/a.JPG.png")
    assert [photo.image for photo in find_inputs([tmp_path])] == ["a.JPG", "field/b.ppm.gz", "x/a.jpg"]


def test_equal_names_from_two_sources_are_told_apart(tmp_path):
    touch(tmp_path, "left/1.png", "right/1.png")
    photos = find_inputs([tmp_path / "left", tmp_path / "right" / "1.png", tmp_path / "left" / "1.png"])
    assert [photo.image for photo in photos] == ["left/1.png", "right/1.png"]


def test_names_that_differ_only_in_case_are_stored_apart(tmp_path):
    touch(tmp_path, "one/a.png", "two/A.png")
    assert [photo.stored_as for photo in find_inputs([tmp_path / "one", tmp_path / "two"])] == ["a.png", "A.png~2"]


def test_nothing_to_do_is_an_error(tmp_path):
    with pytest.raises(RetivasError, match="no photos"):
        find_inputs([tmp_path])
    with pytest.raises(RetivasError, match="does not exist"):
        find_inputs([tmp_path / "typo"])
