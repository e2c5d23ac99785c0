"""The scores that a site uses today, read from a table so that a model can be set beside them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from core.arrays import Floats, Ints
from core.cells.categories import plain_pair
from core.cells.sentinels import CODES
from core.cells.text import category_key, cell_text, name_key, number_label, quote, quote_some
from core.errors import InputError
from core.evidence.discrimination import Ordering
from core.evidence.intervals import Sampling
from core.formats.state import storable
from core.risk.outcome import FEWEST_EVENTS, Labelled, has_enough
from core.risk.spec import Baseline, ColumnMeaning
from core.tables.table import Table
from core.targets.target import Target

FEW_LEVELS = 12
MOST_CODES = 3  # More negative values than this are a part of the scale.
NUMBERED = re.compile(r"(\D*?)((?<!\S)-)?(\d{1,9})(?!\d|[.,]\d)")  # 1-Immediate, ESI-2, -9 Blank
NO_SCORE = re.compile(
    r"\b(unknown|missing|blank|refused|no (triage|score)|un(triaged|scored)|does not conduct"
    r"|not (known|recorded|triaged|assessed|scored|done|applicable|available))\b",
    re.IGNORECASE,
)


@storable("baseline_scores")
@dataclass(frozen=True)
class BaselineScores:
    column: str
    label: str
    riskier: Literal["higher", "lower"]
    role: Literal["input", "extra_task"] | None  # what else the column is to the model
    risk: Floats  # each row's score, negated if lower is riskier; NaN where it has none
    names: tuple[tuple[float, str], ...]  # each level's risk and text; empty for numbers

    def take(self, rows: Ints) -> "BaselineScores":
        return replace(self, risk=self.risk[rows])

    def spelt(self, risk: float) -> str:
        """A value of `risk` as the table had it."""
        if self.names:
            return dict(self.names)[risk]
        return number_label(float(risk if self.riskier == "higher" else 0.0 - risk))


def read_baselines(
    rows: Labelled,
    baselines: Sequence[Baseline],
    columns: Mapping[str, ColumnMeaning],
    inputs: Collection[str],
    extra_tasks: Collection[str] = (),
) -> tuple[BaselineScores, ...]:
    follow_up, found = rows.outcome.follow_up, list[BaselineScores]()
    for baseline in baselines:
        name, meaning = baseline.column, columns.get(baseline.column, ColumnMeaning())
        column = rows.table.settled(name)
        if name in (rows.outcome.column, follow_up and follow_up.column):
            raise InputError(
                "outcome_misused",
                f"{quote(name)} is part of the outcome, so it cannot also be in `baselines`.",
            )
        if any(name == other.column for other in found):
            raise InputError("repeated_column", f"`baselines` names {quote(name)} twice. Keep one.")
        values, names = _read(rows.table, baseline, meaning.values or dict(column.values))
        sign = 1.0 if baseline.riskier == "higher" else -1.0
        is_input = name_key(name) in map(name_key, inputs)
        found.append(
            BaselineScores(
                name,
                meaning.label or column.label or name,
                baseline.riskier,
                "input" if is_input else "extra_task" if name in extra_tasks else None,
                sign * values,
                tuple((sign * value, text) for value, text in names.items()),
            )
        )
    return tuple(found)


def require_comparable(baseline: BaselineScores, target: Target, groups: Ints | None) -> None:
    """Refuse a score that any model would beat: one given backwards, or one that never varies."""
    scored, name = ~np.isnan(baseline.risk), quote(baseline.column)
    target, risk = target.take(scored), baseline.risk[scored]
    if not len(risk) or not has_enough(target):
        raise InputError(
            "too_few_events",
            f"The baseline {name} has a score for {len(risk):,} of the rows that are judged, with"
            f" {target.events.sum():,} events. A comparison needs {FEWEST_EVENTS} events and"
            f" {FEWEST_EVENTS} other known outcomes.",
        )
    if risk.min() == risk.max():
        raise InputError("invalid_baseline", f"The baseline {name} is the same for every patient.")
    sampling = Sampling(None if groups is None else groups[scored], 1.0, target.censoring(risk))
    area = Ordering(target.events, risk, sampling.weights(len(risk))).auroc()
    if sampling.around(area)["high"] < 0.5:
        other = "lower" if baseline.riskier == "higher" else "higher"
        raise InputError(
            "baseline_backwards",
            f"With `riskier` as {baseline.riskier}, {name} ranks these patients backwards (AUROC"
            f" {area.estimate:.2f}), which would flatter the model. Set `riskier` to {other}, or"
            " check `positive`.",
        )


def _read(
    table: Table, baseline: Baseline, words: Mapping[str, str]
) -> tuple[Floats, dict[float, str]]:
    """Each row's value, NaN for no score, and the values' texts where the column holds text."""
    name, kind = baseline.column, table.column(baseline.column).type
    if kind == "date":
        raise InputError("invalid_baseline", f"The baseline {quote(name)} holds dates, not scores.")
    has_score = table.values(name).is_not_null().to_numpy()
    has_score = has_score & ~table.matches(name, baseline.no_score)
    values, scored = np.full(len(table), np.nan), table.take(np.flatnonzero(has_score))
    if not len(scored):
        return values, {}
    places = _places(scored, baseline) if baseline.levels else None
    cells = scored.values(name) if kind == "number" else scored.labels(name)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.is_finite().fill_null(False).all():
        values[has_score] = numbers.to_numpy()
        if places is None:
            _refuse_codes(name, np.unique(values[has_score]), words)
            table.check_measures(name, values)
        return values, {}
    if places is not None:
        values[has_score] = places
        return values, {float(k): cell_text(level) for k, level in enumerate(baseline.levels)}
    order = _numbered(name, cells.unique().sort().to_list())
    values[has_score] = cells.replace_strict(order).to_numpy()
    return values, {number: label for label, number in order.items()}


def _places(table: Table, baseline: Baseline) -> Floats:
    """Each row's place in `levels`."""
    name, places = baseline.column, np.full(len(table), np.nan)
    for place, level in enumerate(baseline.levels):
        rows = table.matches(name, [level])
        if not np.isnan(places[rows]).all():
            raise InputError(
                "invalid_baseline",
                f"The `levels` of {quote(name)} have {quote(cell_text(level))} twice.",
            )
        places[rows] = place
    if len(others := np.flatnonzero(np.isnan(places))):
        texts = table.take(others).labels(name).unique().sort()
        raise InputError(
            "unclear_baseline",
            f"The baseline {quote(name)} also holds {quote_some(texts)}. Add each to its `levels`"
            " or its `no_score`.",
        )
    return places


