"""The past patients that a ranking method learns from."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded, Flags, Floats, Ints
from core.splits import Design
from core.targets.target import Target


@dataclass(frozen=True)
class Cohort:
    inputs: Coded  # known at the decision
    target: Target
    tasks: Coded  # known only later: training signals, never inputs; may have no columns
    groups: Ints | None = None
    time: Floats | None = None
    directions: tuple[int, ...] = ()  # per input: 1 or -1 where risk may only rise or fall with it

    def __len__(self) -> int:
        return len(self.target)

    @property
    def outcome(self) -> Flags:
        """Who was seen to have the event. A row that was lost first is False, and no survivor."""
        return self.target.events

    @property
    def design(self) -> Design:
        return Design(self.outcome.astype(np.int64), self.groups, self.time)

    def take(self, rows: Ints) -> "Cohort":
        design = self.design.take(rows)
        return Cohort(
            self.inputs.take(rows),
            self.target.take(rows),
            self.tasks.take(rows),
            design.groups,
            design.time,
            self.directions,
        )

    def at(self, horizon: float) -> "Cohort":
        return replace(self, target=self.target.at(horizon))

    def without_tasks(self) -> "Cohort":
        return replace(self, tasks=Coded.empty(len(self)))
