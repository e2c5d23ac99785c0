import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cells.options import Limits
from core.reading import records
from core.reading.json_text import parse_json, write_json
from tests.core.uploads import refused, upload

tricky = st.text('[]{}",\\\né', max_size=6)
cells = st.recursive(
    tricky | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(tricky, inner)
)
LAYOUTS = {
    "list": json.dumps,
    "indented": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
    "lines": lambda rows: "\r\n".join(map(json.dumps, rows)),
    "as jq prints": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(tricky, cells, max_size=3), max_size=4), st.integers(1, 40))
def test_a_file_read_in_pieces_has_the_values_of_the_whole(tmp_path_factory, rows, chunk):
    path = tmp_path_factory.getbasetemp() / "pieces.json"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "CHUNK", chunk)
        for write in LAYOUTS.values():
            path.write_bytes(write(rows).encode())
            with path.open("rb") as stream:
                assert list(records._values(stream, Limits())) == rows


@pytest.mark.parametrize(
    "content",
    [
        '[{"a": 1},\n{"a": 2}\n{"a": 3}]',
        '[{"a": 1},\n{"a": 2},\n]',
        '[{"a": 1},\n{"a": 2},\n{"a": 3}}]',
        '{"a": 1}\n{"a": 2}\n{"a": Inf}\n',
        '{"a": 1}\n{"a": 2}\n{"a": "\\ud800"}\n',
        '{"a": 1}\n{"a": 2}\n{"a": ' + "1" * 5000 + "}",
    ],
    ids=lambda content: content[-12:],
)
def test_a_fault_is_named_by_its_line_in_the_file(content):
    with refused("invalid_json", "Line 3"):
        upload(content)


def test_a_list_may_be_longer_than_any_one_value_may():
    rows = [{"a": number} for number in range(500)]
    assert upload(json.dumps(rows), Limits(request_bytes=100)).cells == {"a": list(range(500))}
    with refused("too_large", "bare list"):
        upload(json.dumps({"data": rows}), Limits(request_bytes=100))


def test_long_numbers_come_back_with_their_digits():
    content = b'{"cases":[{"id":123456789012345678901,"n":[-99999999999999999999,true,1.5]}]}'
    assert write_json(parse_json(content, Limits())) == content
