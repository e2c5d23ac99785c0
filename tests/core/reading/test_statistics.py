"""SPSS, Stata, SAS and R: labels, declared missing values, and each format's own traps."""

import struct
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from core.cells.options import ColumnOptions
from core.inputs.cases import CaseReader
from core.inputs.description import describe_inputs
from core.reading import readstat
from tests.core.packages import (
    VECTOR,
    data_frame,
    holding,
    packaged,
    r_data,
    rds,
    sequence,
    vector,
)
from tests.core.uploads import refused, upload

RACES = {1.0: "White", 2.0: "Black", 3.0: "Asian", 9.0: "Unknown"}
FRAME = pl.DataFrame(
    {"bed": [1.0, 2, 3, 4], "race": [1.0, 2, 3, 9], "sbp": [120.0, 998, 0, 135]}, strict=False
)
REGISTRIES = {
    "SPSS": packaged(
        FRAME,
        "sav",
        column_labels={"sbp": "Systolic\npressure"},
        variable_value_labels={"race": RACES, "sbp": {998: "Refused", 0: "No pulse"}},
        missing_ranges={"race": [9], "sbp": [{"lo": 990, "hi": 999}]},
    ),
    "R": rds(
        data_frame(
            bed=sequence(4),
            race=vector(FRAME["race"], labels=vector(RACES, names=RACES.values()), na_values=[9.0]),
            sbp=vector(
                FRAME["sbp"],
                label=["Systolic pressure"],
                labels=vector([998.0, 0.0], names=["Refused", "No pulse"]),
                na_range=[990.0, 999.0],
            ),
        )
    ),
}


@pytest.mark.parametrize("package", REGISTRIES)
def test_labels_are_kept_and_declared_values_are_missing(package):
    result = upload(REGISTRIES[package])
    race, sbp = result.table.column("race"), result.table.column("sbp")
    assert (result.cells["race"], result.cells["sbp"]) == (
        ["1", "2", "3", None],
        [120, None, 0, 135],
    )
    assert (race.type, dict(race.values)) == (
        "category",
        {"1": "White", "2": "Black", "3": "Asian"},
    )
    assert (sbp.type, sbp.label, sbp.values) == (
        "number",
        "Systolic pressure",
        (("0", "No pulse"),),
    )
    assert "990 to 999 as missing in 'sbp'" in result.notes
    as_number = upload(REGISTRIES[package], columns={"race": ColumnOptions(type="number")})
    assert as_number.cells["race"] == [1, 2, 3, None]


@pytest.mark.parametrize("package", REGISTRIES)
def test_a_declared_value_is_missing_in_a_new_case_too(package):
    uploaded = upload(REGISTRIES[package])
    reader = CaseReader(describe_inputs(uploaded.table, ["race", "sbp"]), "bed")
    expected = [[0, 120], [1, np.nan], [2, 0], [np.nan, 135]]
    for cases in (reader.from_file(REGISTRIES[package]), reader.from_records(FRAME.to_dicts())):
        assert_array_equal(cases.values, expected)
        assert not cases.warnings
    assert [str(id) for id in reader.from_file(REGISTRIES[package]).ids] == ["1", "2", "3", "4"]


def test_statas_lettered_values_are_missing():
    frame = pl.DataFrame({"sex": pl.Series([1, 2, "a"], dtype=pl.Object)})
    words = {"sex": {1: "male", 2: "female", "a": "refused"}}
    content = packaged(
        frame, "dta", variable_value_labels=words, missing_user_values={"sex": ["a"]}
    )
    result = upload(content)
    assert result.cells == {"sex": [1, 2, None]}
    assert result.table.column("sex").values == (("1", "male"), ("2", "female"))


def test_statas_32_bit_numbers_are_as_typed():
    header = bytes([114, 2, 1, 0]) + struct.pack("<hi", 1, 2) + bytes(99)
    variable = b"\xfe" + b"temp".ljust(33, b"\0") + bytes(4) + b"%9.0g".ljust(49 + 33 + 81, b"\0")
    content = header + variable + bytes(5) + struct.pack("<2f", 36.6, 37.1)
    assert upload(content).cells == {"temp": [36.6, 37.1]}


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
@pytest.mark.parametrize("rows", [20, 23])
def test_a_long_file_is_read_in_blocks(kind, rows, monkeypatch):
    monkeypatch.setattr(readstat, "BLOCK_CELLS", 10)
    frame = pl.DataFrame({"n": range(rows), "x": [None] * 7 + [1.5] * (rows - 7)})
    assert upload(packaged(frame, kind)).cells == frame.to_dict(as_series=False)


def test_a_transport_file_of_two_tables_is_refused():
    content = packaged(FRAME, "xport", file_format_version=5)
    with refused("unsupported_format", "several tables"):
        upload(content + content[3 * 80 :])


def test_the_types_of_r():
    long = struct.unpack(">2d", struct.pack(">2q", 2**60 + 1, -(2**63)))
    frame = data_frame(
        row_names=["Ann", "Bo"],
        sex=vector([2, None], levels=["female", "male"], class_=["ordered", "factor"]),
        died=vector([True, None]),
        at=vector([86_430.0, None], class_=["POSIXct", "POSIXt"]),
        record=vector(long, class_=["integer64"]),
        scaled=vector([0.5, 1.5], dim=[2, 1]),
    )
    assert upload(rds(frame)).cells == {
        "column_1": ["Ann", "Bo"],
        "sex": ["male", None],
        "died": ["true", None],
        "at": ["1970-01-02T00:00:30", None],
        "record": [str(2**60 + 1), None],
        "scaled": [0.5, 1.5],
    }
    for column in (holding(VECTOR, [vector([1])], {}), vector([1, 2], dim=[1, 2])):
        with refused("nested_column", "'x'"):
            upload(rds(data_frame(x=column)))


def test_text_of_r_in_an_unstated_encoding():
    content = rds(data_frame(name=vector(["Müller".encode("cp1252")])))
    with refused("bad_encoding", "`encoding`"):
        upload(content)
    assert upload(content, encoding="cp1252").cells == {"name": ["Müller"]}


def test_one_of_several_data_frames_must_be_named():
    content = r_data(visits=data_frame(a=vector([1])), labs=data_frame(b=vector([2])))
    with refused("unknown_sheet", "'visits', 'labs'"):
        upload(content)
    assert upload(content, sheet="labs").cells == {"b": [2]}


def test_the_libraries_are_imported_only_for_such_a_file():
    program = "import sys, core.reading.files; print({'pyreadstat', 'rdata'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
