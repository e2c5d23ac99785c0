import csv
import io
import zipfile

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from core.tables.export import write_table
from tests.core.uploads import refused, upload

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "{=1}", "a;=1", "http://ward.invalid"]


def written(frame, format):
    file = io.BytesIO()
    write_table(frame, format, file)
    return file.getvalue()


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_result_reads_back_the_same(format, tmp_path):
    cells = {"id": ["007", "é, b", None], "score": [-0.25, None, 1e-9], "rank": [2, None, 1]}
    frame = pl.DataFrame(cells).with_columns(pl.col("score").fill_null(float("nan")))
    write_table(frame, format, tmp_path / "result")
    assert [path.name for path in tmp_path.iterdir()] == ["result"]
    assert upload((tmp_path / "result").read_bytes()).cells == cells
    assert upload(written(frame, format)).cells == cells


def test_csv_text_cannot_start_a_formula():
    content = written(pl.DataFrame({"=name": [*FORMULAS, "-5", "a-b"]}), "csv").decode()
    assert [cell for (cell,) in csv.reader(io.StringIO(content))] == [
        *["'=name", "'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "' =1", "'\t=1"],
        *["{=1}", "a;'=1", "http://ward.invalid", "-5", "a-b"],
    ]


def test_xlsx_text_is_text():
    content = written(pl.DataFrame({"=name": FORMULAS, "id": [2**60 + 1] * len(FORMULAS)}), "xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows == [["=name", "id"], *([text, str(2**60 + 1)] for text in FORMULAS)]


def test_what_a_sheet_cannot_hold_is_refused():
    for frame in (pl.DataFrame({"n": range(2**20)}), pl.DataFrame({"id": ["x" * 40_000]})):
        with refused("too_large_for_xlsx"):
            written(frame, "xlsx")
