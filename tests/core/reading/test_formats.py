import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter
import xlwt

from core.cells.options import Limits
from core.reading import records
from core.reading.files import is_packed
from tests.core.packages import data_frame, packaged, r_data, rds, sequence, vector
from tests.core.uploads import refused, upload, workbook

CELLS = {
    "id": ["007", "008", "009"],
    "name": ["José", "Müller, Jr", None],
    "age": [71, None, 45],
    "ph": [7.412, 7.35, 7.4],
    "seen": ["2024-03-15", "2024-01-02", "2023-12-28"],
}
TYPES = {"id": "category", "name": "category", "age": "number", "ph": "number", "seen": "date"}
FRAME = pl.DataFrame(CELLS).with_columns(pl.col("seen").str.to_date())
ROWS = [FRAME.columns, *FRAME.rows()]
CSV = FRAME.write_csv()
R_FRAME = data_frame(
    **{name: vector(CELLS[name]) for name in ("id", "name", "age", "ph")},
    seen=vector(FRAME["seen"].cast(float).to_list(), class_=["Date"]),
)


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def old_workbook(rows):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, dated = book.add_sheet("cohort"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell, *[dated] * isinstance(cell, date))
    book.save(file)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


FILES = {
    "csv": CSV,
    "tsv": FRAME.write_csv(separator="\t"),
    "gzipped csv": gzip.compress(CSV.encode()),
    "gzipped utf-16": gzip.compress(CSV.encode("utf-16")),
    "bzip2 csv": bz2.compress(CSV.encode()),
    "xz csv": lzma.compress(CSV.encode()),
    "zipped csv": zipped(**{"x/a.csv": CSV, "x/": "", "README.txt": "b", "__MACOSX/._a.csv": "c"}),
    "zipped xlsx": zipped(cohort=workbook(cohort=ROWS)),
    "sav": packaged(FRAME, "sav"),
    "zsav": packaged(FRAME, "sav", compress=True),
    "dta": packaged(FRAME, "dta"),
    "xpt": packaged(FRAME, "xport"),
    "old xpt": packaged(FRAME, "xport", file_format_version=5),
    "rds": gzip.compress(rds(R_FRAME)),
    "RData": lzma.compress(r_data(cohort=R_FRAME, seed=vector([1]))),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "cp1252": CSV.encode("cp1252"),
    "xlsx": workbook(cohort=ROWS),
    "xls": old_workbook(ROWS),
    "parquet": parquet(FRAME),
    "json": FRAME.write_json(),
    "indented json": json.dumps(json.loads(FRAME.write_json()), indent=2).encode("utf-8-sig"),
    "wrapped json": f'{{"count": 3, "data": {FRAME.write_json()}}}',
    "json lines": FRAME.write_ndjson(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table(name):
    result = upload(FILES[name])
    assert (result.cells, result.types) == (CELLS, TYPES)


def test_a_clean_file_needs_no_notes_and_an_encoding_gets_one():
    assert upload("a,b\n1,x\n2,y\n").notes == ""
    assert "cp1252" in upload(FILES["cp1252"]).notes


def test_another_encoding_is_an_option():
    content = "ward,n\nChirurgie ş,1\n".encode("cp1254")
    assert upload(content, encoding="cp1254").cells["ward"] == ["Chirurgie ş"]
    with refused("bad_encoding", "`encoding`"):
        upload(content, encoding="utf-8")
    for encoding in ("klingon", "hex", "a\0b"):
        with refused("bad_option"):
            upload(content, encoding=encoding)


def test_an_accent_after_megabytes_of_ascii_decides_the_encoding():
    content = "n,name\n" + "1,Smith\n" * 300_000 + "2,Müller\n"
    assert upload(content.encode("cp1252")).cells["name"][-1] == "Müller"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["°C", "µmol/L", "½", "ÉTÉ", "€", "’s", "Ærø ± 1"])
def test_an_encoding_is_found_however_little_the_table_is_like_prose(text, encoding):
    content = f"{text}|x\n1|<5\n2|#N/A\n3|{text}\n"
    assert upload(content.encode(encoding)).cells == {text: [1, 2, 3], "x": ["<5", None, text]}


def test_utf_16_of_several_megabytes():
    content = "n,name\n" + "1,Müller\n" * 100_000
    assert set(upload(content.encode("utf-16")).cells["name"]) == {"Müller"}


def test_a_cover_sheet_is_passed_over_and_a_sheet_can_be_chosen():
    content = workbook(cover=[["Exported today"]], cohort=ROWS, other=[["x", "y"], [1, 2]])
    result = upload(content)
    assert result.cells == CELLS
    assert "'cohort'" in result.notes
    assert "'other'" in result.notes
    assert upload(content, sheet="Other").cells == upload(content, sheet="3").cells
    assert upload(content, sheet="3").cells == {"x": [1], "y": [2]}
    with refused("unknown_sheet", "'cohort'"):
        upload(content, sheet="patients")


def test_a_sheet_with_margins_a_title_and_totals():
    rows = [[], [None, "Cohort"], [], [None, "ward", "n"], [None, "a", 1], [None, "b", 2]]
    content = workbook(cohort=[*rows, [None, "Total", 3]])
    assert upload(content).cells == {"ward": ["a", "b"], "n": [1, 2]}
    assert upload(content, header_row=4).cells == {"ward": ["a", "b"], "n": [1, 2]}
    assert "row 7" in upload(content).notes


def test_a_late_word_in_a_sheet_is_a_question_and_an_error_is_missing():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["crp", *range(5, 2005), "<5"])
        sheet.write_column(0, 1, ["ratio", *range(2000)])
        sheet.write_formula(2001, 1, "=1/0", None, "#DIV/0!")
    result = upload(file.getvalue())
    assert "'<5' (row 2001)" in result.question("crp")
    assert result.cells["ratio"][-2:] == [1999, None]
    assert "#DIV/0!" in result.notes


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "json"])
def test_a_typed_number_is_never_taken_for_thousands(kind):
    frame = pl.DataFrame({"gravity": [1.025, 1.015], "temp": ["36,6", "37,1"]})
    content = {
        "xlsx": workbook(data=[frame.columns, *frame.rows()]),
        "parquet": parquet(frame),
        "json": frame.write_json(),
    }[kind]
    assert upload(content).cells == {"gravity": [1.025, 1.015], "temp": [36.6, 37.1]}


