"""What a model remembers of its timeline as a whole."""

from dataclasses import dataclass

from core.formats.state import storable
from core.timeline.clock import Clock

LATE = 1.5  # times the longest record in training, beyond which a decision is too late
REACH = 2.5  # and beyond which a reading is taken to be from an earlier stay


@storable("readings_layout")
@dataclass(frozen=True)
class Layout:
    """The columns of one table of readings. A wide table has no `name`."""

    key: str
    time: str
    name: str | None
    value: str | None


@storable("timeline_recipe")
@dataclass(frozen=True)
class Recipe:
    decision: str  # the cohort's column
    clock: Clock
    layouts: tuple[Layout, ...]
    # In hours: how long patients' records had run at the decision, strays aside.
    shortest: float
    longest: float
    # In ticks, where times are numbers that count from the start of each stay.
    origin: float | None
    usual_decision: float | None
    needs_readings: bool  # whether nearly every training row had some
    needs_history: bool = False  # and whether nearly all who did had some measurement repeated

    @property
    def late_after(self) -> float:
        """A record that has run for more hours than this is unlike any in training."""
        return LATE * self.longest

    @property
    def reach(self) -> float:
        """The hours before a decision within which readings show how long a record has run."""
        return REACH * self.longest
