"""What the record keeps of a scoring: each case's inputs, and what was said of it."""

import hashlib
from collections.abc import Iterator

from msgspec import Struct

from core.arrays import Json
from core.inputs.batch import Cases
from core.inputs.description import recipe_of
from core.inputs.replay import replayable
from core.reading.json_text import write_json
from core.timeline.records import FIELD
from schemas.decisions import Recording
from schemas.scoring import Action
from service.decisions.ids import id_key
from service.decisions.writing import Decided
from service.models.types import Model
from service.scoring.layout import Columns


class Capture(Struct, frozen=True):
    """How one version's decisions are recorded."""

    keep: tuple[str, ...]  # the fields to keep beside its own inputs
    shadow_version: int | None
    shown: bool = True

    @classmethod
    def of(
        cls,
        recording: Recording,
        shadow_version: int | None,
        shadow: Model | None,
        shown: bool = True,
    ) -> "Capture":
        """The shadow scores from the record, so the record keeps what it needs too."""
        keep = list(recording.columns)
        if shadow:
            recipe = recipe_of(shadow.inputs)
            keep += [item.name for item in shadow.inputs]
            keep += [recipe.decision, FIELD] if recipe else []
        return cls(tuple(keep), shadow_version, shown)

    def decisions(
        self, model: Model, action: Action, cases: Cases, columns: Columns, monitored: bool
    ) -> Iterator[Decided]:
        """Of the cases that have an id. `columns` may be in another order than `cases`."""
        recipe = recipe_of(model.inputs)
        positions = sorted(range(len(cases)), key=columns["index"].__getitem__)
        for place, record in enumerate(replayable(model.inputs, cases, self.keep)):
            position = positions[place]
            if not (key := id_key(columns["id"][position])):
                continue
            reply = {name: cells[position] for name, cells in columns.items()}
            band, inputs = reply.get("band"), write_json(record)
            state = write_json(_timeless(record, recipe.decision)) if recipe else inputs
            state += f"{action} {band} {self.shadow_version} {self.shown} {monitored}".encode()
            yield Decided(
                key,
                place,
                hashlib.blake2b(state, digest_size=12).hexdigest(),
                inputs.decode(),
                write_json(reply).decode(),
                reply.get("score"),
                reply.get("probability"),
                band,
            )


def unrecorded(columns: Columns) -> list[str]:
    """A note for the caller, if some cases have no id."""
    count = sum(not id_key(id) for id in columns["id"])
    return [f"Cases with no id are not in the record of decisions: {count:,}."] if count else []


def _timeless(record: Json, decision: str) -> Json:
    """A case without its times, which change at each poll although the patient does not."""
    at = record[decision]
    known = [
        (reading["name"], reading["value"])
        for reading in record[FIELD]
        if at is None or reading["time"] is None or reading["time"] <= at
    ]
    return record | {decision: None, FIELD: known}
