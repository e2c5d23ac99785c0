"""A trained risk model: all that scoring needs, and no more."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import core.ranking.scorers  # noqa: F401  (a model can be restored once this module is imported)
from core.arrays import UNSEEN, Flags, Floats, Ints
from core.errors import InputError
from core.evidence.contributions import contributions
from core.evidence.histograms import Histograms
from core.evidence.ordinary import Ordinary
from core.evidence.scale import ScoreScale
from core.formats.state import storable
from core.ldr.atlas import Atlas
from core.ldr.sketch import RowSketch
from core.ranking.scorer import Embedder, Scorer, find_embedder
from core.risk.assessment import Assessment, Embedding, Explanation, Reason, shared_ranks
from core.risk.bands import HIGH, LOW, MODERATE, Bands
from core.risk.outcome import Outcome
from core.risk.spec import About, ColumnMeaning
from core.risk.trust import MOST_OUTSIDE, Trust, could_be_lifted
from core.risk.wording import Wording
from core.tables.cases import Cases, CaseWarning
from core.tables.inputs import Input
from core.tables.table import Exclusion

LEADING_REASONS = 5
MESSAGES = {
    "too_little_known": "Too much is missing or unfamiliar, {label} above all, to trust the score.",
    "far_outside_training": "Several values, such as {label}, lie too far outside training to"
    " trust the score.",
    "not_low": "Not called low: an ordinary value of {label} could lift the case out of that band.",
}
UNLIKE_THE_COHORT = "Not called low: the cohort had nobody with such a value."


@storable("drift_reference")
@dataclass(frozen=True)
class DriftReference:
    inputs: Histograms
    score: Histograms
    input_counts: Ints
    score_counts: Ints


@storable("risk_model")
@dataclass(frozen=True)
class RiskModel:
    inputs: tuple[Input, ...]
    id_column: str | None
    group_column: str | None
    outcome: Outcome
    exclude: tuple[Exclusion, ...] | None  # None where only the training job's record has them
    about: About
    columns: dict[str, ColumnMeaning]
    scorer: Scorer
    scale: ScoreScale
    bands: Bands
    trust: Trust
    ordinary: tuple[Ordinary, ...]
    reference: DriftReference
    training_rows: RowSketch
    atlas: Atlas | None

    @property
    def holds_cases(self) -> bool:
        return self.scorer.holds_cases or (self.atlas is not None and self.atlas.holds_cases)

    @cached_property
    def embedder(self) -> Embedder | None:
        return find_embedder(self.scorer)

    @cached_property
    def wordings(self) -> tuple[Wording, ...]:
        return tuple(Wording.of(item, self.columns) for item in self.inputs)

    @cached_property
    def _unseen_codes(self) -> Floats:
        """NaN, which equals nothing, for a number: there -1 is a value like any other."""
        return np.where([item.type == "category" for item in self.inputs], UNSEEN, np.nan)

    def unfamiliar(self, cases: Cases) -> Flags:
        """(cases, inputs): an unseen category, or a value far outside training."""
        return np.asarray(cases.outside | (cases.values == self._unseen_codes))

    def assess(self, cases: Cases, explain: bool = False) -> Assessment:
        values = cases.values
        score = self.scorer.score(values)
        missing = np.isnan(values)
        strange = self.unfamiliar(cases)
        unknown = missing | strange
        warnings = {row: list(found) for row, found in cases.warnings.items()}

        has_gaps = unknown.any()
        determined = ~cases.invalid
        if has_gaps:
            far = cases.outside.sum(axis=1) > MOST_OUTSIDE
            enough = self.trust.knows_enough(unknown)
            self._warn(warnings, "far_outside_training", far, cases.outside)
            self._warn(warnings, "too_little_known", ~(enough | far), unknown)
            determined &= enough & ~far
        band = self.bands.by_score(score, determined)

        fired: dict[int, list[str]] = {}
        for rule in self.bands.rules:
            for row in rule.fires(values).nonzero()[0].tolist():
                fired.setdefault(row, []).append(rule.title)
                band[row] = HIGH
        if has_gaps:
            gaps = strange | (missing & self.trust.expected)
            lifted = self._lifted(values, gaps, (band == LOW) & gaps.any(axis=1))
            self._warn(warnings, "not_low", lifted, gaps)
            band[lifted] = MODERATE
        for row, found in cases.warnings.items():
            # A model that never saw a pulse of 25 takes it for better still than one of 55.
            beyond = [warning.column for warning in found if warning.code == "outside_training"]
            if beyond and band[row] == LOW:
                band[row] = MODERATE
                warnings[row].append(CaseWarning("not_low", beyond[0], UNLIKE_THE_COHORT))

        return Assessment(
            score=score,
            percentile=self.scale.percentile(score),
            probability=np.where(determined, self.scale.probability(score), np.nan),
            band=band,
            rank=shared_ranks(score, determined),
            missing=missing,
            warnings=warnings,
            rules=fired,
            explanations=self._explain(values, score) if explain else None,
        )

    def embed(self, cases: Cases) -> Embedding:
        if self.embedder is None or self.atlas is None:
            raise InputError(
                "no_representation",
                "This model holds no net, so it has no coordinates. Train one with the method"
                " `auto`, `rankprop` or `net`.",
            )
        coordinates = self.embedder.coordinates(cases.values)
        return Embedding(coordinates, self.atlas.place(coordinates))

    def _lifted(self, values: Floats, gaps: Flags, doubtful: Flags) -> Flags:
        lifted = np.zeros(len(values), dtype=bool)
        if doubtful.any():
            lifted[doubtful] = could_be_lifted(
                self.scorer.score,
                self.bands.low_cut,
                self.bands.rules,
                self.ordinary,
                values[doubtful],
                gaps[doubtful],
            )
        return lifted

    def _warn(
        self, warnings: dict[int, list[CaseWarning]], code: str, rows: Flags, causes: Flags
    ) -> None:
        """Name, for each of `rows`, the weightiest input among its `causes`."""
        for row in rows.nonzero()[0].tolist():
            wording = self.wordings[int(np.where(causes[row], self.trust.weights, -1).argmax())]
            message = MESSAGES[code].format(label=wording.label)
            warnings.setdefault(row, []).append(CaseWarning(code, wording.input.name, message))

    def _explain(self, values: Floats, score: Floats) -> list[Explanation]:
        typical = np.array([item.typical for item in self.ordinary])
        baseline, parts = contributions(self.scorer.score, values, score, typical)
        leading = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :LEADING_REASONS]
        explanations = []
        for row, indices in enumerate(leading.tolist()):
            reasons = tuple(
                _reason(self.wordings[index], float(values[row, index]), float(parts[row, index]))
                for index in indices
                if parts[row, index]
            )
            others = float(score[row]) - baseline - sum(reason.contribution for reason in reasons)
            explanations.append(Explanation(baseline, reasons, others))
        return explanations


def _reason(wording: Wording, coded: float, contribution: float) -> Reason:
    return Reason(
        column=wording.input.name,
        label=wording.label,
        unit=wording.meaning.unit,
        value=wording.value(coded),
        text=wording.quantity(coded),
        contribution=contribution,
    )
