"""Generated tables in generated dialects, and damaged files."""

import csv
import gzip
import io
import json
import random
from dataclasses import dataclass
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from core.cells.numerals import read_number
from core.cells.options import Limits, ReadOptions
from core.errors import InputError
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import code_table, describe_inputs
from core.inputs.kinds.category import CategoryInput
from core.inputs.kinds.number import NumberInput
from core.reading.grid import Plain
from core.reading.json_text import parse_json
from core.reading.strict_csv import parse_regular
from tests.core.reading.test_formats import FILES
from tests.core.uploads import column, refused, small_blocks, upload


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


WORDS = ["north", "None", "-", "Müller", "a,b", "c;d", 'say "hi"', "two\nlines", "x|y", "e\tf"]
# By kind: any cell, and one that leaves no doubt about how its column is written.
KINDS = {
    "whole": (st.integers(-999, 999), 5),
    "decimal": (st.integers(-(10**8), 10**8).map(lambda number: number / 1000), 0.5),
    "word": (st.sampled_from(WORDS), "south"),
    "code": (st.integers(0, 20).map("{:04}".format), "0042"),
    "date": (st.dates(date(1900, 1, 1), date(2100, 1, 1)), date(2024, 1, 31)),
}


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5))
    rows, repeats = draw(st.integers(0, 8)), draw(st.sampled_from([1, 1, 8]))
    table = {}
    for place, kind in enumerate(kinds):
        cell, telling = KINDS[kind]
        cells = draw(st.lists(st.none() | cell, min_size=rows, max_size=rows)) * repeats
        cells.insert(draw(st.integers(0, len(cells))), telling)
        table[f"{kind} {place}"] = cells
    return {"visit": [f"v{row}" for row in range(rows * repeats + 1)], **table}


@dataclass
class Dialect:
    separator: str
    line_end: str
    quoting: int
    encoding: str
    decimal: str
    thousands: bool
    dates: str
    missing: str
    padding: str
    title: str
    packed: bool

    def cell(self, value):
        if isinstance(value, float):
            text = f"{value:,}" if self.thousands else str(value)
            return text if self.decimal == "." else text.translate(str.maketrans(".,", ",."))
        if isinstance(value, date):
            return value.strftime(self.dates)
        return self.missing if value is None else str(value)

    def write(self, table):
        lines = [self.title + self.line_end] * bool(self.title)
        for row in [table, *zip(*table.values(), strict=True)]:
            line = io.StringIO()
            cells = [self.cell(value) + self.padding for value in row]
            csv.writer(line, delimiter=self.separator, quoting=self.quoting).writerow(cells)
            lines.append(line.getvalue().removesuffix("\r\n") + self.line_end)
        content = "".join(lines).encode(self.encoding)
        return gzip.compress(content) if self.packed else content


dialects = st.builds(
    Dialect,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(".,"),
    st.booleans(),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    st.sampled_from(["", "NA", "NULL", "?", ".", "#N/A"]),
    st.sampled_from(["", " "]),
    st.sampled_from(["", "Admissions"]),
    st.booleans(),
)


def plain(table):
    return {
        name: [cell.isoformat() if isinstance(cell, date) else cell for cell in cells]
        for name, cells in table.items()
    }


def check_round_trip(table, dialect):
    content = dialect.write(table)
    whole = upload(content)
    with small_blocks(600):
        in_blocks = upload(content)
    assert whole.cells == in_blocks.cells == plain(table)

    inputs = describe_inputs(whole.table, list(table)[1:])
    reader, expected = CaseReader(inputs, "visit"), code_table(inputs, whole.table).values
    records = [
        dict(zip(table, row, strict=True)) for row in zip(*plain(table).values(), strict=True)
    ]
    with small_blocks(600):
        from_blocks = reader.from_file(content)
    for cases in (
        reader.from_table(whole.table),
        reader.from_file(content),
        from_blocks,
        reader.from_records(records),
        reader.from_file(json.dumps(records).encode()),
    ):
        assert_array_equal(cases.values, expected)
        assert cases.ids == table["visit"]

    alone = dialect.write({name: cells[-1:] for name, cells in reversed(table.items())})
    cases = reader.from_file(alone, CaseOptions(invalid="flag"))
    if cases.invalid[0]:  # Alone, a cell may be refused, but it is never read another way.
        assert all("could be a decimal" in warning.message for warning in cases.warnings[0])
    else:
        assert_array_equal(cases.values, expected[-1:])


@examples(80)
@given(tables(), dialects)
def test_a_table_is_the_same_in_any_dialect_stored_or_scored(table, dialect):
    check_round_trip(table, dialect)


