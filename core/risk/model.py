"""A trained risk model: all that scoring needs, and no more."""

from collections.abc import Iterator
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
from core.inputs.batch import Cases, CaseWarning
from core.inputs.kinds.base import Input
from core.inputs.texts import text_inputs
from core.maps.atlas import Atlas
from core.ranking.scorer import Embedder, Scorer, find_embedder
from core.risk.abstention import Abstention
from core.risk.alarming_words import AlarmingWords
from core.risk.assessment import Assessment, Embedding, Explanation, Reason, shared_ranks
from core.risk.bands import HIGH, LOW, MODERATE, Bands
from core.risk.competing import CompetingRisk
from core.risk.guards import Guards, RuleRows, could_fire, fired_earlier, worst_scores
from core.risk.horizons import LaterHorizons
from core.risk.outcome import Outcome
from core.risk.quotes import AVERAGE_TEXT, Quoter
from core.risk.spec import About, ColumnMeaning
from core.risk.wording import Wording
from core.tables.sketch import RowSketch
from core.tables.table import Exclusion

LEADING_REASONS = 5
# Each is a warning's code and message.
TOO_LITTLE_KNOWN = (
    "too_little_known",
    "Too much is missing or unfamiliar, {label} above all, to trust the score.",
)
FAR_OUTSIDE = ("far_outside_training", "{label} lies too far outside training to trust the score.")
UNVOUCHED = ("not_low", "Not called low: too few in training had such a value of {label}.")
DOUBTED = ("not_low", "Not called low: the readings of {label} are in doubt.")
WORDED = ("not_low", "Not called low: {label} is blank, or has words that the model does not know.")
EXTREME = ("not_low", "Not called low: too few in training had such an earlier reading of {label}.")
FIRED = ("not_low", "Not called low: an earlier reading of {label} met a site rule.")
BLANK = ("not_low", "Not called low: training does not show that it is safe to lack {label}.")
LIFTED = (
    "not_low",
    "Not called low: an ordinary value of {label} could lift the case out of that band.",
)
ALARMS = "Not called low: {label} has “{word}”, which in training came with a raised risk."
# These name no input.
WORSENS = "Not called low: the risk at a later horizon is high."
COMPETES = "Not called low: the risk of a competing event, such as death, is high."

