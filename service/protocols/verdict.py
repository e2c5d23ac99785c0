"""What is said of one patient, in the words that a card and a RiskAssessment share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from core.inputs.batch import CaseWarning
from core.risk.assessment import URGENCY, Explanation, Reason
from schemas.scoring import Band, ScoringQuery
from service.mappings.inputs import Mapped
from service.mappings.record.cases import Extract
from service.scoring.session import Receipt, ScoringSession

NOT_A_DEVICE = "It supports clinical judgement, and is not a certified medical device."
NOT_LOW = "This is not a finding of low risk: assess the patient."


def percent(probability: float) -> str:
    """A probability as a percentage, never shown as 0% or 100%."""
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def _rounded(reason: Reason) -> str:
    """A reason's text to four digits, since converting a unit adds spurious ones."""
    value, text = reason.value, reason.text
    if not isinstance(value, float) or abs(value) >= 1000:
        return text
    return text.replace(f"{value:.10g}", f"{value:.4g}", 1)


@dataclass(frozen=True)
class CaseScore:
    band: Band
    rank: int | None
    probability: float | None
    rules: Sequence[str]
    missing: Sequence[str]
    warnings: Sequence[CaseWarning]
    explanation: Explanation


@dataclass(frozen=True)
class Verdict:
    mapped: Mapped
    extract: Extract
    receipt: Receipt
    case: CaseScore | None  # None where the patient may be outside the model's population

    @classmethod
    def of_all(
        cls,
        session: ScoringSession,
        mapped: Mapped,
        extracts: Sequence[Extract],
        monitor: bool = True,
    ) -> list[Self]:
        """Score the extracts, and give a verdict on each that is not outside the population.

        The scoring call is made, and so audited, even when there is no case to score.
        """
        records = [extract.case for extract in extracts if extract.standing == "inside"]
        query = ScoringQuery(explain=True, invalid="flag", monitor=monitor)
        columns = session.score_records("rank", records, query).columns
        cases = map(CaseScore, *(columns[field.name] for field in fields(CaseScore)))
        return [
            cls(mapped, one, session.receipt, next(cases) if one.standing == "inside" else None)
            for one in extracts
            if one.standing != "outside"
        ]

    @property
    def band(self) -> Band:
        """The model's band, adjusted: a record that needs checking is never low."""
        if self.case is None or self.probability is None:
            return "high" if self.rules else "undetermined"
        band = self.case.band
        return "moderate" if band == "low" and self.extract.needs_checking else band

    @property
    def probability(self) -> float | None:
        return self.case.probability if self.case and not self.extract.implausible else None

    @property
    def urgency(self) -> tuple[int, int]:
        """The sort key: the most urgent band first, then by rank."""
        rank = self.case.rank if self.case and self.probability is not None else 0
        return URGENCY[self.band], rank or 0

    @property
    def event(self) -> str:
        return self.receipt.about.event

    @property
    def model(self) -> str:
        return self.receipt.reference

    @property
    def rules(self) -> Sequence[str]:
        return self.case.rules if self.case else []

    @property
    def finding(self) -> list[str]:
        """The answer, in sentences."""
        if self.case is None:
            cause = f"The model may not apply to this patient: {self.extract.why}."
            return [f"The risk of {self.event} is undetermined.", cause, NOT_LOW]
        said = [f"High by the site's rule: {rule}." for rule in self.rules]
        if self.probability is None:
            return [*said, f"The probability of {self.event} is undetermined.", NOT_LOW]
        band = "" if said else f", in the {self.band} band"
        said.append(f"The probability of {self.event} is {percent(self.probability)}{band}.")
        if self.extract.doubtful:
            doubtful = ", ".join(self._labels(self.extract.doubtful))
            said.append(f"Check {doubtful}: what may be the latest reading could not be used.")
        if self.extract.unsettled:
            unsettled = ", ".join(self._labels(self.extract.unsettled))
            said.append(f"Check {unsettled}: a condition that may count could not be used.")
        if self.extract.is_cut_short:
            said.append("Check the record: its system warns that a search was cut short.")
        return said

    @property
    def conditions(self) -> list[str]:
        """Each Condition that was used, with its date."""
        return [f"{label}: {used}" for label, used in self.extract.conditions.items()]

    @property
    def reasons(self) -> list[str]:
        """The leading reasons. There are none when the probability is undetermined."""
        if self.case is None or self.probability is None:
            return []
        measured = self.extract.measured
        return [
            f"{reason.label}: {_rounded(reason)}"
            + (f" ({measured[reason.column]})" if reason.column in measured else "")
            + f", which {'raises' if reason.contribution > 0 else 'lowers'} the estimate"
            + f" compared with {reason.compared_with}"
            for reason in self.case.explanation.reasons
        ]

    @property
    def missing(self) -> list[str]:
        return self._labels(self.case.missing if self.case else [])

    @property
    def cautions(self) -> list[str]:
        warnings = self.case.warnings if self.case else []
        of_values = ("unseen_category", "outside_training", "invalid_value")
        return [
            f"{self._labels([warning.column])[0]}: {warning.message}"
            if warning.code in of_values
            else warning.message
            for warning in warnings
        ] + self.extract.notes

    @property
    def provenance(self) -> str:
        population = self.receipt.about.population
        trained = f", trained on {population}" if population else ""
        return f"From {self.model}, mapping {self.mapped.revision}{trained}. {NOT_A_DEVICE}"

    def _labels(self, names: Sequence[str]) -> list[str]:
        labels = {item.name: item.label for item in self.mapped.inputs}
        return [labels[name] for name in names]