def test_parquet_types():
    frame = pl.DataFrame(
        {
            "single": pl.Series([36.6, float("nan")], dtype=pl.Float32),
            "exact": [Decimal("1.250"), None],
            "long": [2**62 + 1, 5],
            "small": pl.Series([1, 2], dtype=pl.UInt8),
            "flag": [True, False],
            "ward": pl.Series(["a", "b"], dtype=pl.Categorical),
            "local": pl.Series([datetime(2024, 1, 1, 12), None]).dt.replace_time_zone("CET"),
        }
    )
    assert upload(parquet(frame)).cells == {
        "single": [36.6, None],
        "exact": [1.25, None],
        "long": [str(2**62 + 1), "5"],
        "small": [1, 2],
        "flag": ["true", "false"],
        "ward": ["a", "b"],
        "local": ["2024-01-01T11:00:00", None],
    }
    with refused("nested_column", "'codes'"):
        upload(parquet(pl.DataFrame({"codes": [[1, 2]]})))


def test_json_keys_may_vary_and_long_ids_keep_their_digits():
    result = upload('{"id": 12345678901234567891, "a": NaN}\n{"b": true, "id": 2, "a": 1.5}\n')
    assert result.cells == {
        "id": ["12345678901234567891", "2"],
        "a": [None, 1.5],
        "b": [None, "true"],
    }


