"""Tensors as columns of cells, and back."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from core.cells.options import Limits
from core.cells.text import quote
from core.errors import InputError
from core.reading.json_text import parse_json
from schemas.hospital.inference import InputTensor

_LENGTH = struct.Struct("<I")
_LAYOUTS = {
    "BOOL": "?",
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}


def read_column(tensor: InputTensor, raw: bytes | None, limits: Limits) -> list[Any]:
    """`raw` is the tensor's bytes, where they follow the JSON."""
    if len(tensor.shape) not in (1, 2) or tensor.shape[1:] not in ([], [1]):
        raise _fault(tensor, "must have the shape [N] or [N, 1]: send one tensor for each column")
    if raw is not None:
        cells = _texts(tensor, raw) if tensor.datatype == "BYTES" else _numbers(tensor, raw)
    elif tensor.data is not None:
        cells = [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in tensor.data]
    else:
        raise _fault(tensor, "has neither `data` nor `binary_data_size`")
    if len(cells) != tensor.shape[0]:
        raise _fault(tensor, f"has {len(cells)} elements, and its shape says {tensor.shape[0]}")
    if tensor.parameters and tensor.parameters.content_type == "pd_json":
        cells = [_decoded(tensor, cell, limits) for cell in cells]
    if tensor.datatype in ("FP16", "FP32"):
        cells = _shortest_decimals(cells, np.dtype(_LAYOUTS[tensor.datatype]))
    # JSON would write an infinity as null, which is not what it means for every type of input.
    return [str(cell) if type(cell) is float and math.isinf(cell) else cell for cell in cells]


def pack(datatype: str, cells: Sequence[Any]) -> bytes:
    if datatype != "BYTES":
        return np.array(cells, _LAYOUTS[datatype]).tobytes()
    return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, cells))


def _numbers(tensor: InputTensor, raw: bytes) -> list[Any]:
    layout = np.dtype(_LAYOUTS[tensor.datatype])
    if len(raw) != layout.itemsize * tensor.shape[0]:
        raise _fault(tensor, f"has {len(raw)} bytes, which is not what its shape and type need")
    return list(np.frombuffer(raw, layout).tolist())


def _texts(tensor: InputTensor, raw: bytes) -> list[Any]:
    texts: list[str] = []
    end = 0
    while end < len(raw):
        start = end + _LENGTH.size
        end = start + int.from_bytes(raw[end:start], "little")
        if end > len(raw) or len(texts) == tensor.shape[0]:
            raise _fault(tensor, "has strings whose lengths do not add up to its size")
        try:
            texts.append(raw[start:end].decode())
        except UnicodeDecodeError:
            raise _fault(tensor, f"is not UTF-8 at element {len(texts)}") from None
    return texts


def _decoded(tensor: InputTensor, cell: object, limits: Limits) -> Any:
    """MLServer writes each element as JSON where a column of objects is not all text."""
    try:
        return parse_json(cell.encode(), limits) if isinstance(cell, str) else cell
    except InputError:
        raise _fault(tensor, "is marked pd_json, and has an element that is not JSON") from None


def _shortest_decimals(cells: list[Any], narrow: np.dtype[Any]) -> list[Any]:
    """Give narrow floats their shortest decimal value: FP32's 37.099998 becomes 37.1.

    Otherwise the score would differ, and a rule's limit could be missed.
    """
    floats = np.array(list({cell for cell in cells if type(cell) is float and cell == cell}))
    with np.errstate(over="ignore"):
        exact = floats[floats.astype(narrow) == floats]
    typed = dict(zip(exact.tolist(), map(float, exact.astype(narrow).astype(str)), strict=True))
    return [typed.get(cell, cell) if type(cell) is float else cell for cell in cells]


def _fault(tensor: InputTensor, fault: str) -> InputError:
    return InputError("invalid_tensor", f"The tensor {quote(tensor.name)} {fault}.")
