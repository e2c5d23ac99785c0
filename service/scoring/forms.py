"""A multipart body: one file of `cases`, and their `readings` in one or more."""

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from core.errors import InputError

MOST_FILES = 20  # of readings, as a job's `timeline` may list
_SHAPE = (
    "Send one part named `cases` and one or more named `readings`:"
    " curl -F cases=@stays.csv -F readings=@readings.csv. Options go in the query."
)


def split_form(body: bytes, content_type: str) -> tuple[bytes, list[bytes]]:
    """The cases' file and the readings'. They stay in memory, unlike an upload's."""
    parts: dict[bytes, list[list[bytes]]] = {b"cases": [], b"readings": []}
    header: list[bytes] = []
    chunks: list[bytes] = []
    ended = []

    def begin_part() -> None:
        nonlocal chunks
        chunks = []

    def end_header() -> None:
        field, *value = header
        header.clear()
        if field.lower() == b"content-disposition":
            named = parts.get(parse_options_header(b"".join(value))[1].get(b"name", b""))
            if named is None or len(named) == MOST_FILES:
                raise InputError("invalid_request", _SHAPE)
            named.append(chunks)

    try:
        MultipartParser(
            parse_options_header(content_type)[1].get(b"boundary", b""),
            {
                "on_part_begin": begin_part,
                "on_header_field": lambda data, start, end: header.append(data[start:end]),
                "on_header_value": lambda data, start, end: header.append(data[start:end]),
                "on_header_end": end_header,
                "on_part_data": lambda data, start, end: chunks.append(data[start:end]),
                "on_end": lambda: ended.append(True),
            },
        ).write(body)
    except FormParserError:
        ended.clear()
    if not ended:  # What is cut short would be scored without its last readings.
        raise InputError("invalid_request", f"The form is damaged or cut short. {_SHAPE}")
    cases, readings = ([b"".join(part) for part in named] for named in parts.values())
    if len(cases) != 1 or not readings:
        raise InputError("invalid_request", _SHAPE)
    return cases[0], readings
