"""A column's values with their counts, from which to choose the event."""

from dataclasses import dataclass

from core.cells.categories import plain_pair
from core.cells.text import category_key
from core.tables.table import Table

MOST_VALUES = 200


@dataclass(frozen=True)
class ValueCount:
    value: str
    count: int


@dataclass(frozen=True)
class Values:
    values: list[ValueCount]
    distinct: int
    missing: int
    usual_positive: str | None


def count_values(table: Table, column: str) -> Values:
    labels = table.labels(column).rename("value")
    counts = labels.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
    values = [ValueCount(*row) for row in counts.head(MOST_VALUES).iter_rows()]
    pair = plain_pair(item.value for item in values)
    yes = (item.value for item in values if pair and category_key(item.value) == pair[1])
    return Values(values, len(counts), labels.null_count(), next(yes, None))
