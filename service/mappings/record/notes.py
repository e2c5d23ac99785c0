"""The words for Conditions that were not used, and for what a record system warns of."""

from collections.abc import Iterator, Sequence

from core.cells.text import list_some
from schemas.hospital import fhir
from schemas.hospital.mapping import ConditionRule
from service.mappings.record.conditions import ConditionMatch, DatedCondition

NAMED = 5  # of those left out, for each input and reason
QUOTED = 300  # characters of a warning
LARGELY_UNREAD = "half or more of the Conditions were not read"


def left_out(finding: ConditionMatch, rule: ConditionRule) -> Iterator[str]:
    """Notes on listed Conditions that were not used, except those that have resolved."""
    by_reason: dict[str, list[DatedCondition]] = {}
    for entry in finding.unsure:
        by_reason.setdefault(doubt(entry), []).append(entry)
    if lapsed := [entry for entry in finding.lapsed if not entry.is_over]:
        by_reason[f"the mapping wants one {_scope(rule)}"] = lapsed
    for reason, entries in by_reason.items():
        names = list_some(entries, NAMED, lambda entry: f"{entry.item.name} ({entry.dated})")
        yield f"left out {names}, as {reason}"


def doubt(entry: DatedCondition) -> str:
    if entry.item.resource.modifier_extension:
        return "a modifier extension may change the meaning"
    return "the record does not show whether the Condition is recent enough"


def unread(entries: Sequence[DatedCondition], unknown_labels: Sequence[str]) -> Iterator[str]:
    def named(entry: DatedCondition) -> str:
        words = entry.item.resource.code.words
        return entry.item.name + (f' ("{words[:80]}")' if words else "")

    if listed := list_some(entries, NAMED, named):
        yield f"Not read, for want of a code in a system that the mapping lists: {listed}."
    if unknown_labels:
        listed = ", ".join(unknown_labels)
        yield f"Unknown, as half or more of the relevant Conditions were not read: {listed}."


def warned(issues: Sequence[fhir.Issue], severity: str) -> list[str]:
    verb = "warns" if severity == "warning" else "says"
    texts = dict.fromkeys(
        (issue.diagnostics or issue.details.words or issue.code)[:QUOTED].rstrip(". ")
        for issue in issues
        if issue.severity == severity
    )
    sentences = [f"The record system {verb}: {text or 'no reason given'}." for text in texts]
    return sentences[: 2 * NAMED]


def _scope(rule: ConditionRule) -> str:
    wanted = {
        "in this encounter": rule.in_encounter,
        "on the problem list": rule.on_problem_list,
        f"within {rule.within_days} days": rule.within_days,
    }
    return " or ".join([words for words, is_wanted in wanted.items() if is_wanted] or [*wanted][:2])
