"""Under `invalid=flag`, a line that cannot be read spoils its own case and no other."""

import csv
import json
import random

import numpy as np
import pytest

from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import describe_inputs
from tests.core.uploads import refused, small_blocks, upload

FLAG = CaseOptions(invalid="flag")
CSV_FAULTS = ["{},70", "{},70,36,6", '{},"70,36', '{},"70"x,36', "{}"]
JSON_FAULTS = ['{{"bed": "{}", "age": 7', '{{"bed": "{}', "null", "{}: oops", '{{"a": Inf}}']


@pytest.fixture(scope="module")
def reader():
    rows = [f"b{n},{20 + n % 70},{35 + n % 5}" for n in range(200)]
    uploaded = upload("\n".join(["bed,age,temp", *rows]))
    return CaseReader(describe_inputs(uploaded.table, ["age", "temp"]), "bed")


def ward(seed, count, tidy, faults):
    chance = random.Random(seed)
    spoilt = sorted(chance.sample(range(count), 3))
    lines = [tidy(f"b{n}", 20 + n % 70) for n in range(count)]
    for case in spoilt:
        lines[case] = chance.choice(faults).format(f"b{case}")
    return lines, spoilt


def check(cases, count, spoilt, first_line):
    expected = np.array([[20 + n % 70, 37] for n in range(count)], dtype=float)
    expected[spoilt] = np.nan
    np.testing.assert_array_equal(cases.values, expected)
    assert np.flatnonzero(cases.invalid).tolist() == sorted(cases.warnings) == spoilt
    for case in spoilt:
        (warning,) = cases.warnings[case]
        assert warning.code == "unreadable_line"
        assert warning.message.replace(",", " ").startswith(f"Line {case + first_line} ")


@pytest.fixture(params=[400, 2**20])
def block(request):
    """As in a large file, a block is longer than any cell may be."""
    usual = csv.field_size_limit(request.param // 4)
    yield request.param
    csv.field_size_limit(usual)


@pytest.mark.parametrize("seed", range(20))
def test_untidy_lines_of_a_csv_file(reader, seed, block):
    lines, spoilt = ward(seed, 150, "{},{},37".format, CSV_FAULTS)
    content = "\n".join(["bed,age,temp", *lines]).encode()
    with small_blocks(block):
        cases = reader.from_file(content, FLAG)
    check(cases, 150, spoilt, first_line=2)
    assert cases.ids == [f"b{n}" for n in range(150)]


@pytest.mark.parametrize("seed", range(20))
def test_untidy_json_lines(reader, seed):
    def tidy(bed, age):
        return json.dumps({"bed": bed, "age": age, "temp": 37})

    lines, spoilt = ward(seed, 8, tidy, JSON_FAULTS)
    content = "\n".join([tidy("b0", 20), *lines[1:]]).encode()
    spoilt = [case for case in spoilt if case]
    cases = reader.from_file(content, FLAG)
    check(cases, 8, spoilt, first_line=1)
    assert cases.ids == [None if n in spoilt else f"b{n}" for n in range(8)]


def test_a_first_json_line_may_be_the_broken_one(reader):
    cases = reader.from_file(b'{"age": 70, "te\n{"age": 21, "temp": 37}\n', FLAG)
    check(cases, 2, [0], first_line=1)


def test_an_id_that_may_have_slipped_is_not_given(reader):
    cases = reader.from_file(b"age,temp,bed\n20,37,b0\n70,36,6,b1\n", FLAG)
    assert cases.ids == ["b0", None]


def test_without_the_option_the_file_is_refused(reader):
    with refused("ragged_row", "Line 3", "invalid=flag"):
        reader.from_file(b"bed,age,temp\nb0,20,37\nb1,70\n")
    with refused("invalid_json"):
        reader.from_file(b'{"age": 21, "temp": 37}\n{"age": 70, "te\n')


@pytest.mark.parametrize("start", ["[", '{"data": ['])
def test_a_list_is_one_value_and_is_not_read_by_line(reader, start):
    content = start + '{"age": 20, "temp": 37},\n{"age": 21, "temp": 37}'
    with refused("invalid_json"):
        reader.from_file(content.encode(), FLAG)
    whole = content + ("]" if start == "[" else "]}")
    check(reader.from_file(whole.encode(), FLAG), 2, [], first_line=1)


@pytest.mark.parametrize("count", [12, 400])
def test_two_stray_quotes_swallow_no_patient(reader, count):
    lines = [f"b{n},{20 + n % 70},37,seen" for n in range(count)]
    lines[5], lines[8] = 'b5,25,37,"tall', 'b8,28,37,6 ft 2"'
    content = "\n".join(["bed,age,temp,note", *lines]).encode()
    with small_blocks():
        check(reader.from_file(content, FLAG), count, [5], 2)
        for read in (reader.from_file, upload):
            with refused("bad_quotes", "Line 7 "):
                read(content)


def test_a_note_of_several_lines_is_one_cell(reader):
    content = b'bed,age,temp,note\nb0,20,37,"Plan:\nfluids, oxygen, bloods, review"\nb1,21,37,\n'
    check(reader.from_file(content, FLAG), 2, [], 2)
