"""Reading a new file the way that an earlier one was read (the `like` option).

The earlier columns supply the options that the user leaves out. They never overrule the new file:
where its cells contradict them, the column is unsettled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from core.cells.columns import Column, Spelling
from core.cells.options import ColumnOptions, ColumnType, DateOrder, Inherited, ReadOptions
from core.cells.text import name_key, quote_some, without_tokens
from core.errors import InputError
from core.formats.state import storable
from core.inputs.kinds.base import Input
from core.inputs.kinds.date import DateInput

_DEFAULTS = ColumnOptions()


@storable("earlier_column")
@dataclass(frozen=True)
class EarlierColumn:
    """How a column was read, with none of its cells."""

    name: str
    type: ColumnType | None  # None if its cells did not show one
    spelling: Spelling
    past: bool = False  # whether its dates reached back to the 1900s
    label: str | None = None
    values: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of_input(cls, item: Input) -> "EarlierColumn":
        stored = item.stored_as if item.missing_share < 1 else None
        return cls(item.name, stored, item.spelling, isinstance(item, DateInput) and item.past)

    @classmethod
    def of_column(cls, column: Column, options: ColumnOptions) -> "EarlierColumn":
        """From a stored column. A declared decimal mark or date order is kept even if unused."""
        spelling, profile = column.spelling, column.profile
        spelling = replace(
            spelling,
            decimal=spelling.decimal or options.decimal or options.inherited.decimal,
            date_order=spelling.date_order or options.date_order,
        )
        if profile.missing_share == 1:
            spelling = replace(spelling, thousands=options.inherited.thousands)
        shown = profile.missing_share < 1 and not column.unsettled
        past = column.type == "date" and any(str(day) < "2000" for day in profile.quantiles)
        kind = column.type if shown else options.type
        return cls(
            column.name, kind, spelling, past or options.inherited.past, column.label, column.values
        )

    def complete(self, own: ColumnOptions, file: ReadOptions) -> ColumnOptions:
        """The column's options, completed by the earlier ones.

        Missing tokens add up, except that a new `keep` cancels an earlier `missing`, and the
        reverse.
        """
        was = self.spelling
        given = file.for_column(own, was.keep)
        return replace(
            given,
            type=given.type or self.type,
            missing=(*given.missing, *without_tokens(was.missing, (*given.missing, *given.keep))),
            keep=(*given.keep, *without_tokens(was.keep, (*given.keep, *given.missing))),
            date_order=given.date_order or cast(DateOrder | None, was.date_order),
            censored=given.censored or was.censored,  # type: ignore[arg-type]
            unit=given.unit or was.unit,
            inherited=Inherited(given.type is None, was.decimal, was.thousands, self.past),
        )

    def name_codes(self, column: Column) -> Column:
        """Give a column the earlier labels if it has none, as when an SPSS file becomes CSV."""
        return replace(
            column, label=column.label or self.label, values=column.values or self.values
        )


@storable("earlier")
@dataclass(frozen=True)
class Earlier:
    title: str  # such as `the data set 'march.csv'`
    columns: tuple[EarlierColumn, ...]

    def among(self, names: Sequence[str]) -> dict[str, EarlierColumn]:
        """The earlier columns that match `names`, by the new name, ignoring case and spacing."""
        exact = {column.name: column for column in self.columns}
        taken = set(names)
        loose = {name_key(c.name): c for c in reversed(self.columns) if c.name not in taken}
        found = {name: exact.get(name) or loose.pop(name_key(name), None) for name in names}
        return {name: column for name, column in found.items() if column}

    def match(self, names: Sequence[str], note: Callable[[str], None]) -> dict[str, EarlierColumn]:
        """As `among`, but notes the columns that were added or removed, and refuses no match."""
        found = self.among(names)
        if not found:
            raise InputError(
                "unlike_file",
                f"The file has none of the columns of {self.title}, but {quote_some(names)}. "
                "Check the file, set `separator`, `sheet` or `header_row`, or leave out `like`.",
            )
        note(f"Read the file like {self.title}.")
        matched = {column.name for column in found.values()}
        if lacking := [column.name for column in self.columns if column.name not in matched]:
            note(f"The file lacks {quote_some(lacking, 20)}.")
        if new := [name for name in names if name not in found]:
            note(f"Worked out {quote_some(new, 20)} from this file alone.")
        return found


def earlier_columns(
    columns: Sequence[Column], options: ReadOptions, like: Earlier | None = None
) -> tuple[EarlierColumn, ...]:
    """A stored data set's columns as `EarlierColumn`s, given its own options and `like`."""
    names = [column.name for column in columns]
    alike = like.among(names) if like else {}
    own = {name_key(name): given for name, given in options.columns.items()}
    found = []
    for name, column in zip(names, columns, strict=True):
        given = options.columns.get(name, own.get(name_key(name), _DEFAULTS))
        given = alike[name].complete(given, options) if name in alike else options.for_column(given)
        found.append(EarlierColumn.of_column(column, given))
    return tuple(found)
