"""The one scoring call. Each protocol reads its own request, calls this, and renders the result."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from msgspec import Struct

from core.cells.options import Limits
from core.errors import InputError, LimitError
from core.inputs.batch import CaseOptions, Cases
from core.inputs.naming import read_named
from core.reading.files import is_packed
from core.risk.drift import Counted
from schemas.cohorts import About
from schemas.scoring import Action, ScoringQuery
from service.datasets.options import file_options
from service.decisions.writing import Decided
from service.models.cache import LoadedModel
from service.models.types import actions, require_action
from service.scoring.capture import Capture
from service.scoring.columns import model_notes, predict
from service.scoring.layout import Columns
from service.subprocesses.pool import TASK_SECONDS

CELL_BYTES = 2  # the fewest that a value can take in a body
READING_BYTES = 32  # and that a reading takes as JSON, so that files may hold no more
SILENT = "This model is in a silent trial: each case with an id is recorded, and none is answered."


class OverBudget(Exception):
    """The request is within the limits, but too costly for the place where it was tried."""


class Receipt(Struct, frozen=True):
    """Which version answered, the audit record that says so, and how it is recorded."""

    model: str
    version: int
    about: About
    audit_id: str
    audit_at: str
    capture: Capture | None = None

    @property
    def reference(self) -> str:
        return f"{self.model}@{self.version}"

    @property
    def headers(self) -> dict[str, str]:
        return {
            "Wardrank-Model": self.reference,
            "Wardrank-Audit-Id": self.audit_id,
            "Wardrank-Audit-At": self.audit_at,
        }


class Usage(Struct, frozen=True):
    """What a request adds to the audit log, the drift counts and the record."""

    action: Action
    cases: int
    counted: Counted | None
    monitored: bool
    decisions: list[Decided]


class Scored(Struct, frozen=True):
    columns: Columns  # under the API's names, with one cell a case
    notes: tuple[str, ...]


class _Answered(Struct, frozen=True):
    action: Action
    cases: Cases
    columns: Columns
    counted: Counted | None


@dataclass
class ScoringSession:
    """Scores one request. Raises `OverBudget` if that would take more than `budget` seconds."""

    loaded: LoadedModel
    receipt: Receipt
    limits: Limits
    budget: float = math.inf
    _answered: _Answered | None = None

    def score_records(
        self, action: Action, records: Sequence[Mapping[str, Any]], query: ScoringQuery
    ) -> Scored:
        allowed, affordable = self._most_cases(action, query)
        if len(records) > allowed:
            raise _too_many(allowed, query)
        if len(records) > affordable:
            raise OverBudget
        cases = self._read(partial(self.loaded.reader.from_records, records), query)
        return self._score(action, cases, query)

    def score_file(
        self, action: Action, content: bytes, query: ScoringQuery, readings: Sequence[bytes] = ()
    ) -> Scored:
        """`readings` are the files that came beside that of the cases."""
        allowed, affordable = self._most_cases(action, query)
        is_unbounded = bool(readings) and any(map(is_packed, (content, *readings)))
        if not affordable or (is_unbounded and self.budget < math.inf):
            raise OverBudget
        limits = replace(self.limits, cases=min(allowed, affordable))
        read = partial(self.loaded.reader.from_file, content, limits=limits, readings=readings)
        try:
            cases = self._read(read, query)
        except LimitError as error:
            if error.code != "too_many_cases":
                raise
            raise OverBudget if affordable < allowed else _too_many(allowed, query) from None
        return self._score(action, cases, query)

    def amend(self, **columns: list[Any]) -> None:
        """For the record: where a protocol has its own ids, or says other than the model did."""
        assert self._answered
        self._answered.columns.update(columns)

    def usage(self) -> Usage | None:
        """Once the reply is made. None if nothing was scored."""
        if (done := self._answered) is None:
            return None
        model, monitored = self.loaded.model, done.counted is not None
        decisions: list[Decided] = []
        if capture := self.receipt.capture:
            decisions += capture.decisions(model, done.action, done.cases, done.columns, monitored)
            if len(done.cases) and not decisions and not capture.shown:
                raise InputError(
                    "absent_id",
                    "This model is in a silent trial, which records cases by their ids, and none"
                    f" of these has one. Send each with {model.id_column or 'id'!r}.",
                )
        return Usage(done.action, len(done.cases), done.counted, monitored, decisions)

    def _read(self, read: Callable[[CaseOptions], Cases], query: ScoringQuery) -> Cases:
        """The cases, unless they bring more readings than the limit or the budget allows."""
        allowed = self.limits.request_bytes // READING_BYTES
        affordable = int(min(allowed, self.budget / self.loaded.cost.reading_seconds))
        file = file_options(query) if query.model_fields_set else None
        capture = self.receipt.capture
        keep, plain_id = capture.keep if capture else (), capture is not None
        options = CaseOptions(
            query.id_column, query.absent, query.invalid, file, affordable, keep, plain_id
        )
        try:
            if query.name_column:
                return read_named(read, options, query.name_column, self.loaded.reader.inputs)
            return read(options)
        except LimitError as error:
            if error.code != "too_many_readings":
                raise
            if affordable < allowed:
                raise OverBudget from None
            detail = f"A request may hold {allowed:,} readings. Split it, or use a `score` job."
            raise LimitError(error.code, detail) from None

    def _most_cases(self, action: Action, query: ScoringQuery) -> tuple[int, int]:
        """The most cases that the limits allow, and the most that also fit in the budget."""
        require_action(actions(self.loaded.model), action)
        cost, limits = self.loaded.cost, self.limits
        seconds = cost.of_case(action, query.explain, query.neighbours)
        cells = cost.columns + query.neighbours * cost.neighbour_cells
        by_cells = limits.request_bytes // (CELL_BYTES * cells)
        allowed = min(limits.cases, by_cells, int(TASK_SECONDS / seconds))
        return allowed, int(min(allowed, self.budget / seconds))

    def _score(self, action: Action, cases: Cases, query: ScoringQuery) -> Scored:
        columns, assessment = predict(self.loaded.model, action, cases, query)
        counted = None
        if self.loaded.counter and assessment and query.monitor:
            counted = self.loaded.counter.count(cases, assessment)
        self._answered = _Answered(action, cases, dict(columns), counted)
        if cases.names is not None:  # after the record has taken its copy
            columns["name"] = [cases.names[index] for index in columns["index"]]
        return Scored(columns, (*cases.notes, *model_notes(self.loaded.model, action)))


def _too_many(allowed: int, query: ScoringQuery) -> LimitError:
    cases = "explained cases" if query.explain else "cases"
    return LimitError(
        "too_many_cases",
        f"A request to this model may hold {allowed:,} {cases}. Split it, or use a `score` job.",
    )
