"""How deeply JSON nests, found without parsing it."""

import numpy as np

from core.errors import LimitError

CHUNK = 2**20

_UNSTRUCTURED = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def check_json_depth(body: bytes, most: int) -> None:
    """Refuse JSON that nests too deeply, at little cost and before any parser sees it."""
    if body.count(b"[") + body.count(b"{") <= most:
        return
    if b"\\" in body:
        body = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = body.translate(None, _UNSTRUCTURED)
    # Two quotes in a row enclose no bracket, or leave none out.
    codes = np.frombuffer(marks.replace(b'""', b""), np.uint8)
    depth, in_string = 0, False
    for start in range(0, len(codes), CHUNK):
        part = codes[start : start + CHUNK]
        quoted = np.logical_xor.accumulate(part == ord('"')) ^ in_string
        depths = depth + np.cumsum(_STEPS[part] * ~quoted)
        if depths.max() > most:
            raise too_deep(most)
        depth, in_string = depths[-1], quoted[-1]


def too_deep(most: int) -> LimitError:
    return LimitError(
        "too_deep",
        f"The JSON nests more than {most} levels deep, the limit. Send flat records.",
    )
