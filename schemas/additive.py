"""An additive model's curves, and its choice of inputs."""

from typing import Literal

from schemas.common import InputType, Reply
from schemas.figures import Comparison, InputHeading, Interval


class Knot(Reply):
    value: float | str
    """A number, a category, or for a date the days since 1970."""
    text: str
    points: float


class Curve(InputHeading):
    """What one input adds to an additive model's score."""

    type: InputType
    summary: str | None
    """Which summary of timed readings it is of; null for a value itself, or the latest."""
    direction: Literal["raises", "lowers"] | None
    level: bool
    """Whether all its knots have the same points."""
    knots: list[Knot]
    """A number's points are straight between these, and level beyond them."""
    other: float | None
    """For a value that is not listed; null where the knots make a curve."""
    missing: float


class SelectionStep(InputHeading):
    inputs: int
    kept: bool
    folds: int
    """How many of the folds also had this input by this step."""
    auroc: Interval
    gain: Interval


class SelectionSummary(Reply):
    offered: int
    kept: int
    left_out: list[InputHeading]
    """Without points. One that a site rule tests is still asked for."""
    unread_red_flags: list[str]
    steps: list[SelectionStep]
    blend: Comparison
