"""A column that is only shown beside each case, such as a bed. Unlike an id, it is never stored."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from core.cells.columns import unknown_column
from core.cells.text import as_written, name_key
from core.inputs.batch import CaseOptions, Cases
from core.inputs.kinds.base import Input


def read_named(
    read: Callable[[CaseOptions], Cases], options: CaseOptions, column: str, inputs: Sequence[Input]
) -> Cases:
    """The cases, with their `names`. `inputs` are those that are a case's own cells."""
    key = name_key(column)
    kept_as = next((name for name in options.keep if name_key(name) == key), None)
    cases = read(options if kept_as else replace(options, keep=(*options.keep, column)))
    own = [
        cells for item, cells in zip(inputs, cases.cells, strict=True) if name_key(item.name) == key
    ]
    field = kept_as or column
    if own:
        cells = list(own[0])
    elif any(field in kept for kept in cases.kept) or not len(cases):
        cells = [kept.get(field) if kept_as else kept.pop(field, None) for kept in cases.kept]
    else:
        raise unknown_column(column, ())
    return replace(cases, names=[as_written(cell) or None for cell in cells])
