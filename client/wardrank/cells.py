"""A frame's cell, as a clean CSV file would hold it."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

Cell = None | bool | int | float | str
_PLAIN = (str, int, bool, type(None))
EXACT_WHOLES = 2**53  # From here on, a float cannot hold every whole number.


class Unsendable(Exception):
    """Its message ends the sentence "The column ..."."""


def plain_cell(cell: Any) -> Cell:
    """None stands for every kind of missing value."""
    if type(cell) in _PLAIN:
        return cell  # type: ignore[no-any-return]
    if isinstance(cell, float):
        if math.isnan(cell):
            return None
        # One NaN makes floats of a column of codes or ids.
        return int(cell) if cell.is_integer() and abs(cell) < EXACT_WHOLES else float(cell)
    kind = type(cell).__name__
    if kind in ("NAType", "NaTType"):
        return None
    if isinstance(cell, datetime):
        # Zones were odd numbers of seconds a century ago, which ISO 8601 cannot write.
        is_odd = (cell.utcoffset() or timedelta()) % timedelta(minutes=1)
        return (cell.astimezone(UTC) if is_odd else cell).isoformat()
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, Decimal):
        is_whole = cell.is_finite() and cell == cell.to_integral_value()
        return int(cell) if is_whole else plain_cell(float(cell))
    if isinstance(cell, timedelta) or kind == "timedelta64":
        raise Unsendable("holds durations. Make them numbers in the unit that you mean")
    if isinstance(cell, list | tuple | set | dict) or getattr(cell, "ndim", 0) > 0:
        raise Unsendable("holds lists or records. Give each cell one value")
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            raise Unsendable("holds bytes that are not UTF-8. Decode them") from None
    if type(cell).__module__ == "numpy":
        return plain_cell(_from_numpy(cell))
    return str(cell)


def _from_numpy(cell: Any) -> Any:
    if cell.dtype.kind == "f":
        return float(str(cell))  # As a float32, 37.1 would otherwise become 37.099998.
    if cell.dtype.kind == "M" and isinstance(cell.item(), int):  # finer than Python's times
        return cell.astype("datetime64[us]").item()
    return cell.item()
