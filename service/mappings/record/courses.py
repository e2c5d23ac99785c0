"""What a record holds of one series."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from schemas.common import Cell
from schemas.hospital import fhir
from service.mappings.record.bundles import Item

HAPPENED = 1  # the value of an event's reading


class Point(NamedTuple):
    time: datetime  # when it became known, and never after the decision
    value: Cell
    origin: Item[fhir.Resource] | None


@dataclass
class Course:
    points: list[Point] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # resources' names, by reason
    doubt: str | None = None  # why the points may not be all that happened
    has_older: bool = False  # than the model looks
    is_implausible: bool = False  # Its latest reading is outside the plausible range.

    def leave_out(self, item: Item[fhir.Resource], reason: str, may_count: bool = False) -> None:
        """`reason` completes a sentence that begins with "it"."""
        self.left_out.setdefault(reason, []).append(item.name)
        if may_count and self.doubt is None:
            kind = type(item.resource).__name__
            self.doubt = f"{'a' if kind == 'Condition' else 'an'} {kind} {reason}"
