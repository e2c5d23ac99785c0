"""What it takes to bring stored data from one format version to the next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from core.arrays import Json


@dataclass
class Record:
    """A stored object before it has a class: its fields are plain data, arrays and records."""

    type: str
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.fields[name] = value


@dataclass(frozen=True)
class Migration:
    """Steps that change stored data in place. They import no model code, which may change."""

    records: Mapping[str, Callable[[Record], None]]  # by type; a record's parts come before it
    report: Callable[[Json], None]

    def apply(self, value: Any) -> None:
        match value:
            case tuple():
                for item in value:
                    self.apply(item)
            case dict():
                self.apply(tuple(value.values()))
            case Record():
                self.apply(value.fields)
                if step := self.records.get(value.type):
                    step(value)
