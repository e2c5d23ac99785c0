"""Inputs and their values in the site's own words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

from core.cells.text import name_key
from core.inputs.description import split_inputs
from core.inputs.kinds.base import Input
from core.risk.spec import ColumnMeaning
from core.tables.table import Table

OF_READINGS = " (readings)"


def with_file_labels(
    given: Mapping[str, ColumnMeaning], table: Table, names: Iterable[str]
) -> dict[str, ColumnMeaning]:
    """The words that a job gave, completed for these columns by the labels in its file."""
    meanings, used = dict(given), set(names)
    for column in table.columns:
        if column.name in used and (column.label or column.values):
            own = meanings.get(column.name, ColumnMeaning())
            values = own.values or dict(column.values)
            meanings[column.name] = replace(own, label=own.label or column.label, values=values)
    return meanings


@dataclass(frozen=True)
class Wording:
    input: Input
    meaning: ColumnMeaning
    suffix: str = ""  # tells readings from a column of the cohort that has their name

    @classmethod
    def of(cls, item: Input, columns: Mapping[str, ColumnMeaning]) -> "Wording":
        return cls(item, columns.get(item.name, ColumnMeaning()))

    @classmethod
    def of_all(
        cls, inputs: Sequence[Input], columns: Mapping[str, ColumnMeaning]
    ) -> tuple["Wording", ...]:
        flat, series = split_inputs(inputs)
        taken = {name_key(item.name) for item in flat}
        suffixes = [*[""] * len(flat), *(OF_READINGS * (name_key(s.name) in taken) for s in series)]
        return tuple(
            replace(cls.of(item, columns), suffix=suffix)
            for item, suffix in zip(inputs, suffixes, strict=True)
        )

    @property
    def name(self) -> str:
        """A name that no other input of the model has."""
        return self.input.name + self.suffix

    @property
    def label(self) -> str:
        return (self.meaning.label or self.input.name) + self.suffix

    @property
    def heading(self) -> dict[str, str | None]:
        return {"column": self.input.name, "label": self.label, "unit": self.meaning.unit}

    def value(self, coded: float) -> float | str | None:
        """A coded value as a caller would send it; None if missing or unseen."""
        return None if isnan(coded) else self.input.value(coded)

    def text(self, coded: float) -> str:
        """A coded value as a person would read it, without its unit."""
        value = self.value(coded)
        if value is None:
            return "not recorded" if isnan(coded) else "not seen in training"
        spelt = value if isinstance(value, str) else f"{value:.10g}"
        return self.meaning.values.get(spelt) or self._words.get(coded, spelt)

    @cached_property
    def _words(self) -> Mapping[float, str]:
        return self.input.words_by_code(self.meaning.values)

    def quantity(self, coded: float) -> str:
        """`text`, with the unit where it is a plain number."""
        text = self.text(coded)
        is_plain = self.input.has_unit and text == f"{coded:.10g}"
        return f"{text} {self.meaning.unit}" if is_plain and self.meaning.unit else text
