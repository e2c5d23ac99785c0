"""Prometheus metrics. No label names a model or a caller, so any key may read them."""

from collections.abc import Callable
from typing import get_args

import sqlalchemy as sa
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from schemas.jobs import JobState
from schemas.monitoring import AlertKind
from service.storage.database import Database
from service.storage.tables import alerts, jobs, now, recordings

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(
        self,
        *,
        unwritten_audit_records: Callable[[], int],
        unwritten_decisions: Callable[[], int],
        lost_decisions: Callable[[], int],
        shadow_failures: Callable[[], int],
    ) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "wardrank_requests",
            "Requests answered",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "wardrank_request_seconds",
            "Time to answer",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._jobs = Gauge("wardrank_jobs", "Jobs in the cluster", ["state"], registry=registry)
        self._queue_depth = Gauge(
            "wardrank_queue_depth", "Jobs awaiting a worker", registry=registry
        )
        self._alerts = Gauge("wardrank_alerts", "Open alerts", ["kind"], registry=registry)
        self._check_age = Gauge(
            "wardrank_check_age_seconds", "Since the oldest check for alerts", registry=registry
        )
        self._database_up = Gauge("wardrank_database_up", "1 if it answers", registry=registry)
        self.cases_scored = Counter("wardrank_cases_scored", "Cases scored", registry=registry)
        for name, meaning, count in (
            ("audit_backlog", "Audit records of scoring not yet written", unwritten_audit_records),
            ("record_backlog", "Decisions not yet written", unwritten_decisions),
            ("record_losses", "Decisions not recorded since the start", lost_decisions),
            ("shadow_failures", "Decisions that a shadow could not score", shadow_failures),
        ):
            Gauge(f"wardrank_{name}", meaning, registry=registry).set_function(count)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def exposition(self, database: Database) -> bytes:
        by_state = sa.select(jobs.c.state, sa.func.count().label("jobs")).group_by(jobs.c.state)
        open_kinds = sa.select(alerts.c.kind).where(alerts.c.resolved_at.is_(None))
        try:
            counts = {row.state: row.jobs for row in database.rows(by_state)}
            kinds = [row.kind for row in database.rows(open_kinds)]
            checks = [row.checked_at for row in database.rows(sa.select(recordings.c.checked_at))]
        except sa.exc.SQLAlchemyError:
            self._database_up.set(0)
        else:
            for state in get_args(JobState):
                self._jobs.labels(state).set(counts.get(state, 0))
            self._queue_depth.set(counts.get("queued", 0))
            for kind in get_args(AlertKind):
                self._alerts.labels(kind).set(kinds.count(kind))
            self._check_age.set(max(((now() - at).total_seconds() for at in checks), default=0))
            self._database_up.set(1)
        return generate_latest(self._registry)
