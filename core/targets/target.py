"""How and when each patient's follow-up ended, and the horizon at which that is judged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.formats.state import storable
from core.targets.censoring import Censoring

CENSORED, EVENT, COMPETING = range(3)


@storable("target")
@dataclass(frozen=True)
class Target:
    times: Floats  # from the decision
    ends: Ints  # `COMPETING` is any end after which the event cannot happen
    horizon: float

    @classmethod
    def of(cls, events: Flags) -> "Target":
        """A yes/no outcome: every patient's is settled at once, one way or the other."""
        return cls(np.zeros(len(events)), np.where(events, EVENT, COMPETING), 0.0)

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Ints | Flags) -> "Target":
        return Target(self.times[rows], self.ends[rows], self.horizon)

    def at(self, horizon: float) -> "Target":
        return replace(self, horizon=horizon)

    def until(self, horizon: float) -> "Target":
        """Without the times after the last horizon, which could only help to tell rows apart."""
        return replace(self, times=np.where(self.times > horizon, np.inf, self.times))

    @cached_property
    def events(self) -> Flags:
        """Who was seen to have the event by the horizon."""
        return np.asarray((self.ends == EVENT) & (self.times <= self.horizon))

    @cached_property
    def known(self) -> Flags:
        """Whose outcome at the horizon is known. One last seen at that very time is."""
        return np.asarray((self.ends != CENSORED) | (self.times >= self.horizon))

    def censoring(self, risk: Floats | None = None) -> Censoring | None:
        """None where every outcome is known. Given each row's `risk`, loss may depend on it."""
        if self.known.all():
            return None
        censoring = Censoring.of(self.times, ~self.known)
        return censoring if risk is None else censoring.given(risk)

    @property
    def weights(self) -> Floats:
        censoring = self.censoring()
        return censoring.weights if censoring else np.ones(len(self))

    @property
    def rate(self) -> float:
        """The cumulative incidence at the horizon."""
        return float((self.weights * self.events).mean())

    def incidence(self) -> tuple[Floats, Floats]:
        """The times of all events, in order, and the cumulative incidence up to each."""
        had = self.ends == EVENT
        times, place = np.unique(self.times[had], return_inverse=True)
        weights = self.at(times.max(initial=0)).weights
        return times, np.bincount(place, weights[had]).cumsum() / len(self)
