"""Which of a model's scores can be trusted, and which of its cases may be called low."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.inputs.batch import Cases, CaseWarning
from core.inputs.texts import text_inputs
from core.risk.guards import Guards, RuleRows, could_fire, fired_earlier, worst_scores

if TYPE_CHECKING:
    from core.risk.model import RiskModel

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


class Vetting:
    def __init__(self, model: "RiskModel") -> None:
        self._model = model
        self._unseen_codes, self._reads_words = model.unseen_codes, model.reads_words

    def unfamiliar(self, cases: Cases) -> Flags:
        """(cases, inputs): an unseen category, or a value far outside training."""
        return np.asarray(cases.outside | (cases.lead == self._unseen_codes))

    def determined(self, cases: Cases, warnings: Warnings) -> Flags:
        """Which cases have a score that can be trusted. Adds a warning for each of the others."""
        unknown = np.isnan(cases.lead) | self.unfamiliar(cases)
        if not unknown.any():
            return ~cases.set_aside
        far, enough = cases.outside.any(axis=1), self._model.abstention.knows_enough(unknown)
        if (doubted := far | ~enough).any():
            self._warn(warnings, FAR_OUTSIDE, np.flatnonzero(far), cases.outside[far])
            scant = doubted & ~far
            self._warn(warnings, TOO_LITTLE_KNOWN, np.flatnonzero(scant), unknown[scant])
        return np.asarray(~(doubted | cases.set_aside))

    def guards(self, cases: Cases) -> Guards:
        """The guards and rules that scoring applies, in a form that holds for any band cuts."""
        values, lead, gaps = cases.values, cases.lead, self._gaps(cases.lead)
        never_low = self._unvouched(lead) | cases.doubted | self._model.tails.lacking(lead)
        never_low |= self._extreme(cases)
        lifts = np.where(never_low.any(axis=1), np.inf, 0.0)
        for words in self._model.alarming:
            lifts[words.holding(values)] = np.inf
        if self._model.competing:
            lifts[self._model.competing.is_high(values)] = np.inf
        if (rows := gaps.any(axis=1) & (lifts == 0)).any():
            worst = worst_scores(
                self._model.scorer.score, self._model.ordinary, values[rows], gaps[rows]
            )
            lifts[rows] = (worst - self._model.scorer.score(values[rows])).clip(0)
        rules = (
            RuleRows(
                rule,
                rule.fires(values),
                could_fire(rule, self._model.ordinary, gaps) | fired_earlier(rule, cases),
            )
            for rule in self._model.bands.rules
        )
        return Guards(lifts, tuple(rules))

    def held(self, cases: Cases, later: Floats, rows: Ints, warnings: Warnings) -> Ints:
        """The low-scoring `rows` that a guard keeps out of the low band. Adds their warnings.

        `later` are all the cases' probabilities at the later horizons.
        """
        held = (
            self._unproven(cases, rows, warnings),
            self._alarmed(cases.values, rows, warnings),
            self._not_well(cases.values, later, rows, warnings),
        )
        return np.concatenate(held)

    def _unvouched(self, values: Floats) -> Flags:
        return np.asarray(self._model.tails.holding(values) | (values == self._unseen_codes))

    def _extreme(self, cases: Cases) -> Flags:
        tails = self._model.window_tails
        return cases.had(tails.holding) if tails else np.zeros_like(cases.outside)

    def _doubts(self, cases: Cases) -> Iterator[tuple[tuple[str, str], Flags]]:
        """Each guard on texts and timed readings, and (cases, inputs) where it holds."""
        if self._reads_words.any():
            yield WORDED, cases.doubted & self._reads_words
        if not cases.histories:
            return
        yield DOUBTED, cases.doubted
        fired = np.zeros_like(cases.outside)
        for rule in self._model.bands.rules:
            fired[:, rule.input] |= fired_earlier(rule, cases)
        yield FIRED, fired
        yield EXTREME, self._extreme(cases)

    def _gaps(self, values: Floats) -> Flags:
        return np.asarray(np.isnan(values) & self._model.abstention.expected)

    def _unproven(self, cases: Cases, rows: Ints, warnings: Warnings) -> Ints:
        """Those with a value, or a gap, that training does not show to be safe."""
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
            lacking = self._model.tails.lacking(lead)
            blank = lacking.any(axis=1) & ~refused
            self._warn(warnings, BLANK, rows[blank], lacking[blank])
            refused |= blank
        if len(tried := (gaps.any(axis=1) & ~refused).nonzero()[0]):
            worst = worst_scores(
                self._model.scorer.score, self._model.ordinary, values[tried], gaps[tried]
            )
            lifted = worst > self._model.bands.low_cut
            for rule in self._model.bands.rules:
                lifted |= could_fire(rule, self._model.ordinary, gaps[tried])
            self._warn(warnings, LIFTED, rows[tried[lifted]], gaps[tried[lifted]])
            refused[tried[lifted]] = True
        return rows[refused]

    def _alarmed(self, values: Floats, rows: Ints, warnings: Warnings) -> Ints:
        """Those with an alarming word."""
        alarmed = rows[:0]
        for words in self._model.alarming:
            if not len(held := rows[words.holding(values[rows])]):
                continue
            item, label = (
                text_inputs(self._model.inputs)[words.input],
                self._model.wordings[words.input].label,
            )
            named = words.named(item.vocabulary, values[held])
            for row, word in zip(held.tolist(), named, strict=True):
                message = ALARMS.format(label=label, word=word)
                warnings.setdefault(row, []).append(CaseWarning("not_low", item.name, message))
            alarmed = np.append(alarmed, held)
        return alarmed

    def _not_well(self, values: Floats, later: Floats, rows: Ints, warnings: Warnings) -> Ints:
        """Those whose danger comes later, or is a competing event."""
        held = {}
        if self._model.later and (follow_up := self._model.outcome.follow_up):
            held[CaseWarning("not_low", follow_up.column, WORSENS)] = rows[
                self._model.bands.worsens(later[:, rows])
            ]
        if self._model.competing:
            warning = CaseWarning("not_low", self._model.outcome.column, COMPETES)
            held[warning] = rows[self._model.competing.is_high(values[rows])]
        for warning, found in held.items():
            for row in found.tolist():
                warnings.setdefault(row, []).append(warning)
        return np.concatenate([rows[:0], *held.values()])

    def _warn(self, warnings: Warnings, kind: tuple[str, str], rows: Ints, causes: Flags) -> None:
        """Warn each of `rows`, naming the most important input that `causes` flags for it."""
        code, message = kind
        for row, of_row in zip(rows.tolist(), causes, strict=True):
            wording = self._model.wordings[
                int(np.where(of_row, self._model.abstention.weights, -1).argmax())
            ]
            warning = CaseWarning(code, wording.input.name, message.format(label=wording.label))
            warnings.setdefault(row, []).append(warning)
