"""Real outcomes, which arrive later by id. The last one sent for a patient stands."""

import io
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.arrays import Json
from core.cells.text import as_written, name_key, quote
from core.errors import InputError
from core.monitoring.labels import OutcomeLabels, outcome_key, stated_time
from core.reading.files import open_grid
from core.reading.grid import FileReading
from core.reading.header import unique_names
from core.reading.json_text import parse_json
from core.risk.model import RiskModel
from core.timeline.files import cells_of
from schemas.decisions import OutcomeQuery, OutcomeReceipt
from service.access import audit
from service.datasets.options import file_options
from service.decisions.ids import id_key
from service.decisions.recordings import find_recording, lock_record
from service.decisions.writing import in_batches
from service.models.files import ModelFiles
from service.models.types import ranker
from service.models.versions import Version
from service.storage.stores import Stores
from service.storage.tables import decisions, now, outcomes

MOST_NAMED = 1000  # of the ids that match nothing
_SHAPE = 'Send {"cases": [{"id": "v17", "outcome": 1}]}, or a file with those two columns.'
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}")  # as Excel saves a long number

Sent = dict[str, tuple[str, str | None] | None]  # by id: the value and its time; None if not known


def take_outcomes(
    stores: Stores, actor: str, version: Version, body: bytes, query: OutcomeQuery
) -> OutcomeReceipt:
    """All are stored, or none. They are of the outcome that `version` predicts."""
    model = ranker(ModelFiles.stored(stores.blobs, version.location).model())
    sent, ids = _read(model, _records(stores, body, query), query)
    name, column = version.name, outcome_key(model.outcome)
    counts = dict.fromkeys(("added", "corrected", "withdrawn", "unchanged"), 0)
    matched: set[str] = set()
    with stores.database.transaction() as connection:
        if not lock_record(connection, name):
            find_recording({}, name)
        for some in in_batches(list(sent)):
            first = _first_decisions(connection, name, some)
            matched.update(first)
            part = {key: sent[key] for key in some}
            for change in _replace(connection, name, column, part, first):
                counts[change] += 1
        unmatched = [ids[key] for key in sent if key not in matched]
        counts |= {"matched": len(matched), "unmatched": len(unmatched)}
        audit.record(connection, actor, "record.outcomes", name, **counts)
    return OutcomeReceipt(cases=len(sent), unmatched_ids=unmatched[:MOST_NAMED], **counts)


def _first_decisions(
    connection: sa.Connection, name: str, keys: Sequence[str]
) -> dict[str, datetime | None]:
    """For each id that has decisions, the time of the first that is monitored."""
    record = decisions.c
    first = sa.select(record.case_id, sa.func.min(sa.case((record.monitored, record.at))))
    own = first.where(record.name.concat("") == name, record.case_id.in_(keys))
    return {row[0]: row[1] for row in connection.execute(own.group_by(record.case_id))}


def _replace(
    connection: sa.Connection, name: str, column: str, sent: Sent, first: dict[str, datetime | None]
) -> list[str]:
    """Store these outcomes, and say what became of each."""
    own = (outcomes.c.name == name, outcomes.c.outcome == column)
    found = connection.execute(outcomes.select().where(*own, outcomes.c.case_id.in_(sent)))
    stored, moment = {row.case_id: row for row in found}, now()
    before = {key: (row.value, row.time) for key, row in stored.items()}
    changed = {key: now_known for key, now_known in sent.items() if now_known != before.get(key)}
    connection.execute(outcomes.delete().where(*own, outcomes.c.case_id.in_(sent)))
    shared = {"name": name, "outcome": column, "at": moment}  # An unchanged one is news too.
    rows = []
    for key, known in sent.items():
        if known:
            (value, time), old = known, stored.get(key)
            # A correction is of the same visit. Only a new time can speak of later decisions.
            known_at = old.known_at if old and old.time == time else moment
            first_at = (old.first_at if old else None) or first.get(key)
            times = {"time": time, "known_at": known_at, "first_at": first_at}
            rows.append(shared | {"case_id": key, "value": value} | times)
    if rows:
        connection.execute(outcomes.insert(), rows)
    return ["unchanged"] * (len(sent) - len(changed)) + [
        "withdrawn" if known is None else "corrected" if key in before else "added"
        for key, known in changed.items()
    ]


def _records(stores: Stores, body: bytes, query: OutcomeQuery) -> list[Json]:
    if body.lstrip()[:1] == b"{" and b'"cases"' in body[:100]:
        given = parse_json(body, stores.limits)
        cases = given.get("cases") if len(given) == 1 else None
        if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
            raise InputError("invalid_request", _SHAPE)
        return cases
    grid = open_grid(io.BytesIO(body), FileReading(file_options(query), stores.limits, io.BytesIO))
    names = unique_names(grid.header)
    return [dict(zip(names, cells, strict=True)) for cells in cells_of(grid, range(len(names)))]


def _read(
    model: RiskModel, records: Sequence[Json], query: OutcomeQuery
) -> tuple[Sent, dict[str, Any]]:
    """Also each id as it was written."""
    labels = OutcomeLabels(model.outcome)
    id_names = [query.id_column] if query.id_column else [model.id_column or "id", "id"]
    sent: Sent = {}
    ids = {}
    for number, record in enumerate(records):
        cells = {name_key(name): cell for name, cell in record.items()}
        id = _cell(cells, id_names, number)
        value = as_written(_cell(cells, [model.outcome.column, "outcome"], number))
        if not (key := id_key(id)):
            raise InputError("invalid_value", f"Case {number} has no id.")
        if _ROUNDED.fullmatch(key):
            raise InputError(
                "invalid_value",
                f"Case {number} has the id {quote(key)}, which a spreadsheet has rounded. Export"
                " the ids again, as text.",
            )
        is_known, time = labels.find(value, f"Case {number}") is not None, None
        if follow_up := model.outcome.follow_up:
            text = as_written(_cell(cells, [follow_up.column, "time"], number))
            time = stated_time(text, follow_up.unit, f"Case {number}")
            if is_known and not time:
                raise InputError("invalid_value", f"Case {number} has an outcome, but no time.")
        # Whoever has a time and no outcome was free of the event until then.
        known = (value, time) if is_known or time else None
        if sent.setdefault(key, known) != known:
            raise InputError(
                "conflicting_outcomes", f"The id {quote(key)} has two outcomes here. Keep one."
            )
        ids[key] = id if isinstance(id, str | int) else key
    return sent, ids


def _cell(cells: Json, names: Sequence[str], number: int) -> Any:
    for name in names:
        if name_key(name) in cells:
            return cells[name_key(name)]
    wanted = " or ".join(map(quote, dict.fromkeys(names)))
    raise InputError("absent_input", f"Case {number} lacks {wanted}. {_SHAPE}")
