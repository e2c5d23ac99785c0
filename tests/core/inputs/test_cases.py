import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.arrays import UNSEEN
from core.cells.options import ColumnOptions, Limits, ReadOptions
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import describe_inputs
from tests.core.uploads import column, refused, small_blocks, upload, workbook

NAN = np.nan
CASE = {"age": 71, "smoker": "yes", "stage": 2}
FLAG = CaseOptions(invalid="flag")


def reader_of(uploaded, names=("x",), categorical=(), id_column=None):
    return CaseReader(describe_inputs(uploaded.table, names, categorical), id_column)


@pytest.fixture(scope="module")
def reader():
    rows = [f"v{n},{20 + n % 70},{['no', 'yes'][n % 2]},{1 + n % 3}" for n in range(700)]
    uploaded = upload("\n".join(["visit,age,smoker,stage", *rows]))
    return reader_of(uploaded, list(CASE), ["stage"], "visit")


def one(reader, cell, options=None):
    return reader.from_records([{"x": cell}], options).values[0, 0]


@pytest.mark.parametrize(
    "case",
    [
        CASE,
        {"stage": "2", "smoker": "YES ", "age": " 71.0", "unused": [1]},
        {" Age": "7.1e1", "SMOKER": True, "Stage\xa0": 2.0},
        {"age": "71,0", "smoker": "Yes", "stage": "2.0"},
    ],
)
def test_one_case_in_any_spelling(reader, case):
    cases = reader.from_records([case])
    assert (cases.values.tolist(), cases.warnings, cases.ids) == ([[71, 1, 1]], {}, None)


@pytest.mark.parametrize("cell", [None, "", " ", "NA", "#N/A", NAN])
def test_not_measured(reader, cell):
    cases = reader.from_records([dict.fromkeys(CASE, cell)])
    assert np.isnan(cases.values).all()
    assert not cases.warnings


def test_an_absent_input_names_the_case_and_the_likely_misspelling(reader):
    records = [CASE, {"agee": 71, "smoker": "no", "stage": 1}]
    with refused("absent_input", "Case 1", "'age'", "'agee'"):
        reader.from_records(records)
    lenient = CaseOptions(absent="missing")
    assert_array_equal(reader.from_records(records, lenient).values, [[71, 1, 1], [NAN, 0, 0]])
    assert_array_equal(reader.from_file(b"age\n71\n", lenient).values, [[71, NAN, NAN]])
    with refused("absent_input"):
        reader.from_file(b"age,smoker\n71,no\n")
    with refused("absent_input"):
        reader.from_file(b"wrong,file\n1,2\n", lenient)
    with refused("absent_input", "Case 1"):
        reader.from_file(json.dumps(records).encode())


def test_two_columns_for_one_input_are_refused_unless_training_had_them(reader):
    with refused("repeated_column", "'age'"):
        reader.from_records([CASE | {"AGE": 17}])
    with refused("repeated_column", "'age'"):
        reader.from_file(b"age,smoker,stage,age\n71,no,1,17\n")
    content = b"t,T,x,x\n1,2,3,4\n"
    twice = reader_of(upload(content), ["T", "t", "x", "x_2"])
    assert twice.from_file(content).values.tolist() == [[2, 1, 3, 4]]
    with refused("absent_input", "'T'"):
        twice.from_file(b"t,x,x\n1,3,4\n")


@pytest.mark.parametrize("cell", ["Inf", "-inf", "+Infinity", np.inf, -np.inf])
def test_an_infinity_is_missing_as_it_is_in_an_upload(reader, cell):
    for cases in (
        reader.from_records([CASE | {"age": cell}]),
        reader.from_file(f"age,smoker,stage\n{cell},yes,2\n".encode()),
    ):
        assert_array_equal(cases.values, [[NAN, 1, 1]])
        assert (cases.warnings, cases.invalid.any(), cases.outside.any()) == ({}, False, False)


@pytest.mark.parametrize(
    "cell", ["old", "7l", "<5", "1_0", "1e999", "1,234", True, [71], {}, 10**400]
)
def test_invalid_text_is_refused_or_flags_its_case_alone(reader, cell):
    records = [CASE, CASE | {"age": cell}]
    with refused("invalid_value", "Case 1", "'age'"):
        reader.from_records(records)
    cases = reader.from_records(records, FLAG)
    assert_array_equal(cases.values, [[71, 1, 1], [NAN, 1, 1]])
    assert cases.invalid.tolist() == [False, True]
    assert [(w.code, w.column) for w in cases.warnings[1]] == [("invalid_value", "age")]
    assert not cases.outside.any()


