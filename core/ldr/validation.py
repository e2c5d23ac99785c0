"""Chooses a learner's setting, and calibrates its outputs, on rows that did not train it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.ldr.calibration import fit_calibration
from core.ldr.figures import class_aurocs, has_dominant_class, mean_of
from core.ldr.labels import UNLABELLED, Labels
from core.ldr.learner import Trial
from core.ldr.networks import ClassCalibration, class_spans
from core.maps.landmarks import sample_indices
from core.splits import Fold

MOST_ROWS = 10_000
MOST_CELLS = 1_000_000  # rows × classes, which every setting holds in memory
JUDGED_ROWS = 2_000  # enough to tell one setting from another


@dataclass(frozen=True)
class BestSetting:
    setting: int
    cost: float
    outputs: Floats  # on `LabelValidation.rows`


@dataclass(frozen=True)
class LabelValidation:
    labels: Labels
    folds: list[Fold]
    seed: int
    error_weight: float  # of the error rate in a setting's cost, beside 1 for the log-loss

    @classmethod
    def plan(
        cls, labels: Labels, seed: int, error_weight: float, most_rows: int = MOST_ROWS
    ) -> "LabelValidation":
        """Folds over all rows, or over a sample of very many. Groups stay on one side."""
        rows = sample_indices(len(labels), min(most_rows, MOST_CELLS // sum(labels.sizes)), seed)
        folds = labels.take(rows).design.folds(5 if len(rows) <= 2_000 else 3, seed)
        return cls(labels, [Fold(rows[f.train], rows[f.test]) for f in folds], seed, error_weight)

    @cached_property
    def rows(self) -> Ints:
        """The folds' test rows, one fold after another."""
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def fold_of(self) -> Ints:
        """For each of `rows`."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])

    @cached_property
    def foreseeable(self) -> list[Ints]:
        """Per label set: the positions in `rows` whose class occurs in their fold's training."""
        found = []
        for codes in self.labels.codes.T:
            seen = [np.isin(codes[fold.test], codes[fold.train]) for fold in self.folds]
            found.append(np.flatnonzero(np.concatenate(seen) & (codes[self.rows] != UNLABELLED)))
        return found

    def choose(self, trials: list[list[Trial]]) -> BestSetting:
        """The setting of least cost, from each fold's trials."""
        choices = []
        for index, setting in enumerate(zip(*trials, strict=True)):
            outputs = np.vstack([trial.outputs for trial in setting])
            choices.append(BestSetting(index, self.calibrate([outputs], JUDGED_ROWS)[1], outputs))
        return min(choices, key=lambda choice: choice.cost)

    def calibrate(
        self, outputs: list[Floats], most_rows: int = MOST_ROWS
    ) -> tuple[tuple[ClassCalibration, ...], float]:
        """Each label set's calibration of some networks' outputs on `rows`, and its cost."""
        calibrations, cost = [], 0.0
        for label, span in enumerate(class_spans(self.labels.sizes)):
            places = self.foreseeable[label]
            codes = self.labels.codes[self.rows[places], label]
            own = [output[places, span] for output in outputs]
            fitted = sample_indices(len(places), most_rows, self.seed)
            calibration, loss = fit_calibration(
                [output[fitted] for output in own], codes[fitted], self.labels.counts(label)
            )
            calibrations.append(calibration)
            error = self._error(label, places, calibration(own)) if self.error_weight else 0
            cost += self.labels.weights[label] * (loss + self.error_weight * error)
        return tuple(calibrations), float(cost)

    def _error(self, label: int, places: Ints, probabilities: Floats) -> float:
        """The error rate, or 1 - AUROC where one class is so common that accuracy tells nothing."""
        codes = self.labels.codes[self.rows[places], label]
        if has_dominant_class(self.labels.counts(label)) and (
            areas := class_aurocs(codes, probabilities, self.fold_of[places])
        ):
            return 1 - mean_of(areas).estimate
        return float((probabilities.argmax(axis=1) != codes).sum() / max(1, len(codes)))
