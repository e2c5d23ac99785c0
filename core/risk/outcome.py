"""Which rows had the event, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from core.arrays import Flags, Json
from core.cells.categories import plain_pair
from core.errors import InputError
from core.formats.state import storable
from core.risk.follow_up import (
    FollowUp,
    Unit,
    censoring_notes,
    check_censored_times,
    is_reached,
    read_times,
    require_reached,
)
from core.tables.patients import population_exclusions
from core.tables.table import Exclusion, Table, Value
from core.targets.target import CENSORED, COMPETING, EVENT, Target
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
    follow_up: FollowUp | None = None

    @property
    def later_horizons(self) -> tuple[float, ...]:
        return self.follow_up.horizons[1:] if self.follow_up else ()

    @property
    def description(self) -> Json:
        """As a report has it."""
        follow_up = self.follow_up and asdict(self.follow_up)
        return {"column": self.column, "positive": list(self.positive), "follow_up": follow_up}

    @classmethod
    def described(cls, description: Json) -> "Outcome":
        follow_up = None
        if given := description["follow_up"]:
            lists = {name: tuple(given[name]) for name in ("horizons", "competing")}
            follow_up = FollowUp(**given | lists)
        return cls(description["column"], tuple(description["positive"]), follow_up=follow_up)


@dataclass(frozen=True)
class Labelled:
    """The rows that are left to learn from or to test on."""

    table: Table
    outcome: Outcome
    target: Target  # at the first horizon
    dropped: dict[str, int]  # by reason
    notes: tuple[str, ...]
    unlabelled: Table  # the rows that were dropped for lacking an outcome


def label_rows(
    table: Table,
    outcome: Outcome,
    exclude: Sequence[Exclusion],
    time_column: str | None = None,
    unit: Unit | None = None,
) -> Labelled:
    """Refuses rows that are too few for the first horizon. The later ones are not checked.

    `unit` is that of the follow-up's column, where it is not the horizons' own.
    """
    kept, follow_up = table.exclude(exclude), outcome.follow_up
    unknown = kept.matches(outcome.column, UNKNOWN) & ~kept.matches(
        outcome.column, outcome.positive
    )
    labelled = kept.labels(outcome.column).is_not_null().to_numpy() & ~unknown
    if follow_up:  # Whoever has a time was free of the event until then.
        labelled = labelled | ~np.isnan(kept.measures(follow_up.column))
        unknown &= ~labelled
    known = timed = kept.take(np.flatnonzero(labelled))
    for column in filter(None, (time_column, decision_column(table))):
        timed = timed.take(np.flatnonzero(~np.isnan(timed.times(column))))
    dropped = {"excluded": len(table) - len(kept), "no_outcome": len(kept) - len(known)}
    if not len(timed):
        raise InputError(
            "no_rows",
            f"No row is left: `exclude` drops {dropped['excluded']}, {dropped['no_outcome']} have"
            f" no {outcome.column!r}, and {len(known)} have no time.",
        )

    seen = timed.labels(outcome.column).drop_nulls().unique().sort().to_list()
    if len(seen) == 1 and not follow_up:
        raise _one_class(f"Every row has {seen[0]!r} in {outcome.column!r}.")
    outcome = replace(outcome, positive=outcome.positive or _plain_positive(outcome.column, seen))
    timed, target = _target(timed, outcome, seen, unit)
    notes = check_censored_times(target, follow_up) if follow_up else []
    require_horizon(target, outcome)

    others = timed.labels(outcome.column).filter(target.ends != EVENT).drop_nulls().unique().sort()
    notes += _unmatched(timed, outcome)
    notes += table.idle_exclusions(population_exclusions(exclude, (), table))
    if unknown.any():
        notes.append(f"{unknown.sum():,} rows say that the outcome is not known, and are left out.")
    if follow_up:
        labels = timed.labels(outcome.column).filter(target.ends == CENSORED)
        censored = labels.drop_nulls().unique().sort().to_list()
        notes += censoring_notes(censored, listed(censored), labels.null_count())
        if unit and unit != follow_up.unit:
            notes.append(f"{follow_up.column!r} was read in {unit}, and put in {follow_up.unit}.")
    elif len(others) > 1:
        notes.append(
            f"These outcomes all count as no event: {listed(others.to_list())}. Exclude any that"
            " means not known."
        )
    dropped["no_time"] = len(known) - len(timed)
    found = replace(outcome, positive=tuple(outcome.positive), others=tuple(others))
    return Labelled(
        timed, found, target, dropped, tuple(notes), kept.take(np.flatnonzero(~labelled))
    )


def require_horizon(target: Target, outcome: Outcome, split_by: str | None = None) -> None:
    """Refuse rows too few to judge a model on. `split_by` is given for those that validate."""
    subject, by, advice = f"{outcome.column!r} has", "", "add patients"
    if split_by:
        subject = f"Split by {split_by}, the rows that validate have"
    if follow_up := outcome.follow_up:
        rows = f"rows that validate, split by {split_by}," if split_by else "rows"
        require_reached(target, follow_up, rows)
        by = f" by {follow_up.words(target.horizon)}"
        advice += f", or check the horizon and that {follow_up.column!r} is in {follow_up.unit}"
    events, known = int(target.events.sum()), int(target.known.sum())
    if min(events, known - events) < FEWEST_EVENTS:
        raise InputError(
            "too_few_events",
            f"{subject} {events} events and {known - events} other rows{by}. At least"
            f" {FEWEST_EVENTS} of each are needed to validate a model: {advice}.",
        )


def _target(
    table: Table, outcome: Outcome, seen: list[str], unit: Unit | None
) -> tuple[Table, Target]:
    """The rows that have a time, if they need one, and how each ended."""
    column, follow_up = outcome.column, outcome.follow_up
    had_event = _matching(table, column, "positive", outcome.positive, seen)
    if not follow_up:
        if had_event.all():
            raise _one_class(f"`positive` takes in every value of {column!r}.")
        return table, Target.of(had_event)
    competed = _matching(table, column, "competing", follow_up.competing, seen)
    if (had_event & competed).any():
        raise InputError(
            "invalid_follow_up", f"A value of {column!r} is both `positive` and `competing`."
        )
    times = read_times(table, follow_up, had_event, unit)
    ends = np.select([had_event, competed], [EVENT, COMPETING], CENSORED)
    timed = np.flatnonzero(~np.isnan(times))
    return table.take(timed), Target(times, ends, follow_up.horizons[0]).take(timed)


def _matching(
    table: Table, column: str, field: str, values: Sequence[Value], seen: list[str]
) -> Flags:
    found = table.matches(column, values)
    if values and not found.any():
        raise InputError(
            f"unmatched_{field}",
            f"No row of {column!r} has a value in `{field}` ({listed(values)})."
            f" Its values are {listed(seen)}.",
        )
    return found


def _unmatched(table: Table, outcome: Outcome) -> Iterator[str]:
    competing = outcome.follow_up.competing if outcome.follow_up else ()
    for field, values in (("positive", outcome.positive), ("competing", competing)):
        for value in values:
            if not table.matches(outcome.column, [value]).any():
                yield f"No row has the {field} value {value!r}: check its spelling."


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


def has_enough(target: Target) -> bool:
    """Whether these rows have enough known outcomes of each kind to judge a model."""
    events = int(target.events.sum())
    return min(events, int(target.known.sum()) - events) >= FEWEST_EVENTS and is_reached(target)
