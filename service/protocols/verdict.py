"""What is said of one patient, in the words that a card and a RiskAssessment share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from core.arrays import Json
from core.cells.text import list_some
from core.inputs.batch import OF_VALUES, CaseWarning
from core.risk.assessment import URGENCY, Explanation, Reason
from core.risk.follow_up import FollowUp
from core.timeline.clock import duration
from schemas.scoring import Band, ScoringQuery
from service.mappings.inputs import Mapped, ModelTimeline
from service.mappings.record.extracts import Extract
from service.models.types import follow_up_of
from service.scoring.session import Receipt, ScoringSession

NOT_A_DEVICE = "It supports clinical judgement, and is not a certified medical device."
NOT_LOW = "This is not a finding of low risk: assess the patient."
MOST_NAMED = 12  # series in one sentence, since a model may have hundreds

_LONG_DECIMAL = re.compile(r"(?<![\d.])\d{1,3}\.\d{4,}(?![\d.])")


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


def _untimely(timeline: ModelTimeline) -> dict[str, str]:
    """By a warning's code, why the patient's readings are unlike those that the model knows."""
    return {
        "late_decision": (
            f"The model is for the first {duration(timeline.longest)} of a patient's record, and"
            " this one has run much longer."
        ),
        "early_decision": (
            f"The model needs about {duration(timeline.shortest)} of readings, and this patient's"
            " do not go back that far."
        ),
        "latest_only": "The model reads trends, and the record has only one reading of each.",
        "no_decision": "The record does not show how far into the stay this is.",
        "no_readings": "The record has no recent reading that the model can use.",
    }


@dataclass(frozen=True)
class CaseScore:
    band: Band
    rank: int | None
    probability: float | None
    rules: Sequence[str]
    missing: Sequence[str]
    warnings: Sequence[CaseWarning]
    explanation: Explanation
    horizons: Sequence[Json] = ()


@dataclass(frozen=True)
class Prediction:
    event: str
    at: float | None  # in the unit of the model's follow-up, if it has one
    probability: float | None


@dataclass(frozen=True)
class Verdict:
    mapped: Mapped
    extract: Extract
    receipt: Receipt
    case: CaseScore | None  # None where the patient may be outside the model's population
    follow_up: FollowUp | None = None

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
        cases = map(CaseScore, *(columns[f.name] for f in fields(CaseScore) if f.name in columns))
        receipt, follow_up = session.receipt, follow_up_of(session.loaded.model)
        verdicts = [
            cls(mapped, one, receipt, next(cases) if one.standing == "inside" else None, follow_up)
            for one in extracts
            if one.standing != "outside"
        ]
        scored = [verdict for verdict in verdicts if verdict.case]
        session.amend(
            id=[verdict.extract.patient.reference for verdict in scored],
            band=[verdict.band for verdict in scored],
            probability=[verdict.probability for verdict in scored],
        )
        return verdicts

    @property
    def band(self) -> Band:
        """The model's band, adjusted: a record that needs checking is never low."""
        if self.case is None or self.probability is None:
            return "high" if self.rules else "undetermined"
        band = self.case.band
        return "moderate" if band == "low" and self.extract.needs_checking else band

    @property
    def probability(self) -> float | None:
        is_withheld = self.extract.implausible or self.extract.partial
        return self.case.probability if self.case and not is_withheld else None

    @property
    def predictions(self) -> list[Prediction]:
        """One for each horizon. The band and the reasons are the first's."""
        if self.follow_up is None:
            return [Prediction(self.event, None, self.probability)]
        about, horizons = self.receipt.about, self.follow_up.horizons
        found = self.case.horizons if self.case and self.probability is not None else ()
        return [
            Prediction(
                about.model_copy(update={"horizon": self.follow_up.words(at)}).event,
                at,
                found[place]["probability"] if found else None,
            )
            for place, at in enumerate(horizons)
        ]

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
            return [
                *said,
                f"The probability of {self.event} is undetermined.",
                *self._causes,
                NOT_LOW,
            ]
        band = "" if said else f", in the {self.band} band"
        said.append(f"The probability of {self.event} is {percent(self.probability)}{band}.")
        said += [
            f"That of {later.event} is {percent(later.probability)}."
            for later in self.predictions[1:]
            if later.probability is not None
        ]
        if self.extract.doubtful:
            doubtful = ", ".join(self._labels(self.extract.doubtful))
            said.append(f"Check {doubtful}: what may be the latest reading could not be used.")
        if self.extract.unsettled:
            unsettled = ", ".join(self._labels(self.extract.unsettled))
            said.append(f"Check {unsettled}: a condition that may count could not be used.")
        if self.extract.gapped:
            said.append(f"Check {self._some(self.extract.gapped)}: a reading is in doubt.")
        if self.extract.unknown_events:
            unknown = self._some(self.extract.unknown_events)
            said.append(f"Check {unknown}: not known from the record, and counted as absent.")
        if self.extract.is_latest_only:
            said.append("Check for earlier readings: only one of each was sent.")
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
        # That an event was not recorded is no reason, where the record could not have shown it.
        unknown = self.extract.unknown_events
        reasons = self.case.explanation.reasons
        return [self._reason(one) for one in reasons if one.value or one.column not in unknown]

    @property
    def missing(self) -> list[str]:
        names, series = dict.fromkeys(self.case.missing if self.case else []), self._series
        of_series = self._some([name for name in names if name in series])
        own = self._labels([name for name in names if name not in series])
        return [*own, of_series] if of_series else own

    @property
    def cautions(self) -> list[str]:
        warnings = self.case.warnings if self.case else []
        grouped = {
            "stale_reading": "Not measured recently enough to stand for the present",
            "unmeasured_reading": "A reading that means “not measured” was left out",
        }
        said = [
            f"{self._labels([warning.column])[0]}: {warning.message}"
            if warning.code in OF_VALUES
            else warning.message
            for warning in warnings
            if warning.code not in grouped and warning.code not in self._untimely
        ]
        for code, words in grouped.items():
            if names := [warning.column for warning in warnings if warning.code == code]:
                said.append(f"{words}: {self._some(names)}.")
        return said + self.extract.notes

    @property
    def provenance(self) -> str:
        population = self.receipt.about.population
        trained = f", trained on {population}" if population else ""
        return f"From {self.model}, mapping {self.mapped.revision}{trained}. {NOT_A_DEVICE}"

    @property
    def _series(self) -> set[str]:
        return {item.name for item in self.mapped.inputs if item.series}

    @property
    def _untimely(self) -> dict[str, str]:
        return _untimely(self.mapped.timeline) if self.mapped.timeline else {}

    @property
    def _causes(self) -> list[str]:
        """What is wrong with the readings as a whole."""
        warnings, words = self.case.warnings if self.case else [], self._untimely
        causes = [words[warning.code] for warning in warnings if warning.code in words]
        if self.extract.partial:
            causes.append(f"The model needs all recent readings, but {self.extract.partial}.")
        return causes

    def _reason(self, reason: Reason) -> str:
        effect = f"which {'raises' if reason.contribution > 0 else 'lowers'} the estimate"
        if reason.column in self._series:
            story = _LONG_DECIMAL.sub(lambda number: f"{float(number[0]):.4g}", reason.text)
            return f"{reason.label} {story}, {effect}"
        measured = self.extract.measured.get(reason.column)
        value = _rounded(reason) + (f" ({measured})" if measured else "")
        return f"{reason.label}: {value}, {effect} compared with {reason.compared_with}"

    def _some(self, names: Sequence[str]) -> str:
        return list_some(self._labels(names), MOST_NAMED, str)

    def _labels(self, names: Sequence[str]) -> list[str]:
        # Where a column and a series share a name, the bare name means the column.
        labels = {item.name: item.label for item in reversed(self.mapped.inputs)}
        return [labels.get(name, name) for name in names]
