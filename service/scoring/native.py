"""Our own protocol: cases as JSON or as files, and a reply as JSON or CSV."""

import io
import re

from core.arrays import Json
from core.errors import InputError
from core.inputs.description import recipe_of
from core.reading.json_text import parse_json, write_json
from core.tables.export import write_table
from schemas.scoring import Action, ScoringQuery
from service.errors import Unsupported
from service.models.types import follow_up_of
from service.scoring.capture import unrecorded
from service.scoring.forms import split_form
from service.scoring.layout import as_frame, as_records
from service.scoring.session import ScoringSession

# What curl and others send when their user has not chosen a type.
_UNTYPED = ("", "application/x-www-form-urlencoded")
_ENVELOPE = re.compile(rb'\s*\{\s*"cases"')


def respond(
    session: ScoringSession,
    body: bytes,
    action: Action,
    query: ScoringQuery,
    content_type: str,
    wants_csv: bool,
) -> bytes:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type.startswith("multipart/"):
        if not recipe_of(session.loaded.model.inputs):
            raise Unsupported(
                "unsupported_media_type",
                "This model reads no timed readings, so send the file as the body itself, not in a"
                " form: curl --data-binary @cases.csv.",
            )
        cases, readings = split_form(body, content_type)
        scored = session.score_file(action, cases, query, readings)
    elif media_type == "application/json" or (media_type in _UNTYPED and _ENVELOPE.match(body)):
        scored = session.score_records(action, _records(parse_json(body, session.limits)), query)
    else:
        scored = session.score_file(action, body, query)
    if wants_csv:
        file = io.BytesIO()
        write_table(as_frame(scored.columns), "csv", file)
        return file.getvalue()
    receipt = session.receipt
    reply: Json = {
        "model": {"name": receipt.model, "version": receipt.version},
        "audit": {"id": receipt.audit_id, "at": receipt.audit_at},
    }
    if action == "rank":
        reply |= {"about": vars(receipt.about), "event": receipt.about.event}
        if follow_up := follow_up_of(session.loaded.model):
            reply["horizon_unit"] = follow_up.unit
    notes = [*scored.notes, *unrecorded(scored.columns)] if receipt.capture else scored.notes
    return write_json(reply | {"notes": notes, "cases": as_records(scored.columns)})


def _records(body: object) -> list[Json]:
    if isinstance(body, dict):
        if unknown := next((name for name in body if name != "cases"), None):
            raise InputError(
                "invalid_request",
                f'`{unknown[:100]}` is not a known field. Send {{"cases": [{{...}}]}}; options go'
                " in the query.",
            )
        body = body.get("cases")
    if not isinstance(body, list):
        raise InputError("invalid_request", '`cases` must be a list: {"cases": [{...}]}.')
    for index, record in enumerate(body):
        if not isinstance(record, dict):
            raise InputError("invalid_request", f"Case {index} must be an object of named values.")
    return body
