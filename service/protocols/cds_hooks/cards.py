"""A verdict as a card."""

import uuid

from core.arrays import Json
from schemas.hospital.mapping import Indicator
from schemas.scoring import Band
from service.protocols.markdown import markdown_text, one_line
from service.protocols.verdict import Verdict, percent

LONGEST_SUMMARY = 139
# Most patients are moderate, and a warning on most patients is soon read by no one.
INDICATORS: dict[Band, Indicator] = {
    "low": "info",
    "moderate": "info",
    "high": "critical",
    "undetermined": "warning",
}


def card(verdict: Verdict, id: uuid.UUID) -> Json:
    indicator = (INDICATORS | verdict.mapped.mapping.indicators)[verdict.band]
    if indicator == "info" and verdict.extract.needs_checking:
        indicator = "warning"
    extension: Json = {
        "wardrank.model": verdict.model,
        "wardrank.band": verdict.band,
        "wardrank.audit": verdict.receipt.audit_id,
    }
    if verdict.probability is not None:
        extension["wardrank.probability"] = verdict.probability
    if verdict.extract.decided_at:  # The score depends on each reading's exact age.
        extension["wardrank.decision"] = verdict.extract.decided_at.isoformat()
    return {
        "uuid": str(id),
        "summary": _summary(verdict),
        "indicator": indicator,
        "detail": _detail(verdict),
        "source": {"label": f"Wardrank {verdict.model}"},
        # A client can report a card as `accepted` only if it has a suggestion.
        "suggestions": [
            {"label": "Acknowledge", "uuid": str(uuid.uuid4()), "isRecommended": False}
        ],
        "selectionBehavior": "at-most-one",
        "extension": extension,
    }


def _summary(verdict: Verdict) -> str:
    """The card's one line. If it is too long, only the event's name is shortened."""
    if verdict.rules:
        start, end = "High risk of ", " by the site's rule"
    elif verdict.probability is None:
        start, end = "Undetermined risk of ", ": assess the patient"
    else:
        start, end = f"{verdict.band.capitalize()} risk of ", f": {percent(verdict.probability)}"
        if verdict.extract.needs_checking:
            subject = (
                "a reading" if verdict.extract.doubtful or verdict.extract.gapped else "the record"
            )
            end += f", but {subject} needs checking"
    event, room = one_line(verdict.event), LONGEST_SUMMARY - len(start) - len(end)
    return start + (event if len(event) <= room else f"{event[: room - 1]}…") + end


def _detail(verdict: Verdict) -> str:
    blocks = [markdown_text(" ".join(verdict.finding))]
    if verdict.reasons:
        blocks.append(_list("Leading reasons", verdict.reasons))
    if verdict.conditions:
        blocks.append(_list("Conditions used", verdict.conditions))
    if verdict.missing:
        blocks.append(f"**Missing:** {markdown_text(', '.join(verdict.missing))}")
    if notes := [note for note in verdict.cautions if note not in verdict.extract.routine]:
        blocks.append(_list("Notes", notes))
    return "\n\n".join([*blocks, markdown_text(verdict.provenance)])


def _list(heading: str, items: list[str]) -> str:
    return f"**{heading}**\n\n" + "\n".join(f"- {markdown_text(item)}" for item in items)
