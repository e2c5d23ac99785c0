"""Categories, ids and groups keep their text, and every way of saying yes is one."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.arrays import UNSEEN
from core.cells.categories import NO_YES
from core.cells.options import ColumnOptions
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import code_table, describe_inputs
from core.risk.rules import Rule, code_rules
from tests.core.uploads import column, refused, small_blocks, upload, workbook

ICD = ["038.9", "250.0", "250.00", "250.1", "250.10", "428.0"]
INVALID = "invalid"


def category(*cells, **options):
    result = column(*cells, **options)
    return describe_inputs(result.table, ["x"], ["x"])[0]


def read(item, *cells):
    """Each cell's category or number, as a model with this input has it."""
    records = [{item.name: cell} for cell in cells]
    cases = CaseReader([item]).from_records(records, CaseOptions(invalid="flag"))
    labels = dict(enumerate(item.categories)) | ({UNSEEN: None} if item.categories else {})
    values = zip(cases.values[:, 0].tolist(), cases.invalid, strict=True)
    return [INVALID if invalid else labels.get(value, value) for value, invalid in values]


@pytest.mark.parametrize("type", [None, "number", "category", "text"])
def test_codes_that_look_like_decimals_stay_apart(type):
    result = column(*ICD, columns={"x": ColumnOptions(type)})
    table = result.table
    (item,) = describe_inputs(table, ["x"], ["x"])
    assert list(item.categories) == ICD == table.labels("x").to_list()
    assert code_table([item], table).values[:, 0].tolist() == list(range(6))
    assert len(set(table.groups("x"))) == 6
    assert np.flatnonzero(table.matches("x", ["250.10", "250.00"])).tolist() == [2, 4]
    assert code_rules([Rule("x", ("250.10",))], [item])[0].codes == (4,)
    assert read(item, *ICD, 38.9, 428, "428.00") == [*ICD, "038.9", "428.0", None]
    assert ("`categorical`" in result.notes) == (type is None)


def test_a_late_code_in_a_large_file_keeps_its_zero():
    with small_blocks():
        table = column(*["250.1", "401.9"] * 300, "250.10", *["250.1"] * 50).table
        assert table.labels("x")[599:602].to_list() == ["401.9", "250.10", "250.1"]


def test_a_number_meets_the_one_category_that_it_could_be():
    assert read(category("0.50", "1.25", "2.00"), 0.5, "0,50", 2, "1.2500") == [
        *("0.50", "0.50", "2.00", None)
    ]
    assert read(category("250.1", "V57", "V58", "E80"), 250.1, "250.10") == ["250.1", None]
    assert read(category("0,5", "1,25"), 0.5, "1,25") == ["0.5", "1.25"]


@pytest.mark.parametrize("cells", [("1", "2"), ("1.0", "2.0"), ("1.00", "2.00"), ("1", "1.0", "2")])
@pytest.mark.parametrize("type", [None, "category"])
def test_whole_numbers_meet_however_an_export_wrote_them(cells, type):
    options = {"columns": {"x": ColumnOptions(type)}}
    item, table = category(*cells, **options), column(*cells, **options).table
    assert item.categories == ("1", "2")
    assert read(item, 1, 1.0, "1", "1.0", "1.00") == ["1"] * 5
    assert len(set(table.groups("x"))) == 2
    for value in (1, "1", "1.0"):
        assert_array_equal(table.matches("x", [value]), [cell[0] == "1" for cell in cells])


def test_a_model_that_took_codes_by_value_still_does():
    item = replace(category("38.9", "250.1"), by_value=True)
    assert read(item, "038.9", "250.10") == ["38.9", "250.1"]


def test_a_number_of_a_workbook_gains_no_zero():
    content = workbook(ward=[["bed", "x"], [1.234, 0.125], ["A1", 1.125], ["1.2340", 0.125]])
    table = upload(content).table
    reader = CaseReader(describe_inputs(table, ["x"], ["x"]), "bed")
    assert reader.inputs[0].categories == ("0.125", "1.125")
    for cases in (reader.from_file(content), reader.from_table(table)):
        assert (cases.ids, cases.values[:, 0].tolist()) == (["1.234", "A1", "1.2340"], [0, 1, 0])


