"""Which sheet of its workbook a data set is."""

import re

from core.cells.text import name_key
from service.storage.tables import Row

_CHOSEN = re.compile(r"""Read the sheet (['"])(.+?)\1\. Set `sheet`""")
_PLACE = re.compile(r"[0-9]{1,3}")


def sheet_of(dataset: Row) -> str | None:
    """As it was asked for, or else as the notes say. None if the file had no choice of sheets."""
    if any(note.startswith("Ignored `sheet`") for note in dataset.notes):
        return None
    chosen = (found[2] for note in dataset.notes if (found := _CHOSEN.match(note)))
    return dataset.options.get("sheet") or next(chosen, None)


def are_other_sheets(first: Row, second: Row) -> bool:
    """Whether two data sets of one file are certainly of different sheets."""
    own, other = sheet_of(first), sheet_of(second)
    if not (own and other) or any(mark in own + other for mark in ("\\", "...")):
        return False  # A note may have escaped or shortened the name.
    is_alike = bool(_PLACE.fullmatch(own)) == bool(_PLACE.fullmatch(other))  # both names, or places
    return is_alike and name_key(own) != name_key(other)
