"""Files as statistics packages write them. R's are in its XDR serialization, version 2."""

import struct
import tempfile
from pathlib import Path

import pyreadstat

LIST, SYMBOL, CHARACTERS, LOGICAL, INTEGER, REAL, STRING, VECTOR = 2, 1, 9, 10, 13, 14, 16, 19
ALTREP, NIL = 238, 254
HAS_ATTRIBUTES, HAS_TAG, IS_UTF8 = 1 << 9, 1 << 10, 1 << 15


def packaged(frame, kind, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        getattr(pyreadstat, f"write_{kind}")(frame, str(path), **options)
        return path.read_bytes()


def integers(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def characters(text):
    if text is None:
        return integers(CHARACTERS, -1)
    if isinstance(text, bytes):  # in the writer's own encoding
        return integers(CHARACTERS, len(text)) + text
    return integers(CHARACTERS | IS_UTF8, len(text.encode())) + text.encode()


def pairs(named):
    return b"".join(
        integers(LIST | HAS_TAG, SYMBOL)
        + characters(name.removesuffix("_"))
        + (item if isinstance(item, bytes) else vector(item))
        for name, item in named.items()
    ) + integers(NIL)


def holding(kind, items, attributes):
    start = integers(kind | HAS_ATTRIBUTES * bool(attributes), len(items))
    return start + b"".join(items) + (pairs(attributes) if attributes else b"")


def vector(cells, **attributes):
    kinds = {type(cell) for cell in cells}
    if kinds & {str, bytes}:
        return holding(STRING, [characters(cell) for cell in cells], attributes)
    if float in kinds:
        numbers = [float("nan") if cell is None else cell for cell in cells]
        return holding(REAL, [struct.pack(">d", number) for number in numbers], attributes)
    numbers = [integers(-(2**31) if cell is None else cell) for cell in cells]
    return holding(LOGICAL if bool in kinds else INTEGER, numbers, attributes)


def sequence(length):
    """`1:length`, as R keeps it."""
    names = (integers(LIST, SYMBOL) + characters(name) for name in ("compact_intseq", "base"))
    kind = b"".join(names) + integers(LIST) + vector([INTEGER]) + integers(NIL)
    return integers(ALTREP) + kind + vector([float(length), 1.0, 1.0]) + integers(NIL)


def data_frame(row_names=(None, -1), **columns):
    about = {"names": list(columns), "class": ["data.frame"], "row.names": row_names}
    return holding(VECTOR, list(columns.values()), about)


def rds(item):
    return b"X\n" + integers(2, 0x040300, 0x020300) + item


def r_data(**objects):
    return b"RDX2\n" + rds(pairs(objects))
