"""Reasons to suspect that a model looks better in validation than it will be in use."""

import re
from collections.abc import Iterator

import numpy as np

from core.arrays import Floats, Json
from core.evidence.giveaways import telling_gaps, telling_values
from core.ldr.sketch import row_hashes
from core.risk.cohort import RiskCohort
from core.risk.spec import RiskSpec
from core.tables.inputs import Input

Leak = tuple[str, str | None, str]  # code, column, message

SAMPLE_ROWS, SAMPLE_EVENTS = 10_000, 300  # a giveaway shows in a sample
PATIENT_ID = re.compile(
    r"mrn|(nhs|medical record) ?(no|number)"
    r"|(patient|pat|pt|subject|person|participant) ?(id|no|nr|nbr|num|number|key|code)?"
)
ANY_ID = re.compile(r"(.* )?(id|mrn|nbr|key)")
REPEATED_SHARE = 0.02
LATE = "If it is not known when the decision is made, move it to the extra tasks or drop it."


def suspected_leaks(built: RiskCohort, spec: RiskSpec) -> list[Json]:
    cohort = built.cohort
    wanted = max(SAMPLE_ROWS, int(SAMPLE_EVENTS / cohort.outcome.mean()))
    rows = np.random.default_rng(spec.seed).permutation(len(cohort))[:wanted]
    outcome = cohort.outcome[rows]

    leaks: list[Leak] = []
    for index, item in enumerate(built.inputs):
        column, name = cohort.inputs.values[:, index], item.name
        if telling_values(column[rows], item.type == "category", outcome):
            text = f"The input “{name}” nearly gives away the outcome by itself. {LATE}"
            leaks.append(("telling_input", name, text))
        if telling_gaps(column[rows], outcome):
            text = f"Whether “{name}” is missing nearly gives away the outcome. {LATE}"
            leaks.append(("telling_missingness", name, text))
        if item.type == "date" or name == spec.time_column:
            text = (
                f"The input “{name}” is a date, and new cases will be later than any in training."
            )
            leaks.append(("date_as_input", name, text))
        elif name in (spec.id_column, spec.group_column) or _is_identifier(item, column):
            text = f"The input “{name}” looks like an identifier, which says nothing of new cases."
            leaks.append(("id_as_input", name, text))
    if spec.group_column is None:
        leaks += _repeated_patients(built, spec)
    return [{"code": code, "column": column, "message": text} for code, column, text in leaks]


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()


def _is_identifier(item: Input, column: Floats) -> bool:
    """Whole numbers or names that hardly repeat, or that seldom do and are called an id."""
    measured = column[~np.isnan(column)]
    if len(measured) < 50 or (measured != measured.round()).any():
        return False
    distinct = len(np.unique(measured)) / len(measured)
    words = _words(item.name)
    if ANY_ID.fullmatch(words) or PATIENT_ID.fullmatch(words):
        return distinct > 0.2
    if item.type == "category":
        return distinct > 0.5
    # A cost in whole pounds may not repeat either, but it is neither dense nor in order.
    dense = np.ptp(measured) < 5 * len(measured)
    return distinct > 0.99 and bool(dense or (np.diff(measured) > 0).all())


def _repeated_patients(built: RiskCohort, spec: RiskSpec) -> Iterator[Leak]:
    table, values = built.rows.table, built.cohort.inputs.values
    harm = "so one patient may be on both sides of a split, which flatters every figure."
    for column in table.columns:
        if column.name == spec.id_column or PATIENT_ID.fullmatch(_words(column.name)):
            labels = table.labels(column.name).drop_nulls()
            repeated = len(labels) - labels.n_unique()
            if repeated >= REPEATED_SHARE * len(table) and labels.n_unique() >= 10:
                text = f"“{column.name}” repeats in {repeated:,} rows, {harm}"
                yield "repeated_patients", column.name, f"{text} Name it as the group column."
                return
    repeated = len(values) - len(np.unique(row_hashes(values)))
    if repeated >= REPEATED_SHARE * len(values) and _repeats_by_chance(values) < repeated / 1000:
        text = f"{repeated:,} rows have exactly the inputs of another row, {harm}"
        yield "repeated_patients", None, f"{text} Drop the copies or name a group column."


def _repeats_by_chance(values: Floats) -> float:
    """The pairs of equal rows to expect, were the columns independent."""
    pairs = len(values) ** 2 / 2
    for column in values.T:
        counts = np.unique(column, return_counts=True)[1]
        pairs *= float((counts * (counts - 1)).sum()) / (len(column) * (len(column) - 1))
    return pairs
