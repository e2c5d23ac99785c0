"""A model beside a score that the site uses today."""

from typing import Literal

from schemas.common import Reply
from schemas.figures import EventCount, Interval


class BaselineLevel(EventCount):
    value: str


class Unscored(EventCount):
    model_auroc: Interval | None
    """Null with fewer than 10 events, or 10 other rows."""


class Workload(Reply):
    """The shares of all events that are caught when the score and the model flag `rows` each."""

    cut: str
    rows: int
    share: float
    caught_by_baseline: float
    caught_by_model: float
    difference: Interval


class Moved(Reply):
    """The shares that the model puts at a riskier level than the score does, and at a safer."""

    up: float
    down: float
    net_up: Interval


class Moves(Reply):
    """With as many patients at each level as the score has."""

    events: Moved
    non_events: Moved


class PairedNetBenefit(Reply):
    threshold: float
    model: float
    baseline: float
    treat_all: float | None
    difference: Interval


class BaselineDetails(Reply):
    """Where 1 to 9 rows have no score, counts of events and `treat_all` are null."""

    riskier: Literal["higher", "lower"]
    role: Literal["input", "extra_task"] | None
    """What else the column is to the model."""
    scored: EventCount
    """The rows that are compared."""
    model_auroc: Interval
    """On those rows."""
    unscored: Unscored
    levels: list[BaselineLevel]
    """Riskiest first. Rare values are pooled with their neighbours."""
    out_of_order: list[str]
    """Levels at an end of the scale whose event rates do not fit there."""
    workloads: list[Workload]
    moves: Moves | None
    """Null where 1 to 9 rows move up, move down or stay."""
    net_benefit: list[PairedNetBenefit]