Warnings = dict[int, list[CaseWarning]]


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
    def _unseen_codes(self) -> Floats:
        return np.array([item.unseen_code for item in self.inputs])

    @cached_property
    def _typical(self) -> tuple[Floats, Ints]:
        return typical_row(self.ordinary)

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.inputs, self.scorer.score)

    @cached_property
    def _reads_words(self) -> Flags:
        return np.array([item.reads_words for item in self.inputs])

    def unfamiliar(self, cases: Cases) -> Flags:
        """(cases, inputs): an unseen category, or a value far outside training."""
        return np.asarray(cases.outside | (cases.lead == self._unseen_codes))

    def assess(self, cases: Cases, explain: bool = False) -> Assessment:
        values = cases.values
        score, missing = self.scorer.score(values), np.isnan(cases.lead)
        warnings = {row: list(found) for row, found in cases.warnings.items()}
        determined = self.determined(cases, warnings)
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
            band[self._not_low(cases, low, warnings)] = MODERATE
            band[self._alarmed(values, low, warnings)] = MODERATE
            band[self._not_well(values, later_probabilities, low, warnings)] = MODERATE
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

    def determined(self, cases: Cases, warnings: Warnings) -> Flags:
        """Which cases have a score that can be trusted. Adds a warning for each of the others."""
        unknown = np.isnan(cases.lead) | self.unfamiliar(cases)
        if not unknown.any():
            return ~cases.set_aside
        far, enough = cases.outside.any(axis=1), self.abstention.knows_enough(unknown)
        if (doubted := far | ~enough).any():
            self._warn(warnings, FAR_OUTSIDE, np.flatnonzero(far), cases.outside[far])
            scant = doubted & ~far
            self._warn(warnings, TOO_LITTLE_KNOWN, np.flatnonzero(scant), unknown[scant])
        return np.asarray(~(doubted | cases.set_aside))

    def guards(self, cases: Cases) -> Guards:
        """The guards and rules that `assess` applies, in a form that holds for any band cuts."""
        values, lead, gaps = cases.values, cases.lead, self._gaps(cases.lead)
        never_low = self._unvouched(lead) | cases.doubted | self.tails.lacking(lead)
        never_low |= self._extreme(cases)
        lifts = np.where(never_low.any(axis=1), np.inf, 0.0)
        for words in self.alarming:
            lifts[words.holding(values)] = np.inf
        if self.competing:
            lifts[self.competing.is_high(values)] = np.inf
        if (rows := gaps.any(axis=1) & (lifts == 0)).any():
            worst = worst_scores(self.scorer.score, self.ordinary, values[rows], gaps[rows])
            lifts[rows] = (worst - self.scorer.score(values[rows])).clip(0)
        rules = (
            RuleRows(
                rule,
                rule.fires(values),
                could_fire(rule, self.ordinary, gaps) | fired_earlier(rule, cases),
            )
            for rule in self.bands.rules
        )
        return Guards(lifts, tuple(rules))

    def _unvouched(self, values: Floats) -> Flags:
        return np.asarray(self.tails.holding(values) | (values == self._unseen_codes))

    def _extreme(self, cases: Cases) -> Flags:
        tails = self.window_tails
        return cases.had(tails.holding) if tails else np.zeros_like(cases.outside)

    def _doubts(self, cases: Cases) -> Iterator[tuple[tuple[str, str], Flags]]:
        """Each guard on texts and timed readings, and (cases, inputs) where it holds."""
        if self._reads_words.any():
            yield WORDED, cases.doubted & self._reads_words
        if not cases.histories:
            return
        yield DOUBTED, cases.doubted
        fired = np.zeros_like(cases.outside)
        for rule in self.bands.rules:
            fired[:, rule.input] |= fired_earlier(rule, cases)
        yield FIRED, fired
        yield EXTREME, self._extreme(cases)

    def _gaps(self, values: Floats) -> Flags:
        return np.asarray(np.isnan(values) & self.abstention.expected)

    def _not_low(self, cases: Cases, rows: Ints, warnings: Warnings) -> Ints:
        """The low-scoring `rows` that a guard keeps out of the low band. Adds their warnings."""
        values, lead = cases.values[rows], cases.lead[rows]
        unvouched, gaps = self._unvouched(lead), self._gaps(lead)
        unvouched &= ~(cases.doubted[rows] & self._reads_words)  # which has a plainer warning
        refused = np.asarray(unvouched.any(axis=1))
        self._warn(warnings, UNVOUCHED, rows[refused], unvouched[refused])
        for kind, causes in self._doubts(cases):
            held = causes[rows].any(axis=1) & ~refused
            self._warn(warnings, kind, rows[held], causes[rows[held]])
            refused |= held
        if np.isnan(lead).any():
            lacking = self.tails.lacking(lead)
            blank = lacking.any(axis=1) & ~refused
            self._warn(warnings, BLANK, rows[blank], lacking[blank])
            refused |= blank
        if len(tried := (gaps.any(axis=1) & ~refused).nonzero()[0]):
            worst = worst_scores(self.scorer.score, self.ordinary, values[tried], gaps[tried])
            lifted = worst > self.bands.low_cut
            for rule in self.bands.rules:
                lifted |= could_fire(rule, self.ordinary, gaps[tried])
            self._warn(warnings, LIFTED, rows[tried[lifted]], gaps[tried[lifted]])
            refused[tried[lifted]] = True
        return rows[refused]

    def _alarmed(self, values: Floats, rows: Ints, warnings: Warnings) -> Ints:
        """Likewise, those with an alarming word."""
        alarmed = rows[:0]
        for words in self.alarming:
            if not len(held := rows[words.holding(values[rows])]):
                continue
            item, label = text_inputs(self.inputs)[words.input], self.wordings[words.input].label
            named = words.named(item.vocabulary, values[held])
            for row, word in zip(held.tolist(), named, strict=True):
                message = ALARMS.format(label=label, word=word)
                warnings.setdefault(row, []).append(CaseWarning("not_low", item.name, message))
            alarmed = np.append(alarmed, held)
        return alarmed

    def _not_well(self, values: Floats, later: Floats, rows: Ints, warnings: Warnings) -> Ints:
        """Likewise, those whose danger comes later, or is a competing event."""
        held = {}
        if self.later and (follow_up := self.outcome.follow_up):
            held[CaseWarning("not_low", follow_up.column, WORSENS)] = rows[
                self.bands.worsens(later[:, rows])
            ]
        if self.competing:
            warning = CaseWarning("not_low", self.outcome.column, COMPETES)
            held[warning] = rows[self.competing.is_high(values[rows])]
        for warning, found in held.items():
            for row in found.tolist():
                warnings.setdefault(row, []).append(warning)
        return np.concatenate([rows[:0], *held.values()])

    def _warn(self, warnings: Warnings, kind: tuple[str, str], rows: Ints, causes: Flags) -> None:
        """Warn each of `rows`, naming the most important input that `causes` flags for it."""
        code, message = kind
        for row, of_row in zip(rows.tolist(), causes, strict=True):
            wording = self.wordings[int(np.where(of_row, self.abstention.weights, -1).argmax())]
            warning = CaseWarning(code, wording.input.name, message.format(label=wording.label))
            warnings.setdefault(row, []).append(warning)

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
