"""Trains the RBF classifier, the same way on a representation as on raw inputs."""

from dataclasses import replace
from typing import cast

import numpy as np

from core.arrays import Floats
from core.ldr.labels import Labels
from core.ldr.networks import RbfNetwork
from core.ldr.rbf import RbfLearner
from core.ldr.validation import LabelValidation
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import CrossFit, RiskMethod
from core.splits import Fold
from core.transfer.model import RbfClassifier, TransferClassifier

CENTRES = 200
TUNING_ROWS = 3_000


def fit_classifier(points: Floats, labels: Labels, seed: int) -> RbfClassifier:
    """Its width, ridge and calibration come from folds within these rows."""
    learner = RbfLearner(labels.sizes[0], seed, CENTRES)
    # The error rate says nothing of how well a rare class is ranked.
    validation = LabelValidation.plan(labels, seed, error_weight=0, most_rows=TUNING_ROWS)
    trials = [
        list(learner.fit(points[f.train], labels.take(f.train), learner.settings, points[f.test]))
        for f in validation.folds
    ]
    choice = validation.choose(trials)
    (calibration,), _ = validation.calibrate([choice.outputs])
    trial = next(learner.fit(points, labels, [learner.settings[choice.setting]], points[:0]))
    network = cast(RbfNetwork, trial.network)
    return RbfClassifier(network.basis, network.output, calibration)


class TransferRanker(RiskMethod):
    """The classifier as a risk method, so that it gets calibration, bands and a full report."""

    def __init__(self, untrained: TransferClassifier, seed: int) -> None:
        super().__init__(seed=seed)
        self.untrained = untrained

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> TransferClassifier:
        points = self.untrained.embedder.coordinates(cohort.inputs.values)
        labels = Labels(cohort.design.strata[:, None], (2,), np.ones(1), cohort.groups)
        return replace(self.untrained, members=(fit_classifier(points, labels, self.seed),))

    def cross_fit(self, cohort: Cohort, folds: list[Fold], progress: Progress) -> CrossFit:
        """The folds' classifiers share one extractor, which is then stored and run once."""
        fit = super().cross_fit(cohort, folds, progress)
        members = tuple(cast(TransferClassifier, fold).members[0] for fold in fit.members)
        return replace(fit, scorer=replace(self.untrained, members=members))
