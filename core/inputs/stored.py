"""Where a data set's upload read a cell otherwise than a model's training data would have."""

import polars as pl

from core.arrays import Flags
from core.cells.columns import Spelling
from core.cells.dates import DAY, PAST_DAYS, read_date, today
from core.cells.numerals import read_number
from core.tables.table import Table


def disputed(table: Table, name: str, trained: Spelling) -> Flags | None:
    """The cells with two readings, of which the upload guessed one and training took the other."""
    column = table.column(name)
    read = column.spelling
    if column.type == "date":
        differs = trained.date_order not in (None, read.date_order)
    else:
        differs = trained.decimal not in (None, read.decimal or ".")
    if not (column.guessed and differs):
        return None

    def is_disputed(text: str) -> bool:
        if column.type == "date":
            return len(set(read_date(text).values())) > 1
        # Training tells how such a cell is read only if it could have had one.
        has_say = trained.thousands or str(trained.decimal) in text
        return has_say and len(set(read_number(text, read).values())) > 1

    cells = table.written(name).set(table.stored(name).is_null(), None)
    texts = pl.Series(list(filter(is_disputed, cells.drop_nulls().unique())), dtype=pl.String)
    return cells.is_in(texts.implode()).fill_null(False).to_numpy()


def as_births(table: Table, name: str) -> pl.Series:
    """A column of dates, in which a two-digit year is not ahead."""
    dates, order = table.stored(name), table.column(name).spelling.date_order
    ahead = (dates.cast(pl.Int64) // DAY > today() + PAST_DAYS).arg_true()
    if ahead.is_empty():
        return dates
    moments = dates.cast(pl.Int64)
    readings = [read_date(text, past=True) for text in table.written(name).gather(ahead)]
    earlier = [
        read.get("", read.get(order or "", moment))
        for read, moment in zip(readings, moments.gather(ahead), strict=True)
    ]
    return moments.scatter(ahead, earlier).cast(dates.dtype)
