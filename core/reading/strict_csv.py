"""The fast parser, for blocks of CSV that follow RFC 4180 to the letter.

Polars pads short rows and takes stray quotes its own way, so each block is first checked, on masks
with one bit a byte. Whatever fails the check is left to the row-by-row reader.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.cells.text import PADDING
from core.reading.grid import Hints

Bits = NDArray[np.uint64]
Bytes = NDArray[np.uint8]

_SLICE = 2**18  # bytes compared at a time, to stay in the cache


def parse_regular(
    data: bytes, separator: str, width: int, hints: Hints
) -> tuple[pl.DataFrame, int, int] | None:
    """The complete records in `data`, and the bytes and lines they take; None if irregular."""
    shape = _measure(data, separator, width)
    if shape is None:
        return None
    length, rows, lines, zeros = shape
    marks = Counter(hint.mark for hint in hints.values())
    decimal = "," if marks[","] > marks["."] and separator != "," else "."
    typed = {place: hint for place, hint in hints.items() if hint.mark in (decimal, None)}
    commas = decimal == ","
    data = data[:length]
    frame = _parse(data, separator, width, typed, commas)
    # Parsing as numbers hides a leading zero (007) and, with decimal commas, a point (1.234). So
    # unless every such zero and point in the bytes is in a text column, parse again as text.
    if frame is not None and marks[None]:
        zero = rf'(^|[ "\n\x{ord(separator):02x}])0[0-9]'
        frame = frame if _all_in_text(frame, zero, zeros) else None
    if frame is not None and commas:
        points = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("."))
        frame = frame if _all_in_text(frame, r"\.", int(points)) else None
    if frame is None and typed:
        frame = _parse(data, separator, width, {}, commas=False)
    if frame is None or frame.shape != (rows, width) or _has_blank_row(frame):
        return None
    return frame, length, lines


def _measure(data: bytes, separator: str, width: int) -> tuple[int, int, int, int] | None:
    """Bytes, rows and lines up to the last record's end, and how often 0 starts as in 007."""
    codes = np.frombuffer(data, np.uint8)
    nothing = np.zeros(len(codes) // 64 + 1, np.uint64)

    def where(character: str) -> Bits:
        code = ord(character)
        return _bits(codes, lambda part: part == code) if code in data else nothing

    feeds, gaps, quotes, returns = where("\n"), where(separator), where('"'), where("\r")
    inside = _inside(quotes) if quotes is not nothing else nothing
    ends = feeds & ~inside
    if not ends.any():
        return None
    word = int(np.flatnonzero(ends)[-1])
    length = 64 * word + int(ends[word]).bit_length()
    used = nothing.copy()
    used[:word], used[word] = ~np.uint64(0), (1 << (length - 64 * word)) - 1

    starts = _after(gaps | feeds | quotes)
    starts[0] |= 1
    stray = quotes & inside & ~starts
    stray |= _after(quotes & ~inside) & ~(gaps | feeds | returns | quotes)
    stray |= _after(returns) & ~feeds
    rows = _count(ends)
    # Polars refuses a long row, so the right total means that no row is short.
    if (stray & used).any() or _count(gaps & ~inside & used) != rows * (width - 1):
        return None
    zeros = _after((starts | _after(where(" "))) & where("0"))
    if zeros.any():
        zeros &= _bits(codes, lambda part: part - 48 < 10)
    return length, rows, _count(feeds & used), _count(zeros & used)


def _bits(codes: Bytes, test: Callable[[Bytes], NDArray[np.bool_]]) -> Bits:
    packed = np.zeros(8 * (len(codes) // 64 + 1), np.uint8)
    for start in range(0, len(codes), _SLICE):
        part = np.packbits(test(codes[start : start + _SLICE]), bitorder="little")
        packed[start // 8 : start // 8 + len(part)] = part
    return packed.view("<u8")


def _count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def _after(bits: Bits) -> Bits:
    """The bytes that follow the marked ones."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved


def _inside(quotes: Bits) -> Bits:
    """From each opening quote up to its closing one: the running parity of the quotes."""
    parity = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(shift)
    carry = np.bitwise_xor.accumulate(parity >> np.uint64(63))
    parity[1:] ^= carry[:-1] * ~np.uint64(0)
    return parity


def _parse(
    data: bytes, separator: str, width: int, hints: Hints, commas: bool
) -> pl.DataFrame | None:
    schema: dict[str, type[pl.DataType]] = {str(place): pl.String for place in range(width)}
    schema |= {str(place): pl.Float64 if hint.mark else pl.Int64 for place, hint in hints.items()}
    tokens = {str(place): hint.token for place, hint in hints.items() if hint.token}
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            schema=schema,
            null_values=tokens or None,
            decimal_comma=commas,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _all_in_text(frame: pl.DataFrame, pattern: str, count: int) -> bool:
    for column in frame:
        if count and column.dtype == pl.String:
            texts, times = column.value_counts(name="times")  # dates and categories repeat
            count -= int((texts.str.count_matches(pattern).cast(pl.Int64) * times).sum())
    return count == 0


def _has_blank_row(frame: pl.DataFrame) -> bool:
    rows = None
    for column in frame:
        cells = column if rows is None else column.gather(rows)
        blank = cells.is_null()
        if cells.dtype == pl.String:
            blank = (cells.str.strip_chars(PADDING) == "").fill_null(True)
        rows = blank.arg_true() if rows is None else rows.filter(blank)
        if rows.is_empty():
            return False
    return True
