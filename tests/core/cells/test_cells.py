import numpy as np
import pytest

from core.cells.options import ColumnOptions, ReadOptions
from core.ingest import spreads as tally
from tests.core.uploads import column, refused, small_blocks, upload


def x(**options):
    return {"x": ColumnOptions(**options)}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " 2 ", "+3", "-.5", "1e3", "2.5E-01"], [1.5, 2, 3, -0.5, 1000, 0.25]),
        (["1,5", "1,234", "-0,125"], [1.5, 1.234, -0.125]),
        (["1,234.5", "1,234", "12,345,678"], [1234.5, 1234, 12345678]),
        (["1.234,5", "1.234", "1.234.567"], [1234.5, 1234, 1234567]),
        (["1 234,5", "12\u202f345", "1\xa0000"], [1234.5, 12345, 1000]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["7.412", "7.351"], [7.412, 7.351]),
        (["36,6", "37.1"], [36.6, 37.1]),
        (["−1.5", "\uff17\uff10"], [-1.5, 70]),
        (["05.5", "10.0"], [5.5, 10]),
    ],
)
def test_numbers(cells, values):
    result = column(*cells)
    assert (result.cells["x"], result.types["x"]) == (values, "number")


@pytest.mark.parametrize(
    "token",
    ["NA", "n/a", "?", "NULL", ".", "NaN", "\\N", "#N/A", "#DIV/0!", "#WERT!", "#BOŞ!", "-Inf"],
)
def test_a_usual_token_is_missing_and_noted(token):
    result = column("1.5", token, "", "2")
    assert result.cells["x"] == [1.5, None, None, 2]
    assert result.table.column("x").missing == 2
    assert repr(token) in result.notes


def test_what_only_looks_missing_stays():
    cells = ["None", "-", "Na", "#1", "Inf", ">200"]
    assert column(*cells).cells["x"] == cells
    assert column("NA", "EU", columns=x(keep=("NA",))).cells["x"] == ["NA", "EU"]


def test_declared_tokens_hold_however_they_are_written():
    result = upload(
        "a,b,c\n-1,U,U\n-1.0,u,V\n2.5,V,V\n",
        missing=("-1", "999"),
        columns={"B ": ColumnOptions(missing=("U", "W"))},
    )
    assert result.cells == {"a": [None, None, 2.5], "b": [None, None, "V"], "c": ["U", "V", "V"]}
    unmatched = [note for note in result.notes.splitlines() if "matches no cell" in note]
    assert unmatched == [
        "The missing token '999' matches no cell.",
        "The missing token 'W' matches no cell in 'b'.",
    ]


def test_tokens_among_thousands_of_texts():
    cells = [f"name {number}" for number in range(3_000)]
    result = column(*cells, " NULL ", "#REF!", "Not  Known", "-1.0", missing=("not known", "-1"))
    assert result.cells["x"] == [*cells, None, None, None, None]
    assert result.types["x"] == "text"


def test_bad_options():
    with refused("unknown_column", "Did you mean 'row'"):
        column("1", columns={"rwo": ColumnOptions(type="text")})
    for options in ({"separator": '"'}, {"decimal": ";"}, {"header_row": 0}, {"footer_rows": -1}):
        with refused("bad_option"):
            ReadOptions(**options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('x,y\n"1,234",1\n', None),
        ('x,y\n"1,234",1.5\n', 1234),
        ("x;y\n1,234;1,5\n", 1.234),
        ("x;y\n1,234;1.5\n", None),
        ("x;y\n1.234;1\n", None),
        ("x;y\n1.234;1,5\n", 1234),
        ("x;y\n1.234;1.5\n", 1.234),
        ("x;y;z\n1.234;1.5;1,5\n", None),
        ("x,y\n1.234,1\n", 1.234),
        ("x;y\n1,234;1\n1,5;1\n2.5;1\n", None),
    ],
)
def test_three_digits_after_a_mark_need_evidence(content, expected):
    result = upload(content)
    if expected is None:
        assert "`decimal`" in result.question("x")
        values = {upload(content, decimal=mark).cells["x"][0] for mark in ".,"}
        assert values == {1.234, 1234}
    else:
        assert result.cells["x"][0] == expected


