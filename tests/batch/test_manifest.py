import datetime

import openpyxl
import pytest
from dicoms import write_dicom
from PIL import Image

from retivas import RetivasError
from retivas.batch.inputs import Input
from retivas.batch.manifest import Manifest

PHOTOS = [Input(f"/study/photos/{name}", name, name) for name in ("a.jpg", "x/a.jpg", "x/\u00e9.png")]
CLEAN = "image,id,pixel_size_um,eye,age\na.jpg,007,6.5,left,61\nx/a.jpg,008,,right,\nx/\u00e9.png,009,7,,3\n"
EXPECTED = [(("007", "61"), 6.5, "left"), (("008", ""), None, "right"), (("009", "3"), 7, None)]


def read(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    lines, strays = Manifest(path, {"avr", "eye", "image"}, True).match(PHOTOS)
    return [line and (line.cells, line.pixel_size_um, line.eye) for line in lines], [line.image for line in strays]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("6.5", "6,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("6.5", '"6,5"'),
        CLEAN.upper(),
        CLEAN.replace(",", ", "),
        CLEAN.replace("x/", ".\\x\\"),
        CLEAN.replace("x/", "D:\\old\\photos\\x\\"),
        CLEAN.replace("x/", "photos/x/"),
        CLEAN.replace("\u00e9.png", "e\u0301"),
        "Study 12, spring\n\n" + CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace("image,id,pixel_size_um,eye", "File, ID,Pixel size (\u00b5m),Eye ")
        .replace("left", "OS")
        .replace(",,right", ",NA,R"),
    ],
)
def test_as_people_save_it(tmp_path, text):
    assert read(tmp_path / "a.csv", text) == (EXPECTED, [])


def test_excel_cells_are_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Study"], [], ["image", "id", "pixel_size_um", "seen"], ["a.jpg", 7, 6.5, datetime.date(2020, 1, 2)]):
        book.active.append(row)
    book.active["B4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0] == [(("007", "2020-01-02"), 6.5, None), None, None]


def test_merged_and_patterned_ids(tmp_path):
    book = openpyxl.Workbook()
    for row in (["image", "id"], ["a.jpg", 1002], ["x/a.jpg"]):
        book.active.append(row)
    book.active["B2"].number_format = '"P"000\\-000'
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    assert [line and line[0] for line in read(tmp_path / "a.xlsx")[0]] == [("P001-002",), ("P001-002",), None]


@pytest.mark.parametrize(
    "other", ["y/a.jpg", "../v2/a.jpg", "/study/v2/a.jpg", "D:\\v2\\a.jpg", "/study/v2/x/\u00e9.png"]
)
def test_a_row_for_another_folder_is_not_given_to_a_namesake(tmp_path, other):
    lines, strays = read(tmp_path / "a.csv", f"image,id\n{other},1\nx/a.jpg,2\n")
    assert (lines, strays) == ([None, (("2",), None, None), None], [other])


def test_a_whole_path_on_this_computer_must_lead_to_the_same_content(tmp_path):
    paths = [tmp_path / year / "photos" / "a.jpg" for year in ("2019", "2021", "copy")]
    for path, content in zip(paths, ("old", "new", "new"), strict=True):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    (tmp_path / "m.csv").write_text(f"image,id\n{paths[0]},1\n{paths[2]},2\n")
    (line,), (stray,) = Manifest(tmp_path / "m.csv", (), True).match([Input(str(paths[1]), "a.jpg", "a.jpg")])
    assert (line.cells, stray.cells) == (("2",), ("1",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(",age", ",AVR"), '"AVR" has the name'),
        (CLEAN.replace(",age", ",ID"), "two columns"),
        (CLEAN.replace("6.5", "6,5"), "decimal comma"),
        (CLEAN.replace("6.5", "0.0065"), "row 2.*millimetres"),
        (CLEAN.replace("left", "1"), "row 2.*left or right"),
        (CLEAN.replace("007", '"007'), "quote"),
        (CLEAN + "A.JPG,010,6,left,1\n", "rows 2 and 5"),
        (CLEAN.replace("\na.jpg", "\na"), "fits a.jpg and x/a.jpg"),
        ("name,id\na.jpg,1\n", 'no column named "image"'),
        ("image\nb.jpg\n", "no row"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(RetivasError, match=cause):
        read(tmp_path / "a.csv", text)


def test_values_reach_their_own_photos_row(retivas_command, read_table, tmp_path, photo):
    photos = tmp_path / "photos"
    photos.mkdir()
    (photos / "1.jpg").write_bytes(b"")
    write_dicom(photos / "2", photo, PixelSpacing=[0.017, 0.017], ImageLaterality="L")
    Image.fromarray(photo).save(photos / "3.png")
    (tmp_path / "m.csv").write_bytes(
        b'image,id,eye,pixel_size_um,=x,note\n2,007,OD,15,-3.5,"a\rb"\n1.jpg,+A,,,@b,-\n9.jpg,,,,,\n'
    )
    run = retivas_command("analyze", photos, "-o", tmp_path / "out", "--manifest", tmp_path / "m.csv")
    broken, stated, unlisted = read_table(tmp_path / "out")
    assert [broken[name] for name in ("status", "id", "'=x", "note")] == ["failed", "'+A", "'@b", "'-"]
    assert [stated[name] for name in ("id", "'=x", "note", "eye", "pixel_size_um")] == [
        "007",
        "-3.5",
        "a\rb",
        "right",
        "15",
    ]
    assert stated["eye_source"] == stated["pixel_size_source"] == "manifest" and "disagrees" in stated["message"]
    assert unlisted["id"] == "" and "manifest has no row" in unlisted["message"]
    assert "9.jpg" in run.err and "3.png" in run.err
    for path in (tmp_path / "out").rglob("*.*"):
        assert b"Secretname" not in path.read_bytes() and b"ID90210" not in path.read_bytes()