@pytest.mark.soak
@examples(1_500)
@given(tables(), dialects)
def test_many_tables_in_many_dialects(table, dialect):
    check_round_trip(table, dialect)


READER = CaseReader(
    [NumberInput("age"), CategoryInput("name", categories=("1", "1.234", "José", "true"))], "id"
)
values = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.sampled_from([1.234, 1, 1.0, "1,5", "1,234", "JOSÉ", "NA"]),
    st.text("0123456789.,-e ", max_size=6),
)


@examples(300)
@given(st.lists(st.tuples(values, values), max_size=4))
def test_json_and_csv_give_the_same_values(rows):
    file = io.StringIO()
    csv.writer(file).writerows([("age", "name"), *rows])
    records = [{"age": age, "name": name} for age, name in rows]
    # Unlike its text, the number 1.234 in JSON is evidence of a decimal point.
    told = CaseOptions(invalid="flag", file=ReadOptions(decimal="."))
    sent, filed = (
        READER.from_records(records, told),
        READER.from_file(file.getvalue().encode(), told),
    )
    assert_array_equal(sent.values, filed.values)
    assert_array_equal(sent.invalid, filed.invalid)


@examples(60)
@given(
    st.lists(st.text("0123456789.,+-e ", min_size=1, max_size=8), min_size=30),
    st.sampled_from(".,"),
)
def test_bulk_conversion_agrees_with_the_definition(texts, mark):
    texts = ["1.5", "1,5", *(text.strip() for text in texts if read_number(text.strip()))]
    readings = [read_number(text) for text in texts]
    expected = [reading.get(mark, next(iter(reading.values()))) for reading in readings]
    result = column(*texts, decimal=mark)
    assert result.cells["x"] == expected
    told = CaseOptions(file=ReadOptions(decimal=mark))
    cases = CaseReader([NumberInput("x")]).from_records([{"x": text} for text in texts], told)
    assert cases.values[:, 0].tolist() == expected


def test_the_fast_parser_agrees_with_the_csv_module_or_declines():
    chance, parsed = random.Random(0), 0
    cells = ["1", "007", "1.5", "", " 2", "a", '"a;b"', '"a""b"', '"a\nb"', '""', '"3"', "1,5"]
    strays = ['"', ";", "\n", "\r", "\r\n", " "]
    for _ in range(1_500):
        rows = [
            [chance.choice(cells[: chance.choice([2, 5, 12])]) for _ in "abc"] for _ in range(9)
        ]
        text = "".join(";".join(row) + chance.choice(["\n", "\r\n"]) for row in rows)
        for _ in range(chance.choice([0, 1, 2])):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice([*strays, ""]) + text[at + chance.randrange(2) :]
        hints = {0: Plain(chance.choice([None, ".", ","]), None)}
        if result := parse_regular(text.encode(), ";", 3, hints):
            frame, length, lines = result
            reader = csv.reader(io.StringIO(text[:length], newline=""), delimiter=";", strict=True)
            for row, expected in zip(frame.rows(), reader, strict=True):
                for cell, written in zip(row, expected, strict=True):
                    if isinstance(cell, int | float):
                        assert cell == float(written.replace(",", "."))
                        assert isinstance(cell, float) or "007" not in written
                    else:
                        assert (cell or "").strip() == written.strip()
            assert lines == reader.line_num
            parsed += 1
    assert 400 < parsed < 1_400


def depth_of(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, inner), default=0) if isinstance(value, list | dict) else 0


tricky = st.text('[]{}"\\a', max_size=6)


@examples(200)
@given(st.recursive(tricky, lambda inner: st.lists(inner) | st.dictionaries(tricky, inner)))
def test_json_depth_is_exact(value):
    body, depth = json.dumps([value]).encode(), depth_of([value])
    assert parse_json(body, Limits(json_depth=depth)) == [value]
    with refused("too_deep"):
        parse_json(body, Limits(json_depth=depth - 1))


def damage(content, chance):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        piece = chance.choice(
            [b"", b'"', b",", b"\n", b"\r", b"\0", b"[", b"9" * 30, chance.randbytes(1)]
        )
        content[at : at + chance.choice([0, 1, len(piece), 20])] = piece
    return bytes(content)


@pytest.mark.parametrize("runs", [25, pytest.param(500, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_cleanly_refused(name, runs):
    chance, refusals = random.Random(name), 0
    for _ in range(runs):
        content = damage(FILES[name], chance)
        for read in (upload, READER.from_file):
            try:
                with small_blocks(chance.choice([100, 10_000])):
                    result = read(content)
            except InputError:
                refusals += 1
            else:
                assert read is upload or not np.isinf(result.values).any()
    assert refusals
