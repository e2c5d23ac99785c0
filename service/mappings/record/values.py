"""From a record's value to the model's, through a table or bins."""

from core.cells.categories import SIDES
from core.cells.text import category_key, cell_text, number_label
from core.inputs.kinds.text import LONGEST_TEXT
from schemas.common import Cell
from schemas.hospital.mapping import Translated
from service.mappings.record.codes import canonical

# A coded value is the list of its `system|code` tokens.
Found = Cell | list[str]

TOO_LONG = f"has a text of more than {LONGEST_TEXT:,} characters"


class UnusableValue(Exception):
    """The message completes a sentence about the reading, and does not quote it."""


class UnlistedValue(UnusableValue):
    pass


def happened(cell: Cell | None) -> bool | None:
    """What a value such as 1, no or true says of an event. None if it says neither."""
    side = None if cell is None else SIDES.get(category_key(cell_text(cell)))
    return None if side is None else bool(side)


def translate(source: Translated, found: Found) -> Cell | None:
    if source.bins:
        assert isinstance(found, int | float)
        return next(bin.value for bin in source.bins if bin.below is None or found < bin.below)
    if not source.values and not isinstance(found, list):
        return found
    table = source.values
    if isinstance(found, list):
        # A code with its system is surer than a bare one, which any system may have.
        attempts = [[*map(canonical, found)], [token.partition("|")[2] for token in found]]
        table = {canonical(key): cell for key, cell in table.items()}
    else:
        attempts = [[number_label(found) if isinstance(found, float) else cell_text(found)]]
    for keys in attempts:
        meanings = {table[key] for key in keys if key in table}
        if len(meanings) > 1:
            raise UnusableValue("has codes that the mapping reads differently")
        if meanings:
            return meanings.pop()
    raise UnlistedValue("has a value that the mapping does not list")
