"""Cases' texts, as their inputs' values and further columns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from core.arrays import UNSEEN, Floats
from core.cells.text import as_written, quote
from core.errors import LimitError
from core.inputs.batch import Cases, CaseWarning
from core.inputs.kinds.base import Input
from core.inputs.kinds.text import LONGEST_TEXT, MANY_UNKNOWN, TextInput, too_long
from core.tables.table import Table
from core.words import bags

Cells = Sequence[Any] | pl.Series

USUALLY_WRITTEN = 0.05  # the missing share up to which a blank text is never low


def text_inputs(inputs: Sequence[Input]) -> dict[int, TextInput]:
    """By their places."""
    return {place: item for place, item in enumerate(inputs) if isinstance(item, TextInput)}


def check_lengths(table: Table, name: str) -> None:
    lengths = table.codes(name).str.len_chars().fill_null(0).to_numpy()
    if (lengths > LONGEST_TEXT).any():
        row = int(lengths.argmax())
        raise LimitError(
            "text_too_long",
            f"Row {table.rows[row] + 1}, column {quote(name)}: {too_long(int(lengths[row]))}"
            " Shorten it, or leave the row out.",
        )


def read_texts(item: TextInput, cells: Cells, lead: Floats) -> Floats:
    """The further columns. `lead` is NaN where a cell is no text, and gets the input's values."""
    reader, rows = item.vocabulary.reader, np.flatnonzero(~np.isnan(lead))
    listed = cells.to_list() if isinstance(cells, pl.Series) else cells
    places: dict[str, int] = {}
    which = [places.setdefault(as_written(listed[row]), len(places)) for row in rows.tolist()]
    values, found = [], []
    for text in places:
        words = reader.read(text)
        values.append(item.familiarity(words))
        found.append(reader.bag(words))
    lead[rows] = np.array(values)[which]
    further = np.full((len(lead), len(item.summaries)), math.nan)
    further[rows] = item.further(bags.pack(found, len(item.vocabulary)))[which]
    further[np.isnan(lead)] = math.nan
    return further


def with_texts(cases: Cases, texts: dict[int, TextInput]) -> Cases:
    """The cases with their texts' further columns, and with what is in doubt about those."""
    values, columns = cases.values, cases.cells
    further = [read_texts(item, columns[place], values[:, place]) for place, item in texts.items()]
    for place, item in texts.items():
        lead = values[:, place]
        for row in np.flatnonzero(lead == UNSEEN).tolist():
            code, message, _ = item.doubt(UNSEEN, None)
            cases.warn(row, CaseWarning(code, item.name, message))
        cases.doubted[:, place] = (lead == MANY_UNKNOWN) | (lead == UNSEEN)
        if item.missing_share <= USUALLY_WRITTEN:
            cases.doubted[:, place] |= np.isnan(lead)
    return replace(cases, values=np.hstack((values, *further)))
