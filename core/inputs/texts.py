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
    reader, listed = (
        item.vocabulary.reader,
        cells.to_list() if isinstance(cells, pl.Series) else cells,
    )
    read: dict[str, tuple[float, int]] = {"": (math.nan, 0)}
    found = []
    for row, state in enumerate(lead.tolist()):
        text = "" if math.isnan(state) else as_written(listed[row])
        if text not in read:
            words = reader.read(text)
            read[text] = item.familiarity(words), reader.bag(words)
        lead[row], bag = read[text]
        found.append(bag)
    packed = bags.pack(found, len(item.vocabulary))
    packed[np.isnan(lead)] = math.nan
    return item.further(packed)


def with_texts(cases: Cases, texts: dict[int, TextInput]) -> Cases:
    """The cases with their texts' further columns, and with what is in doubt about those."""
    parts = [cases.values]
    for place, item in texts.items():
        lead = cases.values[:, place]
        parts.append(read_texts(item, cases.cells[place], lead))
        for row, value in enumerate(lead.tolist()):
            is_lacking = math.isnan(value) and item.missing_share <= USUALLY_WRITTEN
            if is_lacking or value in (MANY_UNKNOWN, UNSEEN):
                cases.doubted[row, place] = True
            if value == UNSEEN:
                code, message, _ = item.doubt(value, None)
                cases.warn(row, CaseWarning(code, item.name, message))
    return replace(cases, values=np.concatenate(parts, axis=1))
