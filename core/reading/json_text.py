"""JSON that a caller sent, on any route, and what goes back to them."""

import re
from typing import Any

import jiter
import orjson

from core.cells.options import Limits
from core.errors import InputError, LimitError

_FAULT = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_REPEATED = "Detected duplicate key "


def parse_json(content: bytes, limits: Limits, first_line: int = 1) -> Any:
    """Whole numbers keep their digits, and `NaN` and `Infinity`, which Python writes, are read."""
    try:
        value = jiter.from_json(
            content.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True, cache_mode="keys"
        )
    except ValueError as error:
        raise _refusal(str(error), limits, first_line) from None
    _check_depth(value, content.count(b"[") + content.count(b"{"), limits)
    return value


def write_json(value: Any) -> bytes:
    """As `orjson.dumps`, which by itself refuses a whole number beyond 64 bits."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return orjson.dumps(_spelt_out(value))


def too_deep(limits: Limits) -> LimitError:
    return LimitError(
        "too_deep",
        f"The JSON nests more than {limits.json_depth} levels deep, the limit. Send flat records.",
    )


def _refusal(fault: str, limits: Limits, first_line: int) -> InputError:
    if fault.startswith("recursion limit"):
        return too_deep(limits)
    found = _FAULT.fullmatch(fault)
    cause, line = (found[1], int(found[2])) if found else (fault, 1)
    place = f"Line {first_line + line - 1}"
    if cause.startswith(_REPEATED):
        key = cause.removeprefix(_REPEATED)[:100]
        return InputError("repeated_column", f"{place} gives the key {key} twice. Keep one.")
    if found and first_line == 1:
        place += f", column {found[3]},"
    return InputError("invalid_json", f"{place} is not JSON: {cause}.")


def _check_depth(value: Any, brackets: int, limits: Limits) -> None:
    """Go down level by level, while enough brackets are left to pass the limit."""
    depth, level = 0, [[value]]
    while level and depth + brackets > limits.json_depth:
        if depth > limits.json_depth:
            raise too_deep(limits)
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if type(inner) in (dict, list)
        ]
        depth, brackets = depth + 1, brackets - len(level)


def _spelt_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelt_out(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_spelt_out(inner) for inner in value]
    return orjson.Fragment(str(value)) if type(value) is int else value
