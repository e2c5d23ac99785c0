"""The report's account of each group."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats, Ints, Json
from core.cells.text import quote_some
from core.ldr.cohort import LdrCohort
from core.ldr.groups.fitting import FoundGroups
from core.ldr.groups.model import Groups
from core.ldr.groups.search import FEWEST_PATIENTS
from core.ldr.outcomes import outcome_counts, outcomes
from core.ldr.report import finding

LISTED_INPUTS = 5
LEAST_STRENGTH = 0.2
LONE_SHARE = 0.8  # of a cut's weight
STABLE = 0.75  # Hennig's limit for a valid cluster


def groups_section(cohort: LdrCohort, found: FoundGroups, patients: Ints, served: Ints) -> Json:
    """`patients` are the rows that were searched, and `served` each row's group from `embed`."""
    return {
        "patients": len(patients),
        "ungrouped_rows": int((served < 0).sum()),
        "parted_by_one_input": _lone_inputs(cohort, found.groups),
        "items": [
            {
                "group": group + 1,
                "rows": int((served == group).sum()),
                "share": float((served == group).mean()),
                "stability": stability,
                "patients": len(members),
                "labels": outcomes(
                    cohort.rows.label_sets, *outcome_counts(cohort.rows.labels.take(members))
                ),
                "inputs": _distinguishing(cohort, members, np.setdiff1d(patients, members)),
            }
            for group, (members, stability) in enumerate(
                zip(found.members, found.stability, strict=True)
            )
        ],
    }


def group_findings(section: Json) -> Iterator[Json]:
    items, patients = section["items"], section["patients"]
    if not items:
        text = (
            f"No groups were found: no gap in their inputs parts these {patients:,} patients."
            " Clumps on the map can come from the labels alone."
            if patients >= 2 * FEWEST_PATIENTS
            else f"No groups were found: two take {2 * FEWEST_PATIENTS} separate patients, and"
            f" there are {patients}. Rows that share a `group_column` count once."
        )
        yield finding("groups", "info", text)
        return
    shares = [item["share"] for item in items]
    text = (
        f"Gaps in their inputs part the patients into {len(items)} groups, which hold"
        f" {min(shares):.0%} to {max(shares):.0%} of the rows."
    )
    yield finding("groups", "info", text)
    if names := section["parted_by_one_input"]:
        text = (
            f"Some gaps lie in one input alone: {quote_some(names, 10)}. That can be how it is"
            " recorded, such as the day's worst value, and not a kind of patient."
        )
        yield finding("groups", "caution", text)
    if unstable := [str(item["group"]) for item in items if item["stability"] < STABLE]:
        text = (
            "These groups often change or vanish when a fifth of the patients are left out, so do"
            f" not rely on them: {', '.join(unstable)}."
        )
        yield finding("groups", "caution", text)


def _lone_inputs(cohort: LdrCohort, groups: Groups) -> list[str]:
    owners = cohort.coded.owners[groups.encoder.sources]
    shares = [np.bincount(owners, cut.weights) for cut in groups.cuts]
    lone = {int(own.argmax()) for own in shares if own.max() >= LONE_SHARE}
    return [cohort.inputs[index].name for index in sorted(lone)]


def _distinguishing(cohort: LdrCohort, members: Ints, others: Ints) -> list[Json]:
    owners, found = cohort.coded.owners, list[Json]()
    for index, item in enumerate(cohort.inputs):
        columns = np.flatnonzero(owners == index)
        sides: list[Floats] = [cohort.coded.values[np.ix_(r, columns)] for r in (members, others)]
        best = max(item.contrasts(*sides), default=None)
        if best and best.strength >= LEAST_STRENGTH:
            found.append({"column": item.name, "text": best.text, "strength": best.strength})
    return sorted(found, key=lambda entry: -entry["strength"])[:LISTED_INPUTS]