def test_the_decimal_option_leaves_a_column_that_proves_the_other_mark():
    result = upload("ph;urine\n7.412;1.250\n7.35;900\n", decimal=",")
    assert result.cells == {"ph": [7.412, 7.35], "urine": [1250, 900]}


def test_a_late_decimal_comma_puts_earlier_cells_in_doubt():
    with small_blocks():
        result = column(*["2.5"] * 100, "1.234", *["2.5"] * 100, "1,5", *["2.5"] * 50)
    assert "'1.234' (row 101)" in result.question("x")


def test_one_category_in_several_spellings():
    result = column("Yes", "YES", "yes", "Yes", "no", "Café", "Cafe\u0301", "Café")
    assert result.cells["x"] == ["Yes"] * 4 + ["no"] + ["Café"] * 3
    assert result.table.column("x").profile.top == (("Yes", 4), ("Café", 3), ("no", 1))
    assert "several ways" in result.notes


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "7"],
        ["12345678901234567890", "12345678901234567891"],
        ["250.83", "V57", "V58", "E849", "428", "414", "401", "38"],
        ["309", "311", "3415", "50810A"],
        ["2E1", "20", "4W", "North"],
        ["<30", ">30", "NO"],
        ["1", "2", "3", "4+"] * 5,
        ["5 mg", "10 mg"] * 10,
    ],
)
def test_codes_and_scales_stay_as_written(cells):
    result = column(*cells)
    assert (result.cells["x"], result.types["x"], result.question("x")) == (cells, "category", None)


def test_a_type_can_be_declared():
    assert column("007", "12", columns=x(type="number")).cells["x"] == [7, 12]
    assert column("1.10", "1.1", columns=x(type="text")).cells["x"] == ["1.10", "1.1"]
    assert column("1", "1.0", "2", columns=x(type="category")).cells["x"] == ["1", "1", "2"]
    assert column("20240131", columns=x(type="date")).cells["x"] == ["2024-01-31"]
    with refused("unsettled_column", "'high' (row 2)"):
        column("1", "high", columns=x(type="number"))


@pytest.mark.parametrize(
    ("word", "times"), [("haemolysed", 1), ("not done", 500), ("-", 1), ("None", 3), ("7O", 1)]
)
def test_words_among_numbers_are_a_question(word, times):
    cells = [*map(str, range(100, 300)), *[word] * times]
    result = column(*cells)
    assert result.types["x"] == "number"
    assert f"{word!r} (row 201)" in result.question("x")
    assert result.question("x") in result.notes
    assert result.cells["x"] == cells
    assert column(*cells, columns=x(missing=(word,))).cells["x"][199:201] == [299, None]
    assert column(*cells, columns=x(type="category")).question("x") is None


def test_a_rare_word_in_an_outcome_or_among_many_numbers_is_a_question():
    assert "'pending'" in column(*["0", "1"] * 100, "pending").question("x")
    assert "'x' (row 20001)" in column(*np.arange(20_000) + 0.5, "x").question("x")


def test_laboratory_limits_and_units():
    cells = ["<5", "7.5", "> 200", "≤0,5", "12", "40"]
    assert "`censored`" in column(*cells).question("x")
    assert column(*cells, columns=x(censored="limit")).cells["x"] == [5, 7.5, 200, 0.5, 12, 40]
    assert column(*cells, columns=x(censored="half")).cells["x"] == [2.5, 7.5, 200, 0.25, 12, 40]
    weights = [f"{weight} kg" for weight in range(50, 100)]
    assert "`unit` as 'kg'" in column(*weights).question("x")
    assert column(*weights, "100", columns=x(unit="kg")).cells["x"] == list(range(50, 101))


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024.02.01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["31.01.24", "01.02.24"],
        ["31 Jan 2024", "1 February 2024"],
        ["31-JAN-24", "01FEB2024"],
        ["Jan 31, 2024", "February 1 2024"],
    ],
)
def test_dates(cells):
    assert column(*cells, "NULL").cells["x"] == ["2024-01-31", "2024-02-01", None]