def test_unseen_and_far_outside_values_are_kept_with_a_warning(reader):
    records = [CASE | {"age": 101}, {"age": 710, "smoker": "ex", "stage": 9}, CASE | {"age": -1}]
    cases = reader.from_records(records)
    assert cases.values.tolist() == [[101, 1, 1], [710, UNSEEN, UNSEEN], [-1, 1, 1]]
    assert {row: [w.code for w in found] for row, found in cases.warnings.items()} == {
        0: ["outside_training"],
        1: ["outside_training", "unseen_category", "unseen_category"],
        2: ["outside_training"],
    }
    assert "20 to 89" in cases.warnings[1][0].message
    assert np.argwhere(cases.outside).tolist() == [[1, 0], [2, 0]]
    assert not cases.invalid.any()


def test_one_wild_value_in_training_excuses_no_other():
    reader = reader_of(column(*[20 + n % 70 for n in range(3_000)], 65_526))
    assert reader.from_records([{"x": 700}, {"x": 99}]).outside.tolist() == [[True], [False]]


def test_ids_are_echoed_exactly(reader):
    assert reader.from_records([CASE | {"Visit": 7}, CASE]).ids == [7, None]
    content = b"visit,bed,age,smoker,stage\n007,1.10,71,no,1\nNA,,71,no,1\n"
    assert reader.from_file(content).ids == ["007", "NA"]
    assert reader.from_file(content, CaseOptions(id_column="bed")).ids == ["1.10", None]
    with refused("unknown_column", "'bed'"):
        reader.from_file(content, CaseOptions(id_column="beds"))
    with refused("unknown_column"):
        reader.from_records([CASE], CaseOptions(id_column="bed"))


def test_no_record_is_dropped(reader):
    content = b"Waiting room\nvisit,age,smoker,stage\n,,,\n\nv1,71,no,1\nTotal,71,,\n,,,\n\n\n"
    assert_array_equal(reader.from_file(content).values[:, 0], [NAN, NAN, 71, 71, NAN])
    with small_blocks():
        many = reader.from_file(b"age,smoker,stage\n" + b"71,no,1\n\n,,\n" * 200)
    assert_array_equal(many.values[:, 0], [71, NAN, NAN] * 200)
    single = reader_of(column(1, 2))
    assert_array_equal(single.from_file(b'x\n\n1\n""\n\n').values[:, 0], [NAN, 1, NAN, NAN])
    assert reader.from_file(b"age,smoker,stage\n").values.shape == (0, 3)
    assert reader.from_records([]).values.shape == (0, 3)


def test_a_shifted_row_is_refused(reader):
    for row in (b"71,5,no,1", b"71,5,no,", b"71,no"):
        with refused("ragged_row", "Line 2"):
            reader.from_file(b"age,smoker,stage\n" + row)


def test_any_format_can_be_scored(reader):
    rows = [list(CASE), list(CASE.values())]
    for content in (
        workbook(legend=[["a", "b"]] * 50, today=rows),
        gzip.compress("stage;age;smoker\r\n2;71,0;yes".encode("utf-16")),
        json.dumps({"cases": [CASE]}).encode(),
    ):
        assert reader.from_file(content).values.tolist() == [[71, 1, 1]]


def test_request_limits(reader):
    content = b"age,smoker,stage\n" + b"71,no,1\n" * 1_000
    with refused("too_many_cases", "999"):
        reader.from_file(content, limits=Limits(cases=999))
    with refused("too_large"):
        reader.from_file(gzip.compress(content), limits=Limits(request_bytes=1_000))


def test_the_models_own_options_decide():
    options = ColumnOptions(missing=("-1", "not done"), censored="half", unit="mg")
    reader = reader_of(column("<5", "7 mg", "Inf", columns={"x": options}))
    cells = [-1, "-1.0", "-1,0", "Not done", "inf", "<8", "9 mg"]
    assert_array_equal([one(reader, cell) for cell in cells], [NAN] * 5 + [4, 9])
    codes = reader_of(
        column("007", "7", "NA", columns={"x": ColumnOptions("category", keep=("NA",))})
    )
    assert [one(codes, cell) for cell in ("007", 7, "NA", "07")] == [0, 1, 2, UNSEEN]


