"""A file that is written otherwise than training's gives the same cases, sent or stored."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from core.arrays import UNSEEN
from core.cells.options import ColumnOptions, ReadOptions
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import code_table, describe_inputs
from tests.core.packages import packaged
from tests.core.uploads import column, refused, upload, workbook

NAN = np.nan


def trained(*cells, categorical=(), names=None, **options):
    table = column(*cells, **options).table
    return describe_inputs(table, ["x"], categorical, words={"x": names or {}})


def both_ways(inputs, content, **options):
    reader, asked = CaseReader(inputs), CaseOptions(invalid="flag", file=ReadOptions(**options))
    sent = reader.from_file(content, asked)
    stored = reader.from_table(upload(content, **options).table, CaseOptions(invalid="flag"))
    assert_array_equal(stored.values, sent.values)
    assert stored.warnings == sent.warnings
    assert stored.notes == sent.notes[len(sent.notes) - len(stored.notes) :]
    return stored


def lines(*cells):
    return "\n".join(["bed,x", *(f'b{n},"{cell}"' for n, cell in enumerate(cells))]).encode()


def days(*dates):
    return [(date.fromisoformat(day) - date(1970, 1, 1)).days for day in dates]


def test_a_date_in_another_order_is_doubted_until_the_order_is_given():
    inputs, content = trained("25/01/2024", "25/12/2024"), lines("03/04/2024", "04/25/2024", "")
    cases = both_ways(inputs, content)
    assert_array_equal(cases.values[:, 0], [NAN, *days("2024-04-25"), NAN])
    assert cases.invalid.tolist() == [True, False, False]
    settled = both_ways(inputs, content, date_order="mdy")
    assert settled.values[:2, 0].tolist() == days("2024-03-04", "2024-04-25")
    with refused("invalid_value", "`date_order`"):
        code_table(inputs, upload(content).table, foreign=True)


@pytest.mark.parametrize(
    ("training", "cells", "options", "expected"),
    [
        (["1.200,5", "900"], ["2.500", "950"], {}, [NAN, 950]),
        (["1.200,5", "900"], ["2.500", "950"], {"decimal": ","}, [2500, 950]),
        (["1.200,5", "900"], ["2.500", "950"], {"decimal": "."}, [2.5, 950]),
        (["1,200.5", "900"], ["2,500", "1,5"], {}, [NAN, 1.5]),
        (["1,5", "3"], ["2,500", "1,200.5"], {}, [NAN, 1200.5]),
        (["1,5", "3"], ["2.500", "3"], {}, [2.5, 3]),
    ],
)
def test_a_mark_that_training_read_otherwise_is_doubted(training, cells, options, expected):
    cases = both_ways(trained(*training), lines(*cells), **options)
    assert_array_equal(cases.values[:, 0], expected)


def test_a_workbooks_number_is_not_doubted():
    content = workbook(ward=[["bed", "x"], ["a", 2.125]])
    assert both_ways(trained("1.200,5", "900"), content).values.tolist() == [[2.125]]


def test_a_birth_is_not_next_year_in_a_file_of_the_young():
    soon = date.today() + timedelta(days=100)
    soon = soon.replace(day=max(13, min(soon.day, 28)))
    cases = both_ways(trained("25/01/1931", "25/12/2010"), lines(f"{soon:%d/%m/%y}", "13/01/10"))
    born = soon.replace(year=soon.year - 100).isoformat()
    assert cases.values[:, 0].tolist() == days(born, "2010-01-13")


def labelled(labels):
    frame = pl.DataFrame({"x": [float(code) for code in labels]})
    return packaged(frame, "sav", variable_value_labels={"x": labels})


ARRIVALS = {"1": "Ambulance", "2": "Car", "3": "Walked"}
BY_CODE = {"categorical": ["x"], "names": ARRIVALS}


@pytest.mark.parametrize(
    ("cells", "job", "labels", "expected"),
    [
        ([1, 2, 3], BY_CODE, {1: "car", 2: "Walked"}, [1, 2]),
        ([1, 2, 3], BY_CODE, {1: "Air", 2: "Ambulance", 3: "Car"}, [UNSEEN, 0, 1]),
        ([1, 2, 3], {"names": ARRIVALS}, {1: "Air", 2: "Ambulance", 3: "Car"}, [NAN, 1, 2]),
        (["car", "walked"], {}, {1: "Walked", 2: "Car"}, [1, 0]),
        (["no", "yes"], {}, {1: "No", 2: "Yes"}, [0, 1]),
        (["no", "yes"], {}, {0: "Yes", 1: "No"}, [1, 0]),
        ([0, 1], {}, {1: "No", 2: "Yes"}, [0, 1]),
        ([0, 1], {}, {1: "Yes", 2: "No"}, [1, 0]),
    ],
)
def test_labels_outweigh_codes_that_have_shifted(cells, job, labels, expected):
    cases = both_ways(trained(*cells, **job), labelled(labels))
    assert_array_equal(cases.values[:, 0], expected)
    assert "value labels" in cases.notes[0]


@pytest.mark.parametrize(
    ("cells", "job", "labels", "expected"),
    [
        ([1, 2, 3], BY_CODE, {1: "By ambulance", 2: "Car", 3: "On foot"}, [0, 1, 2]),
        ([0, 1], {}, {0: "Yes", 1: "No"}, [0, 1]),
        ([0, 5, 10], {}, {0: "No", 10: "Worst"}, [0, 10]),
    ],
)
def test_codes_stand_where_labels_do_not_contradict_them(cells, job, labels, expected):
    cases = both_ways(trained(*cells, **job), labelled(labels))
    assert (cases.values[:, 0].tolist(), cases.notes) == (expected, ())


def test_a_columns_keep_outweighs_the_files_missing():
    options = {"missing": ("-99",), "columns": {"balance": ColumnOptions(keep=("-99",))}}
    result = upload("age,balance\n-99,-99\n50,-98\n", **options)
    assert result.cells == {"age": [None, 50], "balance": [-99, -98]}
    reader = CaseReader(describe_inputs(result.table, ["age", "balance"]))
    assert_array_equal(reader.from_records([{"age": -99, "balance": -99}]).values, [[NAN, -99]])
