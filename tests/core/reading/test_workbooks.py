"""What a workbook holds beside its values: formulas, hidden rows, and its exporter's habits."""

import io
import re
import zipfile

import pytest
import xlsxwriter

from tests.core.uploads import refused, upload, workbook

ROWS = [["bed", "age"], ["a", 71], ["b", 45], ["c", 63]]
CELLS = {"bed": ["a", "b", "c"], "age": [71, 45, 63]}


def edited(edit, rows=ROWS):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("cover").write_formula("A1", "=TODAY()")
        sheet = book.add_worksheet("ward & beds")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        edit(sheet)
    return file.getvalue()


def rewritten(content, *changes, rename=str):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode()
            for pattern, new in changes:
                text = re.sub(pattern, new, text)
            target.writestr(rename(name), text)
    return file.getvalue()


SAVED = ' fullCalcOnLoad="1"', ""  # as Excel leaves a workbook
ZERO = edited(lambda sheet: sheet.write_formula("B3", "=2026-1940"))


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [("</f><v>0</v>", "</f><v />")],
        [("</f><v>0</v>", "</f>"), SAVED],
        [
            (r"<(/?)(worksheet|sheetData|row|c|f|v)\b", r"<\1x:\2"),
            ("<x:worksheet xmlns", r"\g<0>:x"),
        ],
    ],
    ids=["zero", "empty", "absent", "prefixed"],
)
def test_a_formula_that_was_never_calculated_is_refused(changes):
    with refused("uncalculated_formula", "B3", "save it"):
        upload(rewritten(ZERO, *changes))


def test_a_calculated_formula_may_be_zero_or_empty():
    assert upload(rewritten(ZERO, SAVED)).cells["age"] == [71, 0, 63]
    empty = ('<c r="B3"><f>(.*?)</f><v>0</v>', r'<c r="B3" t="str"><f>\1</f><v></v>')
    assert upload(rewritten(ZERO, SAVED, empty)).cells["age"] == [71, None, 63]

    def with_results(sheet):
        sheet.write_formula("B2", "=1-1", None, 0)
        sheet.write_formula("B3", "=2026-1940", None, 86)

    assert upload(edited(with_results)).cells["age"] == [0, 86, 63]


def test_a_title_or_a_total_needs_no_result():
    rows = [["Ward list", "=TODAY()"], [], *([*row, "x"] for row in ROWS), ["Total", "=SUM(B4:B6)"]]
    assert upload(edited(id, rows)).cells["age"] == CELLS["age"]
    with refused("uncalculated_formula", "B7"):
        upload(edited(id, rows), footer_rows=0)


def test_hidden_rows_are_read_and_counted():
    def hide(sheet):
        for row in (1, 3, 9):
            sheet.set_row(row, options={"hidden": True})

    result = upload(edited(hide))
    assert result.cells == CELLS
    assert "2 hidden rows" in result.notes
    assert "hidden" not in upload(edited(id)).notes


def test_parts_need_not_be_in_the_usual_folder():
    def moved(content):
        return rewritten(content, ("xl/", ""), rename=lambda name: name.removeprefix("xl/"))

    assert upload(moved(workbook(ward=ROWS))).cells == CELLS
    with refused("uncalculated_formula"):
        upload(moved(ZERO))


def test_a_members_two_time_stamps_may_differ():
    content = bytearray(workbook(ward=ROWS))
    for member in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[member.header_offset + 10] ^= 1
    assert upload(bytes(content)).cells == CELLS
