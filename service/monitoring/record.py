"""A model's record as frames of patients, in the form that `core.monitoring` takes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import jiter
import polars as pl
import sqlalchemy as sa

from core.arrays import Json
from core.errors import InputError
from core.monitoring.labels import OutcomeLabels, follow_up_time, outcome_key
from core.monitoring.patients import with_maturity
from core.risk.outcome import Outcome
from schemas.decisions import Recording
from schemas.monitoring import RecordRows
from service.decisions.recordings import find_recording, read_recordings
from service.decisions.writing import in_batches
from service.models.versions import Versions, read_versions
from service.storage.database import Database
from service.storage.tables import decisions, outcomes

PART_ROWS = 50_000
ANSWERS = ("score", "probability", "band")
_TIME = pl.Datetime("us", "UTC")
_ANSWER = {"score": pl.Float64, "probability": pl.Float64, "band": pl.String}
_DECISIONS: Json = (
    {"serial": pl.Int64, "case_id": pl.String, "at": _TIME, "shown": pl.Boolean}
    | {"version": pl.Int64, **_ANSWER}
    | {"shadow_version": pl.Int64, **{f"shadow_{name}": kind for name, kind in _ANSWER.items()}}
)


@dataclass(frozen=True)
class Record:
    """All is read as of one moment, so that a decision cannot expire between two reads."""

    connection: sa.Connection
    versions: Versions
    recording: Recording
    rows: RecordRows

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """Each id's first and last decision by each version and shadow, oldest first."""
        query = sa.select(*(decisions.c[name] for name in _DECISIONS))
        query = query.filter_by(name=self.recording.model, monitored=True).order_by("at", "serial")
        found = self.connection.execute(query.execution_options(yield_per=PART_ROWS))
        parts = [pl.DataFrame(schema=_DECISIONS)]
        key = pl.struct("case_id", "version", "shadow_version")
        for rows in found.partitions():
            part = pl.DataFrame(list(zip(*rows, strict=True)), _DECISIONS, orient="col")
            parts.append(part.filter(key.is_first_distinct() | key.is_last_distinct()))
        return pl.concat(parts).with_columns(first_at=pl.col("at").min().over("case_id"))

    @cached_property
    def shadowed(self) -> pl.DataFrame:
        """The shadows' answers under the usual names, and the live versions' as `live_...`."""
        names = ("version", *ANSWERS)
        renamed = {name: f"live_{name}" for name in names} | {f"shadow_{n}": n for n in names}
        due = self.decisions.filter(pl.col("shadow_version").is_not_null())
        return due.rename(renamed).with_columns(shown=False)

    @cached_property
    def answers(self) -> pl.DataFrame:
        """Every version's, as live or as shadow."""
        both = pl.concat([self.decisions, self.shadowed], how="diagonal")
        return both.filter(pl.col("band").is_not_null()).sort("at", "serial")

    def chosen(self, some: pl.DataFrame) -> pl.DataFrame:
        """The one decision that counts for each id, if it lies in the period."""
        some = some.unique("case_id", keep=self.rows.decision, maintain_order=True)
        if self.rows.since:
            some = some.filter(pl.col("at") >= _in_utc(self.rows.since))
        return some.filter(pl.col("at") < _in_utc(self.rows.until)) if self.rows.until else some

    def patients(self, some: pl.DataFrame, outcome: Outcome) -> pl.DataFrame:
        """The `chosen` of some decisions, with their outcomes."""
        joined = self.chosen(some).join(
            self._outcomes(outcome), "case_id", how="left", maintain_order="left"
        )
        times: list[float | None] = [None] * len(joined)
        if follow_up := outcome.follow_up:
            times = [
                follow_up_time(text, follow_up.unit, first_at, at) if text else None
                for text, first_at, at in joined.select("time", "first_at", "at").iter_rows()
            ]
        joined = joined.with_columns(time=pl.Series(times, dtype=pl.Float64))
        # A decision after the end of follow-up predicts nothing.
        joined = joined.filter(pl.col("time").fill_null(0) >= 0)
        return with_maturity(joined, outcome, self.rows.complete or self.recording.complete)

    def inputs(self, serials: Sequence[int]) -> Iterator[Json]:
        for some in in_batches(serials):
            query = sa.select(decisions.c.serial, decisions.c.inputs)
            found = self.connection.execute(query.where(decisions.c.serial.in_(some)))
            texts = {row.serial: row.inputs for row in found}
            yield from (jiter.from_json(texts[serial].encode()) for serial in some)

    def _outcomes(self, outcome: Outcome) -> pl.DataFrame:
        query = sa.select(*outcomes.c["case_id", "value", "time", "at"])
        own = query.filter_by(name=self.recording.model, outcome=outcome_key(outcome))
        schema: Json = {
            "case_id": pl.String,
            "outcome": pl.String,
            "time": pl.String,
            "received": _TIME,
        }
        rows = list(map(tuple, self.connection.execute(own)))
        sent = pl.DataFrame(rows, schema, orient="row")
        labels = OutcomeLabels(outcome)
        spelt: dict[str, str | None] = {}
        for value in sent["outcome"].unique():
            try:
                spelt[value] = labels.find(value) or ""
            except InputError:  # It was sent for a version that has other values.
                spelt[value] = None
        return sent.with_columns(pl.col("outcome").replace(spelt)) if spelt else sent


@contextmanager
def open_record(database: Database, name: str, rows: RecordRows) -> Iterator[Record]:
    with database.snapshot() as connection:
        recording = find_recording(read_recordings(connection), name)
        yield Record(connection, read_versions(connection), recording, rows)


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC)
