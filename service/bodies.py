"""JSON that a caller sent."""

from typing import Any

import orjson

from core.errors import InputError
from core.tables.nesting import check_json_depth
from core.tables.options import Limits


def parse_json(content: bytes, limits: Limits) -> Any:
    check_json_depth(content, limits.json_depth)
    try:
        return orjson.loads(content.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError("invalid_json", f"The body is not JSON: {error.msg} at {place}.") from None