def _numbered(name: str, labels: list[str]) -> dict[str, float]:
    """The order of texts that show it: no and yes, or levels that are numbered without a gap."""
    if pair := plain_pair(labels):
        return {label: float(category_key(label) == pair[1]) for label in labels}
    if unknown := [label for label in labels if NO_SCORE.search(label)]:
        raise _unclear(name, unknown)
    found = {label: match for label in labels if (match := NUMBERED.match(label))}
    numbers = {label: float((match[2] or "") + match[3]) for label, match in found.items()}
    is_alike = len({name_key(match[1]) for match in found.values()}) == 1
    if len(found) < len(labels) or not is_alike or (np.diff(sorted(numbers.values())) != 1).any():
        raise InputError(
            "unclear_baseline",
            f"The order of {quote_some(labels)} in the baseline {quote(name)} is not plain. List"
            " its `levels` from lowest to highest, and in `no_score` any value that is not one.",
        )
    return numbers


def _refuse_codes(name: str, distinct: Floats, words: Mapping[str, str]) -> None:
    """Refuse values that look like codes for no score: -1, -9, or a 7 after the levels 1 to 5."""
    negative, rest = distinct[distinct < 0], distinct[distinct >= 0]
    runs_on = len(negative) > 1 and np.array_equal(negative, np.arange(-len(negative), 0))
    codes = []
    if len(rest) > 1 and len(negative) <= MOST_CODES and not runs_on and not (negative % 1).any():
        codes += negative.tolist()
    if 3 < len(rest) <= FEW_LEVELS and len(gaps := np.flatnonzero(np.diff(rest) != 1)):
        beyond = rest[gaps[0] + 1 :]
        if gaps[0] >= 2 and rest[gaps[0]] <= 5 and np.isin(beyond, CODES).all():
            codes += beyond.tolist()
    worded = {code for code, text in words.items() if NO_SCORE.search(text)}
    if worded:
        codes += [value for value in distinct.tolist() if number_label(value) in worded]
    if codes:
        raise _unclear(name, [number_label(code) for code in sorted(set(codes))])


def _unclear(name: str, codes: list[str]) -> InputError:
    return InputError(
        "unclear_baseline",
        f"In the baseline {quote(name)}, {quote_some(codes)} may stand for no score. List every"
        " such code in its `no_score`, or all the real values in its `levels`.",
    )
