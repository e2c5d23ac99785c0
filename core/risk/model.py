"""A trained risk model: all that scoring needs, and no more."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import core.ranking.scorers  # noqa: F401  (a model can be restored once this module is imported)
from core.arrays import Flags, Floats, Ints
from core.errors import InputError
from core.evidence.contributions import contributions
from core.evidence.histograms import Histograms
from core.evidence.ordinary import Ordinary, typical_row
from core.evidence.scale import ScoreScale
from core.evidence.tails import Tails, WindowTails
from core.formats.state import storable
from core.inputs.batch import Cases
from core.inputs.kinds.base import Input
from core.maps.atlas import Atlas
from core.ranking.scorer import Embedder, Scorer, find_embedder
from core.risk.abstention import Abstention
from core.risk.alarming_words import AlarmingWords
from core.risk.assessment import Assessment, Embedding, Explanation, Reason, shared_ranks
from core.risk.bands import HIGH, LOW, MODERATE, Bands
from core.risk.competing import CompetingRisk
from core.risk.horizons import LaterHorizons
from core.risk.outcome import Outcome
from core.risk.quotes import AVERAGE_TEXT, Quoter
from core.risk.spec import About, ColumnMeaning
from core.risk.vetting import Vetting
from core.risk.wording import Wording
from core.tables.sketch import RowSketch
from core.tables.table import Exclusion

LEADING_REASONS = 5


@storable("drift_reference")
@dataclass(frozen=True)
class DriftReference:
    inputs: Histograms
    score: Histograms
    input_counts: Ints
    score_counts: Ints
    # Of how many readings a patient has, for each series that `Frequencies` follows.
    frequency: Histograms | None = None
    frequency_counts: Ints | None = None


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
    abstention: Abstention
    tails: Tails
    window_tails: WindowTails | None  # None unless it reads series of numbers
    ordinary: tuple[Ordinary, ...]
    reference: DriftReference
    training_rows: RowSketch
    atlas: Atlas | None
    later: LaterHorizons | None = None
    competing: CompetingRisk | None = None
    alarming: tuple[AlarmingWords, ...] = ()  # for each text
    # In words: the inputs that it did not keep, and the red flags that they would have shown.
    unread_inputs: tuple[str, ...] = ()
    unread_red_flags: tuple[str, ...] = ()

    @property
    def holds_cases(self) -> bool:
        return self.scorer.holds_cases or (self.atlas is not None and self.atlas.holds_cases)

    @cached_property
    def embedder(self) -> Embedder | None:
        return find_embedder(self.scorer)

    @cached_property
    def wordings(self) -> tuple[Wording, ...]:
        return Wording.of_all(self.inputs, self.columns)

    @cached_property
    def unseen_codes(self) -> Floats:
        return np.array([item.unseen_code for item in self.inputs])

    @cached_property
    def reads_words(self) -> Flags:
        return np.array([item.reads_words for item in self.inputs])

    @property  # If it were kept, the cycle would hold an evicted model in memory.
    def vetting(self) -> Vetting:
        return Vetting(self)

    @cached_property
    def _typical(self) -> tuple[Floats, Ints]:
        return typical_row(self.ordinary)

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.inputs, self.scorer.score)

    def assess(self, cases: Cases, explain: bool = False) -> Assessment:
        values = cases.values
        score, missing = self.scorer.score(values), np.isnan(cases.lead)
        warnings = {row: list(found) for row, found in cases.warnings.items()}
        determined = self.vetting.determined(cases, warnings)
        band = self.bands.by_score(score, determined)

        fired: dict[int, list[str]] = {}
        for rule in self.bands.rules:
            for row in rule.fires(values).nonzero()[0].tolist():
                fired.setdefault(row, []).append(rule.title)
                band[row] = HIGH

        probability = np.where(determined, self.scale.probability(score), np.nan)
        later_scores = later_probabilities = np.empty((0, len(score)))
        if self.later:
            later_scores = self.later.scores(values, score)
            later_probabilities = self.later.probabilities(later_scores, probability)
        if len(low := (band == LOW).nonzero()[0]):
            band[self.vetting.held(cases, later_probabilities, low, warnings)] = MODERATE
        return Assessment(
            score=score,
            percentile=self.scale.percentile(score),
            probability=probability,
            later_scores=later_scores,
            later_probabilities=later_probabilities,
            band=band,
            rank=shared_ranks(score, determined),
            missing=missing,
            warnings=warnings,
            rules=fired,
            explanations=self._explain(cases, score) if explain else None,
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

    def _explain(self, cases: Cases, score: Floats) -> list[Explanation]:
        typical, owners = self._typical
        baseline, parts = contributions(self.scorer.score, cases.values, score, typical, owners)
        leading = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :LEADING_REASONS]
        explanations = []
        for row, indices in enumerate(leading.tolist()):
            reasons = tuple(
                self._reason(cases, row, index, float(parts[row, index]))
                for index in indices
                if parts[row, index]
            )
            others = float(score[row]) - baseline - sum(reason.contribution for reason in reasons)
            explanations.append(Explanation(baseline, reasons, others))
        return explanations

    def _reason(self, cases: Cases, row: int, index: int, contribution: float) -> Reason:
        wording, coded = self.wordings[index], cases.values[row, index]
        story = cases.story(row, index, wording.text, wording.quantity)
        value, typical = wording.value(coded), wording.quantity(self.ordinary[index].typical)
        if quoted := self._quoter.quote(cases, row, index, contribution):
            value, story = quoted
        return Reason(
            column=wording.input.name,
            label=wording.label,
            unit=wording.meaning.unit,
            value=value,
            text=story or wording.quantity(coded),
            compared_with=AVERAGE_TEXT if wording.input.reads_words else typical,
            contribution=contribution,
        )
