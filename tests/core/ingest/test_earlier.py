"""A file that is read like an earlier one."""

from dataclasses import fields
from datetime import date

import polars as pl
import pytest

from core.cells import dates
from core.cells.options import ColumnOptions, ReadOptions
from core.ingest.conversion import ingest
from core.ingest.earlier import Earlier, EarlierColumn, earlier_columns
from core.ingest.unlike import unlike_readings
from core.inputs.description import describe_inputs
from core.tables.table import Table, plain_rows


class Month:
    """A file with the one column `x`, beside an id."""

    def __init__(self, folder, cells, like=None, separator=";", **options):
        source, target = folder / "month.csv", folder / "month.parquet"
        lines = [f'{row}{separator}"{cell}"' for row, cell in enumerate(cells)]
        source.write_text("\n".join([f"id{separator}x", *lines]))
        options = ReadOptions(columns={"x": ColumnOptions(**options)})
        read = ingest(source, target, options, earlier=like)
        self.column, self.notes = read.columns[1], " ".join(read.notes)
        self.cells = [row["x"] for row in plain_rows(pl.read_parquet(target), read.columns)]
        self.as_data = Earlier("March", earlier_columns(read.columns, options, like))
        if not self.column.unsettled:
            inputs = describe_inputs(Table.open(target, read.columns), ["x"])
            self.as_model = Earlier("March", tuple(map(EarlierColumn.of_input, inputs)))


@pytest.fixture
def month(tmp_path, monkeypatch):
    monkeypatch.setattr(dates, "today", lambda: (date(2026, 12, 31) - date(1970, 1, 1)).days)
    return lambda *cells, **options: Month(tmp_path, cells, **options)


ALIKE = [
    (["1", "2"], {"type": "category"}, ["2", "3"], ["2", "3"]),
    (["V57", "V58", "E11", "250"], {}, ["250", "401"], ["250", "401"]),
    (["007", "8"], {"type": "number"}, ["009"], [9]),
    (["70", "80"], {"missing": ("0", "refused")}, ["0.0", "Refused", "60"], [None, None, 60]),
    (["EU", "NA"], {"keep": ("NA",)}, ["NA", "n/a"], ["NA", None]),
    (["1,234"], {"decimal": ","}, ["2,500"], [2.5]),
    (["1,5"], {}, ["2,500"], [2.5]),
    (["1.234,5"], {}, ["2.500"], [2500]),
    (["01/02/2024"], {"date_order": "mdy"}, ["03/04/2024"], ["2024-03-04"]),
    (["13/02/2024"], {}, ["03/04/2024"], ["2024-04-03"]),
    (["20/07/1955"], {}, ["14/02/27"], ["1927-02-14"]),
    (["20240131"], {"type": "date"}, ["20240229"], ["2024-02-29"]),
    (["<5", "9"], {"censored": "half"}, ["<3"], [1.5]),
    (["70 kg"], {"unit": "kg"}, ["81 kg"], [81]),
]


def test_every_option_of_a_column_is_tried():
    tried = {name for _, options, _, _ in ALIKE for name in options}
    assert tried == {field.name for field in fields(ColumnOptions)} - {"inherited"}


@pytest.mark.parametrize("source", ["as_data", "as_model"])
@pytest.mark.parametrize(("first", "options", "later", "right"), ALIKE)
def test_what_was_said_or_worked_out_carries_over(month, source, first, options, later, right):
    march = month(*first, **options)
    april = month(*later, like=getattr(march, source))
    assert (april.cells, april.column.unsettled) == (right, None)
    assert "matches no cell" not in april.notes
    assert unlike_readings([(march.as_data.columns[1], april.as_data.columns[1])]) == []


@pytest.mark.parametrize(("first", "options", "later", "right"), ALIKE)
def test_it_outlasts_a_month_with_no_value(month, first, options, later, right):
    april = month("", "", like=month(*first, **options).as_data)
    assert month(*later, like=april.as_data).cells == right


@pytest.mark.parametrize(
    ("first", "later", "separator", "question"),
    [
        (["70", "80"], ["60", "haemolysed"], ";", "'haemolysed'"),
        (["70", "80"], ["high", "low"], ";", "'high'"),
        (["13/02/2024"], ["02/13/2024"], ";", "not dmy"),
        (["1.234,5"], ["7.412"], ",", "`decimal`"),
        (["1,5"], ["7.412"], ";", "`decimal`"),
    ],
)
def test_cells_that_contradict_it_are_a_question(month, first, later, separator, question):
    april = month(*later, like=month(*first).as_data, separator=separator)
    assert question in april.column.unsettled


def test_decimal_commas_make_no_thousands_of_a_later_ph(month):
    assert month("7.412", like=month("7,4").as_data, separator=",").cells == [7.412]


def test_an_empty_column_has_no_type_to_pass_on(month):
    assert month("yes", "no", like=month("", "").as_data).column.type == "category"


def test_what_the_user_says_now_comes_first(month):
    like = month("1", missing=("0", "9")).as_data
    assert month("0", "9", "x", "1", like=like, missing=("x",)).cells == [None, None, None, 1]
    assert month("0", "9", like=like, keep=("9",), type="category").cells == [None, "9"]


@pytest.mark.parametrize(
    ("first", "options", "later", "change"),
    [
        (["1", "2"], {"type": "category"}, ["1", "2"], "categories are now numbers"),
        (["70"], {"missing": ("0",)}, ["70"], "'0' no longer means missing"),
        (["EU"], {"keep": ("NA",)}, ["EU"], "'NA' now means missing"),
        (["13/02/2024"], {}, ["02/13/2024"], "dates were dmy and are now mdy"),
        (["1,5"], {}, ["1.5"], "the decimal mark was a comma and is now a point"),
        (["70 kg"], {"unit": "kg"}, ["70"], "the unit beside the numbers was 'kg' and is now none"),
        (
            ["<5"],
            {"censored": "limit"},
            ["6"],
            "a cell such as <5 was the limit and is now not read",
        ),
        (["13/02/2024"], {}, ["2024-02-13"], None),
        (["999"], {"keep": ("999",)}, ["1"], None),
        (["1", "Inf"], {}, ["1"], None),
    ],
)
def test_a_change_is_named(month, first, options, later, change):
    pair = month(*first, **options).as_model.columns[0], month(*later).as_data.columns[1]
    assert unlike_readings([pair]) == ([f"In 'x', {change}."] if change else [])


def test_a_kept_code_goes_on_outweighing_the_files_missing(tmp_path):
    source, target = tmp_path / "month.csv", tmp_path / "month.parquet"
    source.write_text("age,x\n-99,-99\n50,-98\n")
    first = ReadOptions(missing=("-99",), columns={"x": ColumnOptions(keep=("-99",))})
    like = Earlier("March", earlier_columns(ingest(source, target, first).columns, first))
    ingest(source, target, ReadOptions(missing=("-99",)), earlier=like)
    assert pl.read_parquet(target).rows() == [(None, -99), (50, -98)]