@pytest.mark.parametrize("name", ["json", "indented json", "wrapped json", "json lines"])
@pytest.mark.parametrize("size", [1, 7])
def test_json_is_the_same_wherever_its_chunks_end(name, size, monkeypatch):
    monkeypatch.setattr(records, "CHUNK", size)
    assert upload(FILES[name]).cells == CELLS


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_file"),
        (b" \r\n\n", "empty_file"),
        (b"[]", "empty_file"),
        (workbook(blank=[]), "empty_file"),
        (b"a,b\n", "no_rows"),
        (b"%PDF-1.7", "unsupported_format"),
        (b"<html><table>", "unsupported_format"),
        (CSV.encode("utf-16-le"), "unsupported_format"),
        (zipped(cohort=CSV, other=CSV), "unsupported_format"),
        (zipped(inner=zipped(cohort=CSV)), "unsupported_format"),
        (zipped(**{"[Content_Types].xml": "", "word/document.xml": ""}), "unsupported_format"),
        (gzip.compress(FILES["gzipped csv"]), "unsupported_format"),
        (rds(vector([1, 2])), "unsupported_format"),
        (zipped(), "empty_file"),
        (FILES["zipped csv"][:-30], "damaged_file"),
        (FILES["xz csv"][:-9], "damaged_file"),
        (FILES["sav"][:-20], "damaged_file"),
        (FILES["dta"][:-200], "damaged_file"),
        (FILES["xpt"][:-20], "damaged_file"),
        (rds(R_FRAME)[:-20], "damaged_file"),
        (FILES["gzipped csv"][:-9], "damaged_file"),
        (FILES["xlsx"][:-200], "damaged_file"),
        (FILES["xls"][:700], "damaged_file"),
        (FILES["parquet"][:-20], "damaged_file"),
        (b'[{"a": 1},\n{"a": 2', "invalid_json"),
        (b'[{"a": 1}] and more', "invalid_json"),
        (b'```json\n[{"a": 1}]\n```', "invalid_json"),
        (b'[{"a": 1, "a": 2}]', "repeated_column"),
        (b"[[1, 2], [3, 4]]", "not_records"),
        (b'{"a": {"0": 1}, "b": {"0": 2}}', "not_records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused(content, code):
    with refused(code):
        upload(content)


@pytest.mark.parametrize("name", ["csv", "xlsx", "xls", "parquet", "json", "sav", "xpt", "rds"])
def test_limits_hold_in_every_format(name):
    assert upload(FILES[name], Limits(rows=3, columns=5)).cells == CELLS
    with refused("too_many_rows", "2 rows"):
        upload(FILES[name], Limits(rows=2))
    with refused("too_many_columns", "4 columns"):
        upload(FILES[name], Limits(columns=4))
    with refused("too_large", "50 bytes"):
        upload(FILES[name], Limits(upload_bytes=50))


def test_small_files_that_would_spread_past_the_limit_are_refused():
    far = io.BytesIO()
    with xlsxwriter.Workbook(far) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(2_000, 2_000, 1)
    for content in (
        gzip.compress(b"a\n" + b"1\n" * 1_000_000),
        zipped(table="a\n" + "1\n" * 1_000_000),
        bz2.compress(b"a\n" + b"1\n" * 1_000_000),
        rds(data_frame(a=sequence(2_000_000_000))),
        zipped(**{"xl/workbook.xml": " " * 2_000_000}),
        far.getvalue(),
        zipped(**{"xl/workbook.xml": f'<row>{"<c/>" * 999}</row><row r="9999"><c/></row>'}),
        workbook(data=[["x" * 30_000]] * 100),
        parquet(pl.DataFrame({"a": [0] * 2_000_000})),
        parquet(pl.DataFrame({"a": ["x" * 30_000] * 100})),
        json.dumps([{f"c{number}": 1} for number in range(2_000)]).encode(),
    ):
        assert len(content) < 100_000
        with refused("too_large"):
            upload(content, Limits(upload_bytes=1_000_000))


def test_a_formatted_empty_cell_far_away_is_harmless():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1])
        sheet.write_blank(2_000, 2_000, None, book.add_format({"bold": True}))
    assert upload(file.getvalue(), Limits(upload_bytes=1_000_000)).cells == {"a": [1]}


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_json_is_refused(depth):
    with refused("too_deep"):
        upload('[{"b": 1, "a": ' + "[" * depth + "]" * depth + "}]")


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_a_cell_merged_down_its_column_fills_its_rows(top, left):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["pulse", "ward"], [70], [80], [90], [95, "B"]]):
            sheet.write_row(top + number, left, row)
        sheet.merge_range(top + 1, left + 1, top + 2, left + 1, "A")
    assert upload(file.getvalue()).table.values("ward").to_list() == ["A", "A", None, "B"]


def test_a_packed_file_is_known_whatever_its_size():
    """The API reads a small body itself, unless it may unpack to a large one."""
    assert is_packed(bz2.compress(b"age\n71\n"))
    assert is_packed(b"A\n3\n262402\n197888\n")  # R's text form, in which 1:n takes a line
    assert not is_packed(b"age\n71\n")
