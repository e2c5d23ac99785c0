"""A table's columns as a model's inputs: the kind of each, and their coded values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Coded, Floats
from core.cells.text import quote
from core.errors import InputError
from core.inputs.histories import SeriesCoder
from core.inputs.kinds.base import ANY, TWO_WAYS, Input, Range
from core.inputs.kinds.category import CategoryInput, with_categories
from core.inputs.kinds.date import DateInput
from core.inputs.kinds.number import NumberInput
from core.inputs.kinds.ordered import implausible, with_ranges
from core.inputs.kinds.series import Series
from core.inputs.texts import check_lengths, read_texts, text_inputs
from core.tables.sketch import row_hashes
from core.tables.table import Table
from core.timeline.recipe import Recipe


def describe_inputs(
    table: Table,
    names: Sequence[str],
    categorical: Collection[str] = (),
    plausible: Mapping[str, Range] | None = None,
    words: Mapping[str, Mapping[str, str]] | None = None,
) -> tuple[Input, ...]:
    """`words` name a column's codes, in place of the names that its file has."""
    ranges, named = plausible or {}, words or {}
    return tuple(
        replace(
            _describe(table, name, name in categorical, ranges.get(name, ANY)),
            names=tuple(named.get(name, {}).items()) or table.column(name).values,
        )
        for name in names
    )


def code_table(inputs: Sequence[Input], table: Table, foreign: bool = False) -> Coded:
    """The inputs of the table that they were described from, or of a `foreign` one."""
    flat, series = split_inputs(inputs)
    values = np.empty((len(table), len(flat)))
    texts, of_texts = text_inputs(flat), []
    for place, item in enumerate(flat):
        if place in texts:
            check_lengths(table, item.name)
            values[:, place], cells = item.coder().code_column(table, item.name)
            of_texts.append(read_texts(texts[place], cells, values[:, place]))
            continue
        table.settled(item.name)
        coder = item.coder()
        values[:, place], _ = (coder.code_foreign if foreign else coder.code_column)(
            table, item.name
        )
        if (values[:, place] == TWO_WAYS).any():
            raise InputError(
                "invalid_value",
                f"Column {quote(item.name)} has cells that the model's training data would read "
                "otherwise. Reread the data set with `decimal` or `date_order`.",
            )
        if np.isinf(values[:, place]).any():
            raise InputError(
                "invalid_value", f"Column {quote(item.name)} does not hold {item.type}s alone."
            )
        values[implausible(values[:, place], item.plausible), place] = np.nan
        if item.has_unit:
            table.check_measures(item.name, values[:, place])
    if texts:
        values = np.hstack((values, *of_texts))
    if series:
        reader = SeriesCoder(series)
        values, latest, further = widened(values, len(flat), series)
        reader.summarise(reader.code(reader.stored(table)), latest, further)
    return coded(inputs, values)


def split_inputs(inputs: Sequence[Input]) -> tuple[list[Input], list[Series]]:
    """Those that are a case's own cells, and those that come from its readings."""
    series = [item for item in inputs if isinstance(item, Series)]
    return list(inputs[: len(inputs) - len(series)]), series


def recipe_of(inputs: Sequence[Input]) -> Recipe | None:
    """Where some of them come from timed readings."""
    return next((item.recipe for item in inputs[-1:] if isinstance(item, Series)), None)


def widened(flat: Floats, first: int, series: Sequence[Series]) -> tuple[Floats, Floats, Floats]:
    """The columns of all the inputs, and within them those that the series have yet to fill.

    `flat` has the values of the `first` inputs, and then their further columns.
    """
    inputs, filled = first + len(series), flat.shape[1] + len(series)
    values = np.empty((len(flat), filled + sum(len(item.summaries) for item in series)))
    values[:, :first], values[:, inputs:filled] = flat[:, :first], flat[:, first:]
    return values, values[:, first:inputs], values[:, filled:]


def further_columns(inputs: Sequence[Input]) -> tuple[tuple[int, str], ...]:
    """As `Coded.further`: each one's input, and which summary it is."""
    return tuple((k, name) for k, item in enumerate(inputs) for name in item.summaries)


def coded(inputs: Sequence[Input], values: Floats) -> Coded:
    further = further_columns(inputs)
    levels = (*(item.levels for item in inputs), *(0 for _ in further))
    firsts = len(inputs) + np.cumsum([0, *(len(item.summaries) for item in inputs)])
    texts = tuple(item.columns(k, int(firsts[k])) for k, item in text_inputs(inputs).items())
    return Coded(values, levels, further, texts)


def comparable(inputs: Sequence[Input], values: Floats) -> Floats:
    """For finding copies. Each text is one column, since its many would seem to rule out chance."""
    columns = coded(inputs, values)
    if not columns.texts:
        return values
    hashes = [row_hashes(values[:, text.topics]) % np.uint64(2**24) for text in columns.texts]
    return np.column_stack([values[:, ~columns.of_texts], *hashes])


def _describe(table: Table, name: str, categorical: bool, plausible: Range) -> Input:
    column, cells = table.column(name), table.values(name)
    match column.type, categorical:
        case "number", False:
            number = NumberInput(name, spelling=column.spelling, plausible=plausible)
            return with_ranges(number, table.measures(name))
        case "date", False:
            return with_ranges(DateInput(name, spelling=column.spelling), table.measures(name))
        case "text", False:
            raise InputError(
                "text_column",
                f"Column {quote(name)} has too many different texts to be categories: it looks "
                "like an identifier or free text. To read an input as words, list it under `texts` "
                "too. Or leave it out, list it under `categorical`, or reread the data set with "
                "its `type` as number.",
            )
    labels = table.labels(name).drop_nulls().unique().to_list()
    category = CategoryInput(
        name,
        missing_share=cells.null_count() / max(len(cells), 1),
        spelling=column.spelling,
        made_of="text" if column.type == "category" else column.type,
        identifying=column.type == "text" or len(labels) > max(10, cells.count() / 5),
    )
    return with_categories(category, labels)
