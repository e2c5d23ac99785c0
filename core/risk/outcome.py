"""Which rows had the event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags
from core.cells.categories import plain_pair
from core.errors import InputError
from core.formats.state import storable
from core.tables.patients import population_exclusions
from core.tables.table import Exclusion, Table, Value
from core.timeline.layouts import decision_column

UNKNOWN = (
    *("unknown", "unk", "not known", "missing", "not recorded", "not available", "pending"),
    *("lost", "lost to follow-up", "lost to follow up"),
)
FEWEST_EVENTS = 10
SHOWN_VALUES = 8


@storable("outcome")
@dataclass(frozen=True)
class Outcome:
    column: str
    positive: tuple[Value, ...]
    others: tuple[str, ...] | None = None  # the values of the rows without the event, if known


@dataclass(frozen=True)
class Labelled:
    """The rows that are left to learn from or to test on."""

    table: Table
    outcome: Outcome
    events: Flags
    dropped: dict[str, int]  # by reason
    notes: tuple[str, ...]
    unlabelled: Table  # the rows that were dropped for lacking an outcome


def label_rows(
    table: Table, outcome: Outcome, exclude: Sequence[Exclusion], time_column: str | None = None
) -> Labelled:
    kept = table.exclude(exclude)
    recorded = kept.labels(outcome.column).is_not_null().to_numpy()
    unknown = kept.matches(outcome.column, UNKNOWN) & ~kept.matches(
        outcome.column, outcome.positive
    )
    known = kept.take(np.flatnonzero(recorded & ~unknown))
    timed = known
    for column in filter(None, (time_column, decision_column(table))):
        timed = timed.take(np.flatnonzero(~np.isnan(timed.times(column))))
    dropped = {
        "excluded": len(table) - len(kept),
        "no_outcome": len(kept) - len(known),
        "no_time": len(known) - len(timed),
    }
    if not len(timed):
        raise InputError(
            "no_rows",
            f"No row is left: `exclude` drops {dropped['excluded']}, {dropped['no_outcome']} have"
            f" no {outcome.column!r}, and {dropped['no_time']} have no time.",
        )

    seen = timed.labels(outcome.column).unique().sort().to_list()
    if len(seen) == 1:
        raise _one_class(f"Every row has {seen[0]!r} in {outcome.column!r}.")
    positive = outcome.positive or _plain_positive(outcome.column, seen)
    events = timed.matches(outcome.column, positive)
    if not events.any():
        raise InputError(
            "unmatched_positive",
            f"No row of {outcome.column!r} has a value in `positive` ({listed(positive)})."
            f" Its values are {listed(seen)}.",
        )
    if events.all():
        raise _one_class(f"`positive` takes in every value of {outcome.column!r}.")
    require_events(events, f"{outcome.column!r} has")
    notes = [
        f"No row has the positive value {value!r}: check its spelling."
        for value in positive
        if not timed.matches(outcome.column, [value]).any()
    ]
    notes += table.idle_exclusions(population_exclusions(exclude, (), table))
    if unknown.any():
        notes.append(f"{unknown.sum():,} rows say that the outcome is not known, and are left out.")
    others = timed.labels(outcome.column).filter(~events).unique().sort().to_list()
    if len(others) > 1:
        notes.append(
            f"These outcomes all count as no event: {listed(others)}. Exclude any that means"
            " not known."
        )
    found = Outcome(outcome.column, tuple(positive), tuple(others))
    unlabelled = kept.take(np.flatnonzero(~recorded | unknown))
    return Labelled(timed, found, events, dropped, tuple(notes), unlabelled)


def require_events(events: Flags, subject: str) -> None:
    count = int(events.sum())
    if min(count, len(events) - count) < FEWEST_EVENTS:
        raise InputError(
            "too_few_events",
            f"{subject} {count} events and {len(events) - count} other rows. At least"
            f" {FEWEST_EVENTS} of each are needed to validate a model: add patients.",
        )


def _plain_positive(column: str, seen: list[str]) -> tuple[str, ...]:
    if pair := plain_pair(seen):
        return (pair[1],)
    raise InputError(
        "unclear_positive",
        f"{column!r} is not plainly 0/1, true/false or yes/no: its values are {listed(seen)}."
        " Say in `positive` which of them mean the event.",
    )


def _one_class(cause: str) -> InputError:
    return InputError("one_class", f"{cause} Rows both with and without the event are needed.")


def listed(values: Sequence[Value]) -> str:
    shown = ", ".join(repr(value)[:40] for value in values[:SHOWN_VALUES])
    more = len(values) - SHOWN_VALUES
    return f"{shown} and {more} more" if more > 0 else shown
