"""A case that was taken from a chart, with an account of what went into it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from schemas.hospital import fhir
from service.mappings.record.bundles import Item

# A stale value is too old, or of another encounter. A condition that is not there is absent.
State = Literal["found", "stale", "unreadable", "absent"]


class Citation(BaseModel):
    reference: str | None
    name: str

    @classmethod
    def of(cls, item: Item[fhir.Resource]) -> "Citation":
        return cls(reference=item.reference, name=item.name)


class Extract(BaseModel):
    patient: Citation
    encounter: Citation | None = None
    standing: Literal["inside", "outside", "unknown"] = "inside"  # of the model's population
    why: str = ""  # the reason, when `standing` is not "inside"
    case: dict[str, Any] = {}
    decided_at: datetime | None = None  # where the case has timed readings
    basis: list[Citation] = []
    measured: dict[str, str] = {}  # by input: its reading's age or date, in words
    conditions: dict[str, str] = {}  # by label: the Condition that was used, and its date
    states: dict[str, State] = {}  # by each input's key
    faults: dict[str, str] = {}  # likewise: why it is unreadable
    notes: list[str] = []
    routine: list[str] = []  # the notes that most patients would have, which cards leave out
    doubtful: list[str] = []  # inputs whose latest reading may be one that could not be used
    unsettled: list[str] = []  # inputs with a listed Condition that may or may not count
    is_cut_short: bool = False  # The record system warned that a search was incomplete.
    implausible: list[str] = []  # inputs whose latest reading is outside its plausible range
    gapped: list[str] = []  # series with a reading that may count, and could not be used
    unknown_events: list[str] = []  # which the model takes not to have happened
    is_latest_only: bool = False  # Each series has one reading, which may or may not be all.
    partial: str = ""  # why the readings are only part of the history, if they are

    @property
    def needs_checking(self) -> bool:
        """Whether the record may hold worse findings than those that reached the case."""
        inputs = self.doubtful or self.unsettled or self.gapped or self.unknown_events
        return bool(inputs or self.is_cut_short or self.is_latest_only)


@dataclass(frozen=True)
class Supplied:
    """What the caller searched for. Only then does an empty result mean that there is none."""

    conditions: bool = False
    encounters: bool = False
    encounter_id: str | None = None
    observations: bool = False
    is_fetched: bool = False  # The Observations come from our own searches, and so are all.
    limit: str | None = None  # how a search for Observations was limited, if it says that it was