@pytest.mark.parametrize(
    "ids",
    [
        ["12.1", "12.10", "4E1", "40"],
        ["7", "+7", "7.0", "999"],
        ["-1", "007", str(10**20 + 1), str(10**20 + 2)],
        ["31/01/2024", "1 Feb 2024"],
        ["a", "NA", None],
        ["1", "NULL", "3"],
    ],
)
def test_a_stored_id_is_what_its_file_wrote(ids):
    content = "\n".join(["bed,x", *(f"{id or ''},5" for id in ids)])
    table = upload(content, missing=("999",)).table
    reader = CaseReader(describe_inputs(table, ["x"]), "bed")
    assert reader.from_table(table).ids == reader.from_file(content.encode()).ids == ids
    assert reader.from_table(table.take(np.array([1]))).ids == ids[1:2]


def test_a_file_that_no_longer_lines_up_lends_no_ids():
    table, other = column("1.50", "2.50").table, column("2.50", "1.50")
    assert replace(table, original=other.table.original).written("x").to_list() == ["1.5", "2.5"]


def test_a_token_that_the_model_keeps_is_kept_in_a_stored_table():
    item = category("NA", "EU", columns={"x": ColumnOptions(keep=("NA",))})
    stored = column("NA", "EU", "null")
    assert_array_equal(CaseReader([item]).from_table(stored.table).values[:, 0], [1, 0, np.nan])


@pytest.mark.parametrize("categorical", [[], ["x"]])
@pytest.mark.parametrize("trained", NO_YES)
def test_every_yes_meets_every_other(trained, categorical):
    result = column(*trained)
    (item,) = describe_inputs(result.table, ["x"], categorical)
    expected = read(item, *trained)
    for pair in [*NO_YES, (False, True), (0, 1), (0.0, 1.0), ("NO", " Yes"), ("0.0", "1.0")]:
        assert read(item, *pair) == expected
        assert result.table.matches("x", pair[1:]).tolist() == [False, True]
        (rule,) = code_rules([Rule("x", pair[1:])], [item])
        sent = upload(json.dumps([{"x": cell} for cell in pair]))
        assert rule.fires(CaseReader([item]).from_table(sent.table).values).tolist() == [0, 1]


def test_yes_is_not_guessed_where_it_could_be_something_else():
    assert read(category("F", "M"), "no", 0, False) == [None] * 3
    assert read(category("0", "1", "2"), True, "yes") == [None] * 2
    assert read(category("yes", "no", "unsure"), True, 1, "n") == ["yes", None, None]
    assert read(describe_inputs(column(1, 2).table, ["x"])[0], True) == [INVALID]
    (flag,) = describe_inputs(column(0, 1).table, ["x"])
    assert read(replace(flag, name="female"), "F", True) == [INVALID, 1]
    with refused("invalid_rule", "'yes'"):
        code_rules([Rule("x", ("yes",))], [category("F", "M")])


def test_a_rule_catches_each_spelling_that_training_had():
    item = category("yes", "no", "Y", "N")
    (rule,) = code_rules([Rule("x", (True,))], [item])
    assert {item.categories[int(code)] for code in rule.codes} == {"yes", "Y"}


@pytest.mark.parametrize("categorical", [[], ["x"]])
def test_a_codes_name_stands_for_the_code(categorical):
    def named(cells, **words):
        names = {"x": {code.lstrip("_"): name for code, name in words.items()}}
        return describe_inputs(column(*cells).table, ["x"], categorical, words=names)[0]

    item = named([1, 2, 3, 4], _1="Walked", _2="Ambulance", _3="Other", _4="Other")
    assert read(item, "ambulance ", "Walked") == read(item, 2, 1)
    assert read(item, "Other") == [None if categorical else INVALID]
    assert code_rules([Rule("x", ("Ambulance",))], [item])[0].codes == (1 if categorical else 2,)
    inverted = named([0, 1], _0="Yes", _1="No")
    assert read(inverted, True, "n", 1) == read(inverted, 0, 1, 1)
