import tracemalloc
import zipfile

import openpyxl
import pytest

from retivas import RetivasError
from retivas.batch.manifest import Manifest

ROWS = [["image", "id", "pixel_size_um", "eye"], ["a.jpg", "P1", 6.5, "L"]]
EXPECTED = (["id"], [("a.jpg", ("P1",), 6.5, "left")])
CODE_BOOK = [["variable", "meaning"], ["image", "the photo's file"], ["id", "the person"]]


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def read(path, book=None):
    if book:
        book.save(path)
    manifest = Manifest(path, {"eye", "image"}, True)
    return manifest.columns, [(line.image, line.cells, line.pixel_size_um, line.eye) for line in manifest.lines]


def test_formatted_cells_far_away_cost_nothing(tmp_path):
    book = workbook(ROWS)
    for place in ("T1048576", "XFD2"):
        book.active[place].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    tracemalloc.start()
    found, peak = read(tmp_path / "a.xlsx"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == EXPECTED and peak < 20_000_000


@pytest.mark.parametrize("sheets", [(ROWS, CODE_BOOK), (CODE_BOOK, ROWS), ([["Notes"]], [["Title"], *ROWS], ROWS[:1])])
def test_the_first_sheet_with_the_table_is_read(tmp_path, sheets):
    assert read(tmp_path / "a.xlsx", workbook(*sheets)) == EXPECTED


def test_a_hidden_sheet_is_passed_over(tmp_path):
    book = workbook([ROWS[0], ["old.jpg"]], ROWS)
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    assert read(tmp_path / "a.xlsx", book) == EXPECTED


def test_hidden_columns_stay_behind_unless_they_decide_a_result(tmp_path):
    book = workbook([[*ROWS[0], "name", "born", None], [*ROWS[1], "Secretname", "=1+1", "stray"]])
    book.active.column_dimensions["A"].hidden = True
    book.active.column_dimensions.group("C", "G", hidden=True)
    assert read(tmp_path / "a.xlsx", book) == EXPECTED
    assert "Secretname" not in repr(Manifest(tmp_path / "a.xlsx", (), True).sheet)


def test_a_formula_needs_its_saved_value(tmp_path):
    with pytest.raises(RetivasError, match="cell B2 has a formula with no saved value"):
        read(tmp_path / "a.xlsx", workbook([ROWS[0], ["a.jpg", "=1", 6.5, "L"]]))
    for saved in ("P1", ""):  # as Excel saves it
        with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
            for name in old.namelist():
                content = old.read(name).replace(b'r="B2"', b'r="B2" t="str"')
                new.writestr(name, content.replace(b"</f>", f"</f><v>{saved}</v>".encode()))
        assert read(tmp_path / "b.xlsx")[1][0][1] == (saved,)


def test_laterality_is_the_eye_unless_a_column_is_named_so(tmp_path):
    assert read(tmp_path / "a.xlsx", workbook([["image", "Laterality"], ["a", "OD"]]))[1] == [
        ("a", ("OD",), None, "right")
    ]
    both = workbook([["image", "laterality", "eye"], ["a", "bilateral", "L"]])
    assert read(tmp_path / "a.xlsx", both)[1] == [("a", ("bilateral",), None, "left")]
