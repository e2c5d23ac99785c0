"""The columns of a table that say which patient a row is of."""

import re
from collections.abc import Collection, Iterable

from core.cells.columns import Column
from core.tables.table import Exclusion, Table

PATIENT_ID = re.compile(
    r"mrn|(nhs|medical record) ?(no|number)"
    r"|(patient|pat|pt|subject|person|participant) ?(id|no|nr|nbr|num|number|key|code)?"
)
REPEATED_SHARE = 0.02
FEWEST_PATIENTS = 20
IDENTIFYING_SHARE = 0.5  # A column with more distinct values a row than this identifies patients.


def name_words(name: str) -> str:
    """`patientID` and `Patient_id` are both `patient id`."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()


def repeating_patient_column(
    table: Table, id_column: str | None, targets: Collection[str]
) -> str | None:
    """A patient id column with repeats, to group by when the job names no group column.

    A patient on both sides of a split would make validation optimistic.
    """
    named = [c.name for c in table.columns if PATIENT_ID.fullmatch(name_words(c.name))]
    for name in named + [c.name for c in table.columns if c.name == id_column]:
        column = table.column(name)
        if name not in targets and (column.sentinels or not column.unsettled):
            patients = len(set(table.groups(name).tolist()))
            if FEWEST_PATIENTS <= patients <= (1 - REPEATED_SHARE) * len(table):
                return name
    return None


def lists_patients(
    rule: Exclusion, identifiers: Collection[str | None], table: Table | None = None
) -> bool:
    """Whether an exclusion names patients one by one. No model or report may keep its values."""
    if not rule.values:
        return False
    if PATIENT_ID.fullmatch(name_words(rule.column)):
        return True
    if table is None:
        return rule.column in identifiers
    distinct = table.stored(rule.column).n_unique()
    return distinct > (
        FEWEST_PATIENTS if rule.column in identifiers else IDENTIFYING_SHARE * len(table)
    )


def may_identify(column: Column, rows: int) -> bool:
    """Whether a column may identify patients, from its profile, when its cells are not at hand."""
    profile, most = column.profile, IDENTIFYING_SHARE * rows
    if column.type == "number" and profile.quantiles:  # no count of values, so go by their range
        return float(profile.quantiles[-1]) - float(profile.quantiles[0]) > most
    return column.type == "text" or (profile.distinct or 0) > most


def population_exclusions(
    rules: Iterable[Exclusion], identifiers: Collection[str | None], table: Table | None = None
) -> tuple[Exclusion, ...]:
    """The exclusions that describe a population, without those that list patients."""
    return tuple(rule for rule in rules if not lists_patients(rule, identifiers, table))
