"""The one scoring call. Each protocol reads its own request, calls this, and renders the result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from core.cells.options import Limits
from core.errors import LimitError
from core.inputs.cases import CaseOptions, Cases
from core.risk.drift import Counted
from schemas.cohorts import About
from schemas.scoring import Action, ScoringQuery
from service.datasets.options import file_options
from service.models.cache import LoadedModel
from service.models.types import actions, require_action
from service.scoring.columns import case_options, examine
from service.scoring.layout import Columns
from service.subprocesses.pool import TASK_SECONDS

CELL_BYTES = 2  # the fewest that a value can take in a body


class OverBudget(Exception):
    """The request is within the limits, but too costly for the place where it was tried."""


@dataclass(frozen=True)
class Receipt:
    """Which version answered, and the audit record that says so."""

    model: str
    version: int
    about: About
    audit_id: str
    audit_at: str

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


@dataclass(frozen=True)
class Usage:
    """What the audit log and the drift counts must learn of a request."""

    action: Action
    cases: int
    counted: Counted | None


@dataclass(frozen=True)
class Scored:
    columns: Columns  # under the API's names, with one cell a case
    notes: tuple[str, ...]


@dataclass
class ScoringSession:
    """One request's use of one version. Its cases may cost `budget` seconds here."""

    loaded: LoadedModel
    receipt: Receipt
    limits: Limits
    budget: float = math.inf
    usage: Usage | None = None

    def score_records(
        self, action: Action, records: Sequence[Mapping[str, Any]], query: ScoringQuery
    ) -> Scored:
        allowed, affordable = self._most_cases(action, query)
        if len(records) > allowed:
            raise _too_many(allowed, query)
        if len(records) > affordable:
            raise OverBudget
        return self._score(action, self.loaded.reader.from_records(records, _options(query)), query)

    def score_file(self, action: Action, content: bytes, query: ScoringQuery) -> Scored:
        allowed, affordable = self._most_cases(action, query)
        if not affordable:
            raise OverBudget
        limits = replace(self.limits, cases=min(allowed, affordable))
        try:
            cases = self.loaded.reader.from_file(content, _options(query), limits)
        except LimitError as error:
            if error.code != "too_many_cases":
                raise
            raise OverBudget if affordable < allowed else _too_many(allowed, query) from None
        return self._score(action, cases, query)

    def _most_cases(self, action: Action, query: ScoringQuery) -> tuple[int, int]:
        """That any request may have, and that the budget pays for. Empty cases cost as much."""
        require_action(actions(self.loaded.model), action)
        cost, limits = self.loaded.cost, self.limits
        seconds = cost.of_case(action, query.explain)
        by_cells = limits.request_bytes // (CELL_BYTES * cost.inputs)
        allowed = min(limits.cases, by_cells, int(TASK_SECONDS / seconds))
        return allowed, int(min(allowed, self.budget / seconds))

    def _score(self, action: Action, cases: Cases, query: ScoringQuery) -> Scored:
        findings, counted = examine(self.loaded.model, action, cases, query), None
        if self.loaded.counter and findings.assessment and query.monitor:
            counted = self.loaded.counter.count(cases, findings.assessment)
        self.usage = Usage(action, len(cases), counted)
        return Scored(findings.columns, cases.notes)


def _options(query: ScoringQuery) -> CaseOptions:
    return case_options(query, file_options(query))


def _too_many(allowed: int, query: ScoringQuery) -> LimitError:
    cases = "explained cases" if query.explain else "cases"
    return LimitError(
        "too_many_cases",
        f"A request to this model may hold {allowed:,} {cases}. Split it, or use a `score` job.",
    )
