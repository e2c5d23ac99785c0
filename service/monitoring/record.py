"""A model's record as frames of patients, in the form that `core.monitoring` takes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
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
OVERTAKING = timedelta(hours=1)  # by which an outcome may arrive ahead of its first decision
_TIME = pl.Datetime("us", "UTC")
_ANSWER = {"score": pl.Float64, "probability": pl.Float64, "band": pl.String}
_DECISIONS: Json = (
    {"serial": pl.Int64, "case_id": pl.String, "at": _TIME, "shown": pl.Boolean}
    | {"version": pl.Int64, **_ANSWER}
    | {"shadow_version": pl.Int64, **{f"shadow_{name}": kind for name, kind in _ANSWER.items()}}
)
_STORED = ("outcome", "case_id", "value", "time", "at", "known_at", "first_at")
_OUTCOMES: Json = {  # the same columns, in the same order
    **dict.fromkeys(("key", "case_id", "outcome", "time"), pl.String),
    **dict.fromkeys(("received", "known_at", "first_seen_at"), _TIME),
}


@dataclass(frozen=True)
class Record:
    """All is read as of one moment, so that a decision cannot expire between two reads."""

    connection: sa.Connection
    versions: Versions
    recording: Recording
    rows: RecordRows

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """Each id's first and last decision by each version and shadow, oldest first.

        Also the last before each of its outcomes was known.
        """
        query = sa.select(*(decisions.c[name] for name in _DECISIONS))
        query = query.filter_by(name=self.recording.model, monitored=True).order_by("at", "serial")
        known = [sent.select("case_id", "known_at") for sent in self._sent.values()]
        found = self.connection.execute(query.execution_options(yield_per=PART_ROWS))
        parts = [pl.DataFrame(schema=_DECISIONS)]
        names = ("case_id", "version", "shadow_version")
        key = pl.struct(*names)
        for rows in found.partitions():
            part = pl.DataFrame(list(zip(*rows, strict=True)), _DECISIONS, orient="col")
            is_kept = key.is_first_distinct() | key.is_last_distinct()
            for times in known:
                joined = part.join(times, "case_id", how="left", maintain_order="left")
                is_kept |= pl.struct(
                    *names, late=pl.col("at") > joined["known_at"]
                ).is_last_distinct()
            parts.append(part.filter(is_kept))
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

    def foretelling(self, some: pl.DataFrame, outcome: Outcome) -> pl.DataFrame:
        """Some decisions with their outcomes, less those made when the outcome was known already.

        Such an outcome is that of an earlier visit.
        """
        joined = some.join(self._outcomes(outcome), "case_id", how="left", maintain_order="left")
        joined = joined.with_columns(first_at=pl.min_horizontal("first_at", "first_seen_at"))
        at, known_at = pl.col("at"), pl.col("known_at")
        was_overtaken = (at == pl.col("first_at")) & (at <= known_at + OVERTAKING)
        return joined.filter(known_at.is_null() | (at <= known_at) | was_overtaken)

    def patients(self, some: pl.DataFrame, outcome: Outcome) -> pl.DataFrame:
        """The `chosen` of some decisions, with their outcomes."""
        joined = self.chosen(self.foretelling(some, outcome))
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

    @cached_property
    def _sent(self) -> dict[str, pl.DataFrame]:
        """The outcomes, by `outcome_key`."""
        query = sa.select(*(outcomes.c[name] for name in _STORED))
        rows = self.connection.execute(query.filter_by(name=self.recording.model))
        sent = pl.DataFrame(list(map(tuple, rows)), _OUTCOMES, orient="row")
        return {key: some for (key,), some in sent.partition_by("key", as_dict=True).items()}

    def _outcomes(self, outcome: Outcome) -> pl.DataFrame:
        sent = self._sent.get(outcome_key(outcome), pl.DataFrame(schema=_OUTCOMES)).drop("key")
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
