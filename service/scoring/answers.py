"""From a request's bytes to a reply's bytes. A thread does it, or for a large batch a child."""

import dataclasses
import io
import re
from dataclasses import dataclass

from core.arrays import Json
from core.errors import InputError, LimitError
from core.risk.drift import Counted
from core.tables.cases import Cases
from core.tables.export import write_table
from core.tables.json_text import parse_json, write_json
from core.tables.options import Limits
from schemas.scoring import Action, ScoringQuery
from service.datasets.options import file_options
from service.models.cache import LoadedModel
from service.models.versions import Location
from service.scoring.findings import case_options, examine
from service.scoring.layout import as_frame, as_records

# What curl and others send when their user has not chosen a type.
_UNTYPED = ("", "application/x-www-form-urlencoded")
_ENVELOPE = re.compile(rb'\s*\{\s*"cases"')


@dataclass(frozen=True)
class Question:
    location: Location
    action: Action
    query: ScoringQuery
    media_type: str
    wants_csv: bool
    heading: Json  # the reply's fields beside its cases

    def to_json(self) -> Json:
        return vars(self) | {
            "location": dataclasses.asdict(self.location),
            "query": self.query.model_dump(),
        }

    @classmethod
    def from_json(cls, fields: Json) -> "Question":
        plain = {field.name: fields[field.name] for field in dataclasses.fields(cls)}
        parsed: Json = {
            "location": Location(**plain["location"]),
            "query": ScoringQuery(**plain["query"]),
        }
        return cls(**plain | parsed)


@dataclass(frozen=True)
class Answer:
    body: bytes
    cases: int
    counted: Counted | None  # for drift


def answer(loaded: LoadedModel, question: Question, content: bytes, limits: Limits) -> Answer:
    cases = _read_cases(loaded, question, content, limits)
    findings = examine(loaded.model, question.action, cases, question.query)
    counted = None
    if loaded.counter and findings.assessment and question.query.monitor:
        counted = loaded.counter.count(cases, findings.assessment)
    if question.wants_csv:
        file = io.BytesIO()
        write_table(as_frame(findings.columns), "csv", file)
        return Answer(file.getvalue(), len(cases), counted)
    reply = question.heading | {"notes": cases.notes, "cases": as_records(findings.columns)}
    return Answer(write_json(reply), len(cases), counted)


def _read_cases(loaded: LoadedModel, question: Question, content: bytes, limits: Limits) -> Cases:
    options = case_options(question.query, file_options(question.query))
    media_type = question.media_type
    if media_type == "application/json" or (media_type in _UNTYPED and _ENVELOPE.match(content)):
        records = _records(parse_json(content, limits))
        if len(records) > limits.cases:
            raise LimitError(
                "too_many_cases",
                f"A request may hold {limits.cases:,} cases. Split it, or use a `score` job.",
            )
        return loaded.reader.from_records(records, options)
    return loaded.reader.from_file(content, options, limits)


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
