"""Patients on whom a version decided, and which of them can be judged yet.

They are a frame, oldest first, with a row a patient:

    at                  when the decision was made
    score, probability, band
    outcome             as training spelt it; null until it comes, and "" for one who was lost
    time                of follow-up, in the model's unit
    received            when the outcome was last sent
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from core.arrays import Flags, Ints, Json
from core.cells.options import Limits, ReadOptions
from core.cells.text import cell_text
from core.errors import InputError
from core.ingest.conversion import ingest
from core.risk.bands import BANDS
from core.risk.follow_up import DAYS
from core.risk.outcome import Outcome, label_rows
from core.risk.validation import Validation
from core.tables.table import Table

AS_WRITTEN = ReadOptions(decimal=".")
# A censored patient whose news is this much older than others' may since have had the event.
STALE_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Judged:
    """The patients whose outcomes count, as an evaluation would have them."""

    places: Ints  # among all the patients
    patients: pl.DataFrame
    table: Table
    validation: Validation

    @property
    def band(self) -> Ints:
        return band_codes(self.patients["band"])


def band_codes(names: pl.Series) -> Ints:
    return names.cast(pl.Enum(BANDS)).to_physical().to_numpy().astype(np.int64)


def with_maturity(patients: pl.DataFrame, outcome: Outcome, complete: float) -> pl.DataFrame:
    """Adds each one's `month`, and whether that has `matured`: enough of its outcomes are in.

    Deaths are known sooner than survivals, so the first outcomes of a month are no fair sample.
    """
    patients = patients.with_columns(month=pl.col("at").dt.strftime("%Y-%m"))
    is_in = pl.col("outcome").is_not_null()
    if follow_up := outcome.follow_up:
        horizon, received = follow_up.horizons[0], pl.col("received")
        ended = pl.col("outcome").is_in([*map(cell_text, outcome.positive + follow_up.competing)])
        is_in &= (
            ended
            | (pl.col("time") >= horizon)
            | (received >= pl.col("at") + timedelta(days=horizon * DAYS[follow_up.unit]))
            | (received >= received.max().over("month") - STALE_AFTER)
        )
    patients = patients.with_columns(is_in=is_in.fill_null(False))
    return patients.with_columns(matured=pl.col("is_in").mean().over("month") >= complete)


def had_event(patients: pl.DataFrame, outcome: Outcome) -> Flags:
    """As far as is known yet, and by the first horizon if there is one."""
    had = pl.col("outcome").is_in([*map(cell_text, outcome.positive)])
    if outcome.follow_up:
        had &= pl.col("time") <= outcome.follow_up.horizons[0]
    return patients.select(had.fill_null(False)).to_series().to_numpy()


def settled(patients: pl.DataFrame) -> Ints:
    """The places of those who have an outcome, in a month that has matured."""
    return np.flatnonzero((patients["matured"] & patients["outcome"].is_not_null()).to_numpy())


def outcome_columns(patients: pl.DataFrame, outcome: Outcome) -> dict[str, Sequence[object]]:
    """Under the names that training had."""
    columns: dict[str, Sequence[object]] = {outcome.column: patients["outcome"].to_list()}
    if outcome.follow_up:
        columns[outcome.follow_up.column] = patients["time"].to_list()
    return columns


def judge(
    patients: pl.DataFrame, outcome: Outcome, scratch: Path, fields: Mapping[str, Json] = {}
) -> Judged:
    """`fields` are further columns, by name and then by `case_id`. `InputError` says why not."""
    places = settled(patients)
    if not len(places):
        raise InputError("not_matured", "No month has matured: too few outcomes have come in.")
    rows = patients[places]
    columns: dict[str, Sequence[object]] = {
        name: [cells.get(key) for key in rows["case_id"]] for name, cells in fields.items()
    }
    columns |= outcome_columns(rows, outcome)
    table = open_cells(write_cells(columns, scratch))
    assert len(table) == len(rows)
    labelled = label_rows(table, outcome, ())
    places = places[labelled.table.rows]
    rows, zeros = patients[places], np.zeros(len(places), dtype=np.int64)
    score, probability = (rows[name].to_numpy() for name in ("score", "probability"))
    validation = Validation(
        target=labelled.target,
        score=score,
        served=score,
        probability=probability,
        determined=~np.isnan(probability),
        scored_by=zeros,
        fold=zeros,
        forward=False,
        groups=None,
        inflation=1.0,
        subgroups=(),
        seen=np.empty(0, dtype=np.uint64),
    )
    return Judged(places, rows, labelled.table, validation)


def write_cells(columns: Mapping[str, Sequence[object]], scratch: Path) -> Path:
    """A file to be typed as an upload is. Parquet, since it has no layout to be guessed."""
    path = Path(tempfile.mkdtemp(dir=scratch)) / "cells.parquet"
    texts = {name: [cell_text(cell) or None for cell in cells] for name, cells in columns.items()}
    pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String)).write_parquet(path)
    return path


def open_cells(path: Path) -> Table:
    stored = path.with_name("typed.parquet")
    return Table.open(stored, ingest(path, stored, AS_WRITTEN, Limits()).columns)
