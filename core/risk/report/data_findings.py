"""What a reviewer would ask of the cohort itself."""

from collections.abc import Iterator

from core.arrays import Json
from core.evidence.attrition import dropped_findings
from core.tables.copies import copies_findings

NAMED_GAPS, NAMED_INPUTS = 3, 4


def data_findings(cohort: Json) -> Iterator[tuple[str, str, str]]:
    rows, dropped = cohort["rows"], cohort["dropped"]
    untimed, comparison = dropped["no_time"], cohort["without_outcome"]
    yield from dropped_findings(dropped["no_outcome"], rows + untimed, "outcome", comparison)
    yield from dropped_findings(untimed, rows, "time", None)
    yield from copies_findings(cohort["copies"] or 0, rows)
    gaps = cohort["telling_gaps"] or []
    for gap in gaps[:NAMED_GAPS]:
        text = (
            f"Risk hangs on whether {_named(gap['labels'])} recorded. The {gap['rows']:,} patients"
            f" with a blank there get {gap['risk_if_blank']:.1%} on average, and would get"
            f" {gap['risk_if_recorded']:.1%} with other patients' values. The model has learnt"
            " who is measured here, and will mislead where that differs"
        )
        if gap["risk_if_blank"] < gap["risk_if_recorded"]:
            text += ": a patient who has not been measured yet looks safer"
        yield "missingness", "caution", f"{text}."
    if others := [label for gap in gaps[NAMED_GAPS:] for label in gap["labels"]]:
        yield "missingness", "caution", f"Risk also hangs on whether {_named(others)} recorded."


def _named(labels: list[str]) -> str:
    if len(labels) == 1:
        return f"{labels[0]} was"
    if len(labels) > NAMED_INPUTS + 1:
        labels = [*labels[:NAMED_INPUTS], f"{len(labels) - NAMED_INPUTS} more"]
    return f"{', '.join(labels[:-1])} and {labels[-1]} were"