@pytest.mark.parametrize(
    ("trained", "sent", "expected"),
    [
        (["1.5", "900"], "x;y\n1,234;1", None),
        (["1.5", "900"], "x;y\n1,234;1\n1,5;1", 1.234),
        (["1.5", "900"], "x,y\n1.234,1", 1.234),
        (["1.5", "900"], "x;y\n1.234;1", None),
        (["1.5", "9"], "x;y\n1.234;1", 1.234),
        (["1,5", "900"], "x;y\n1,234;1", 1.234),
        (["1,5", "900"], "x,y\n1.234,1", 1.234),
        (["1,5", "900"], "x;y\n1.234;1", None),
        (["1,5", "900"], "x;y\n1,234;1\n1,234.5;1", None),
        (["1,234.5"], 'x,y\n"1,234",1', 1234),
        (["1.234,5"], "x;y\n1.234;1", 1234),
        (["1.234,5"], "x,y\n1.234,1", None),
    ],
)
def test_a_cell_with_two_readings_needs_the_model_and_the_request_to_leave_one(
    trained, sent, expected
):
    reader = reader_of(column(*trained))
    if expected is None:
        with refused("invalid_value", "Case 0", "decimal"):
            reader.from_file(sent.encode())
        told = [CaseOptions(file=ReadOptions(decimal=mark)) for mark in ".,"]
        assert {reader.from_file(sent.encode(), how).values[0, 0] for how in told} == {1.234, 1234}
    else:
        assert reader.from_file(sent.encode()).values[0, 0] == expected


def test_dates_follow_training_and_are_never_guessed():
    iso, day_first = reader_of(column("1970-01-31")), reader_of(column("31/01/1970"))
    assert one(iso, "1970-02-01 12:00") == 31.5
    assert one(day_first, "01/02/1970") == one(iso, "1 Feb 1970") == 31
    assert one(iso, "01/02/1970", CaseOptions(file=ReadOptions(date_order="mdy"))) == 1
    with refused("invalid_value", "date_order"):
        one(iso, "01/02/1970")
    with refused("invalid_value", "date_order"):
        day_first.from_records([{"x": "01/02/1970"}, {"x": "01/31/1970"}])
    with refused("invalid_value", "not a date"):
        one(iso, 45_000)


def test_a_stored_table_is_read_by_the_models_types(reader):
    content = b"Visit,AGE,smoker,stage\n007,71,YES,2\n008,old,No,x\n009,45,no,1\n010,46,,3.0\n"
    stored = upload(content)
    with refused("invalid_value", "Case 1", "'old'"):
        reader.from_table(stored.table)
    kept, sent = reader.from_table(stored.table, FLAG), reader.from_file(content, FLAG)
    assert_array_equal(kept.values, [[71, 1, 1], [NAN, 0, UNSEEN], [45, 0, 0], [46, NAN, 2]])
    assert (kept.ids, kept.warnings) == (sent.ids, sent.warnings)


def test_a_stored_cell_that_its_file_left_in_doubt_is_not_guessed():
    stored = upload("x;y\n1.234;1\n")
    with refused("invalid_value", "decimal"):
        reader_of(column(5, 2_000)).from_table(stored.table)


def test_a_large_file_is_read_as_its_records_are(reader):
    cells = [("71", "yes", "2"), ("", "", ""), ("old", " NO", "7"), ("9000.5", "maybe", "1.0")]
    rows = [(f"v{n}", *cells[n % 4]) for n in range(8000)]
    content = "\n".join(map(",".join, [("visit", *CASE), *rows])).encode()
    records = [dict(zip(("visit", *CASE), row, strict=True)) for row in rows]
    found, expected = reader.from_file(content, FLAG), reader.from_records(records, FLAG)
    assert_array_equal(found.values, expected.values)
    assert (found.ids, found.warnings) == (expected.ids, expected.warnings)


@pytest.mark.parametrize("other", ["1,5", "1,234.5"])
def test_one_json_case_never_decides_how_another_is_read(reader, other):
    cases = reader.from_records([CASE | {"age": "1,234"}, CASE | {"age": other}], FLAG)
    assert cases.invalid.tolist() == [True, False]


def test_a_value_is_outside_training_before_it_is_far_outside(reader):
    cases = reader.from_records([CASE | {"age": age} for age in (19, 12, 9, 91, 100, 160)])
    assert sorted(cases.warnings) == [1, 2, 4, 5]
    assert np.flatnonzero(cases.outside[:, 0]).tolist() == [1, 2, 5]


def test_a_large_file_gives_the_cases_that_its_records_do():
    """Most of it takes the fast parser, and its end the slow one."""
    rows = 30_000
    records = [
        {"age": ["71", " 45 ", "", "NA", "1.5"][row % 5], "ward": ["a", "B", "", "z"][row % 4]}
        for row in range(rows)
    ]
    past = upload("age,ward\n70,a\n1,b\n")
    reader = CaseReader(describe_inputs(past.table, ["age", "ward"]))
    lines = "".join(f"{record['age']},{record['ward'] or 'NA'}\n" for record in records)
    from_file = reader.from_file(f"age,ward\n{lines}\n\n".encode())
    from_records = reader.from_records(records)
    assert len(from_file) == rows
    np.testing.assert_array_equal(from_file.values, from_records.values)
    assert from_file.warnings == from_records.warnings
