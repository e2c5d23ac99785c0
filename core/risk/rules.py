"""Site rules: findings that make a case urgent whatever its score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.errors import InputError
from core.formats.state import storable
from core.inputs.kinds.base import Input
from core.tables.table import Exclusion, Value


@storable("rule")
@dataclass(frozen=True)
class Rule:
    """A case is `high` if this input is among `values`, or `below`, or `above`."""

    column: str
    values: tuple[Value, ...] = ()
    below: float | None = None
    above: float | None = None
    name: str | None = None

    @property
    def condition(self) -> str:
        return Exclusion(self.column, self.values, self.below, self.above).condition

    @property
    def title(self) -> str:
        return self.name or self.condition


@storable("coded_rule")
@dataclass(frozen=True)
class CodedRule:
    """A rule in terms of a model's coded inputs."""

    title: str
    input: int
    codes: tuple[float, ...]
    below: float
    above: float
    namesake: int | None = None  # a number among the cohort's columns with the readings' name

    def fires(self, values: Floats) -> Flags:
        fired = self.catches(values[:, self.input])
        return fired if self.namesake is None else fired | self.catches(values[:, self.namesake])

    def catches(self, column: Floats) -> Flags:
        fired = (column < self.below) | (column > self.above)
        for code in self.codes:
            fired |= column == code
        return fired


def code_rules(rules: Sequence[Rule], inputs: Sequence[Input]) -> tuple[CodedRule, ...]:
    return tuple(_code_rule(rule, inputs) for rule in rules)


def _code_rule(rule: Rule, inputs: Sequence[Input]) -> CodedRule:
    names = [item.name for item in inputs]
    if rule.column not in names:
        raise _invalid(rule, "names a column that is not an input, and cases bring only inputs")
    first, index = names.index(rule.column), len(names) - 1 - names[::-1].index(rule.column)
    item = inputs[index]
    namesake = first if first < index and item.has_unit and inputs[first].has_unit else None
    limits = [limit for limit in (rule.below, rule.above) if limit is not None]
    if not limits and not rule.values:
        raise _invalid(rule, "tests nothing: give it `below`, `above` or `in`")
    if item.moves_on or item.reads_words:
        raise _invalid(rule, f"names a {item.type}; rules test numbers and categories")
    if limits and not item.ordered:
        raise _invalid(rule, "compares a category with a limit: list its values with `in`")
    if not np.isfinite(limits).all():
        raise _invalid(rule, "has a limit that is not a finite number")
    below = -math.inf if rule.below is None else float(rule.below)
    above = math.inf if rule.above is None else float(rule.above)
    if below > above:
        raise _invalid(rule, "would catch every case, as `below` is greater than `above`")
    codes = tuple(code for value in rule.values for code in _codes(rule, item, value))
    return CodedRule(rule.title, index, codes, below, above, namesake)


def _codes(rule: Rule, item: Input, value: Value) -> list[float]:
    if codes := item.codes_meant(value):
        return codes
    wanted = (
        "a number that the input can have" if item.ordered else "one of that input's categories"
    )
    raise _invalid(rule, f"lists {value!r}, which is not {wanted}")


def _invalid(rule: Rule, fault: str) -> InputError:
    return InputError("invalid_rule", f"The rule on {rule.column!r} {fault}.")
