"""A model's outcome in another table, which may spell it otherwise or mean something else."""

from collections.abc import Iterable

import numpy as np

from core.arrays import Flags
from core.cells.categories import NO_YES, plain_pair
from core.cells.text import category_key, cell_text
from core.errors import InputError
from core.risk.outcome import UNKNOWN, Outcome, listed
from core.tables.table import Table, Value

_YES, _NO = ({pair[side] for pair in NO_YES} for side in (1, 0))


def inherited_positive(trained: Outcome, table: Table) -> tuple[Value, ...]:
    """The values of the same column that mean the model's event. Nothing is guessed."""
    labels = table.labels(trained.column).drop_nulls().unique().sort().to_list()
    positive, seen = _keys(trained.positive), _keys(labels)
    seen -= set(UNKNOWN) - positive
    plain = plain_pair(seen)
    if plain and not seen & positive and (side := _plain_side(trained)) is not None:
        return (plain[side],)
    if trained.others is None:
        # Training's other values are not known, but 1 is the event in 0/1 and often not in 1/2.
        strange = seen - positive if not plain and _plain_side(trained) is not None else set()
    else:
        strange = seen - positive - _keys(trained.others)
    if strange:
        new = [label for label in labels if _keys([label]) <= strange]
        raise InputError(
            "unclear_positive",
            f"{trained.column!r} may be coded otherwise than in training, where the event was"
            f" {listed(trained.positive)}: it has {listed(new)}, which the model does not know."
            " Say in `positive` which values mean the event.",
        )
    return trained.positive


def is_same_event(trained: Outcome, judged: Outcome) -> bool:
    """Whether `judged` is the event that a model was trained on, even if coded differently."""
    if category_key(judged.column) != category_key(trained.column):
        return False
    if horizon_for(trained, judged) is None:
        return False
    before, after = _keys(trained.positive), _keys(judged.positive)
    side = _plain_side(trained)
    if before == after or (side is not None and side == _plain_side(judged)):
        return True
    known = _YES | _NO if trained.others is None else _keys(trained.others)
    return not after & (before | known)


def horizon_for(trained: Outcome, judged: Outcome) -> int | None:
    """Which of a model's horizons is the first that is judged, if any is."""
    if trained.follow_up and judged.follow_up:
        return trained.follow_up.place_of(judged.follow_up.horizons[0], judged.follow_up.unit)
    return None if trained.follow_up or judged.follow_up else 0


def is_opposite(trained: Outcome, table: Table, events: Flags) -> bool:
    """Whether the table has a model's own event, and it is rarer among the rows with `events`."""
    if trained.column not in {column.name for column in table.columns}:
        return False
    try:
        own = table.matches(trained.column, inherited_positive(trained, table))
    except InputError:
        return False
    return bool(np.mean(own[events]) < np.mean(own[~events]))


def _plain_side(outcome: Outcome) -> int | None:
    """1 where the event is the yes of a yes/no column, and 0 where it is the no."""
    positive, others = _keys(outcome.positive), _keys(outcome.others or ())
    if positive <= _YES and others <= _NO:
        return 1
    return 0 if positive <= _NO and others <= _YES else None


def _keys(values: Iterable[Value]) -> set[str]:
    return {category_key(cell_text(value)) for value in values}
