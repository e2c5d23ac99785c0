"""A risk model's held-out results, one row a patient, for an analyst to work on."""

import numpy as np
import polars as pl

from core.arrays import Json
from core.cells.text import number_label
from core.inputs.description import code_table
from core.risk.bands import BANDS
from core.risk.model import RiskModel
from core.risk.outcome import Outcome
from core.risk.report.bands import counted_in
from core.risk.serving import find_rows
from core.risk.validation import Validation
from core.tables.table import Exclusion, Table
from core.targets.target import CENSORED

ENDS = ("censored", "event", "competing")
UNCOUNTED = (
    "This version's guards or rules were never counted on these rows, so `band` can be lower than"
    " the service would give."
)
NO_BANDS = (
    "There is no `band`: the report's bands were estimated, or counted by an earlier release. Set"
    " the bands again while the data set is stored, to count them."
)


def held_out_rows(
    model: RiskModel, validation: Validation, report: Json
) -> tuple[pl.DataFrame, list[str]]:
    """The rows that the report's figures come from, and notes on them."""
    columns = {"fold": pl.Series(validation.fold + 1), **_at_horizon(validation)}
    columns["served_score"] = pl.Series(validation.served)
    notes = []
    band, section = model.bands.as_served(validation), report["bands"]
    counted = np.bincount(counted_in(band), minlength=len(BANDS)).tolist()
    if counted == [line["rows"] for line in section["table"]]:
        columns["band"] = pl.Series(BANDS).gather(band)
        notes += [] if section["counted"] else [UNCOUNTED]
    else:
        notes.append(NO_BANDS)
    if model.outcome.follow_up:
        target, last = validation.target, validation.horizons[-1].target.horizon
        ends = np.where(target.times > last, CENSORED, target.ends)
        columns["time"] = pl.Series(np.minimum(target.times, last))
        columns["end"] = pl.Series(ENDS).gather(ends)
        for at in validation.horizons:
            own = _at_horizon(at) | {"weight": pl.Series(at.weights)}
            suffix = number_label(at.target.horizon)
            columns |= {f"{name}.{suffix}": cells for name, cells in own.items()}
    if untested := report["cohort"]["rows"] - len(band):
        notes.append(f"The {untested:,} earliest rows only trained, so they have no results.")
    return pl.DataFrame(columns), notes


def _at_horizon(validation: Validation) -> dict[str, pl.Series]:
    unknown = np.flatnonzero(~validation.target.known)
    return {
        "outcome": pl.Series(validation.outcome.astype(np.int64)).scatter(unknown, None),
        "score": pl.Series(validation.score),
        "probability": pl.Series(validation.probability),
    }


def validated_rows(
    model: RiskModel, validation: Validation, report: Json, table: Table, exclude: list[Exclusion]
) -> Table | None:
    """As `find_rows`. Rows that were found without places must have inputs that training saw."""
    rows = find_rows(validation, Outcome.described(report["outcome"]), table, exclude)
    if rows is None or validation.places is not None:
        return rows
    is_seen = model.training_rows.passes(code_table(model.inputs, rows).values)
    return rows if is_seen.all() else None