def test_times():
    cells = {
        "2024-01-31T08:05": "2024-01-31T08:05:00",
        "2024-01-31 23:59:58.25": "2024-01-31T23:59:58.250000",
        "2024-01-31 00:30:00+01": "2024-01-30T23:30:00",
        "2024-01-31T10:00:00-05:30": "2024-01-31T15:30:00",
        "2024-01-31T10:00:00Z": "2024-01-31T10:00:00",
        "1/31/2024 12:15 AM": "2024-01-31T00:15:00",
        "1/31/2024 1:15:00 PM": "2024-01-31T13:15:00",
        "31JAN2024:10:30:00": "2024-01-31T10:30:00",
        "2024-01-31": "2024-01-31",
        "9999-12-31 23:59:59-05": "9999-12-31T23:59:59",
    }
    result = column(*cells)
    assert result.cells["x"] == list(cells.values())
    assert "UTC" in result.notes


def test_day_and_month_that_cannot_be_told_apart_are_a_question():
    cells = ["01/02/2024", "03/04/2024"]
    assert "`date_order` as dmy or mdy" in column(*cells).question("x")
    assert column(*cells, date_order="dmy").cells["x"] == ["2024-02-01", "2024-04-03"]
    assert column(*cells, columns=x(date_order="mdy")).cells["x"] == ["2024-01-02", "2024-03-04"]
    assert "dmy or ymd" in column("24-03-15").question("x")
    assert "different orders" in column("31/01/2024", "01/31/2024").question("x")
    assert "'31/01/2024' (row 1)" in column("31/01/2024", date_order="mdy").question("x")
    assert "'2024-02-30' (row 3)" in column("2024-01-01", "2024-01-02", "2024-02-30").question("x")


@pytest.mark.parametrize(
    ("early", "late", "first", "last"),
    [
        ("12", "1.5", 12, 1.5),
        ("12", "007", "12", "007"),
        ("12", "1234567890123456789", "12", "1234567890123456789"),
        ("1.50", "high", "1.50", "high"),
        ("1.5", "Inf", 1.5, None),
        ("1.234", "1,5", 1234, 1.5),
        ("1,5", "1.234", 1.5, 1234),
        ("", "north", None, "north"),
        ("NA", "2024-01-31", None, "2024-01-31"),
        ("01/02/2024", "01/31/2024", "2024-01-02", "2024-01-31"),
    ],
)
def test_one_late_cell_counts_for_the_whole_column(early, late, first, last):
    with small_blocks():
        cells = column(*[early] * 200, late, *[early] * 100).cells["x"]
    assert cells == [first] * 200 + [last] + [first] * 100


def test_profiles():
    result = upload("n,d\n1,2024-01-01\n2,2024-01-05\n3,\n4,\n10,\n")
    assert result.table.column("n").profile.quantiles == (1, 2, 3, 4, 10)
    profile = result.table.column("d").profile
    assert profile.quantiles == tuple(f"2024-01-0{day}" for day in range(1, 6))
    assert profile.missing_share == 0.6


def test_a_sampled_profile_keeps_its_extremes(monkeypatch):
    monkeypatch.setattr(tally, "SAMPLE_CELLS", 4_000)
    with small_blocks(20_000):
        low, *quartiles, high = column(*range(20_000)).table.column("x").profile.quantiles
    assert (low, high) == (0, 19_999)
    assert quartiles == pytest.approx([5_000, 10_000, 15_000], abs=800)
