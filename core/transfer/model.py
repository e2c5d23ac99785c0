"""A classifier on a representation, with its own copy of all that it needs from its base."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.formats.state import storable
from core.inputs.batch import Cases
from core.inputs.kinds.base import Input
from core.ldr.layers import Affine, GaussianBasis
from core.ldr.model import LdrModel
from core.ldr.networks import ClassCalibration
from core.ldr.predictions import (
    Classification,
    LabelPredictions,
    LabelSet,
    Placement,
    find_undetermined,
)
from core.maps.atlas import Atlas
from core.ranking.scorer import Embedder, in_blocks
from core.risk.assessment import Assessment
from core.risk.model import RiskModel
from core.tables.sketch import RowSketch

# Where probabilities level off, this much of the net's own output keeps cases in order.
TIE_BREAK = 0.01


@storable("rbf_classifier")
@dataclass(frozen=True)
class RbfClassifier:
    basis: GaussianBasis
    output: Affine
    calibration: ClassCalibration

    def probabilities(self, points: Floats) -> Floats:
        return in_blocks(lambda block: self.calibration([self.output(self.basis(block))]), points)

    def log_odds(self, points: Floats) -> Floats:
        """The log-odds of the second of two classes."""
        outputs = self.output(self.basis(points))
        logs = np.log(self.calibration([outputs])) + TIE_BREAK * outputs
        return np.asarray(logs[:, 1] - logs[:, 0])


@storable("transfer_classifier")
@dataclass(frozen=True)
class TransferClassifier:
    """The mean of some classifiers, one a fold, on a frozen representation."""

    embedder: Embedder
    members: tuple[RbfClassifier, ...]
    embedder_holds_cases: bool

    @property
    def holds_cases(self) -> bool:
        return self.embedder_holds_cases or any(m.basis.holds_cases for m in self.members)

    def probabilities(self, values: Floats) -> Floats:
        return mean_probabilities(self.members, self.embedder.coordinates(values))

    def score(self, values: Floats) -> Floats:
        """The risk score, for a label of two classes whose second is the event."""
        return in_blocks(self._score_block, values)

    def _score_block(self, values: Floats) -> Floats:
        points = self.embedder.coordinates(values)
        return np.asarray(sum(m.log_odds(points) for m in self.members) / len(self.members))


def mean_probabilities(members: tuple[RbfClassifier, ...], points: Floats) -> Floats:
    return np.asarray(sum(member.probabilities(points) for member in members) / len(members))


@storable("transfer_model")
@dataclass(frozen=True)
class TransferModel:
    inputs: tuple[Input, ...]
    id_column: str | None
    label: LabelSet  # where the model ranks, the event is the second class
    head: TransferClassifier | RiskModel  # a risk model has such a classifier as its scorer
    atlas: Atlas  # the base's, so that a case keeps its place
    training_rows: RowSketch  # the extractor's

    @property
    def label_sets(self) -> tuple[LabelSet, ...]:
        return (self.label,)

    @property
    def holds_cases(self) -> bool:
        return self.head.holds_cases or self.atlas.holds_cases

    @property
    def ranks(self) -> bool:
        return isinstance(self.head, RiskModel)

    @property
    def risk(self) -> RiskModel:
        """The risk model that this one wraps. Raises `InputError` if it does not rank."""
        if isinstance(self.head, RiskModel):
            return self.head
        cause = (
            "its job did not say in `positive` which class is the event. Train it again with that"
            if len(self.label.classes) == 2
            else f"{self.label.column!r} has {len(self.label.classes)} classes, and a ranking"
            " needs two. Classify the cases instead"
        )
        raise InputError("cannot_rank", f"This model does not rank: {cause}.")

    @property
    def classifier(self) -> TransferClassifier:
        head = self.head
        return cast(TransferClassifier, head.scorer) if isinstance(head, RiskModel) else head

    @property
    def embedder(self) -> Embedder:
        return self.classifier.embedder

    def assess(self, cases: Cases, explain: bool = False) -> Assessment:
        return self.risk.assess(cases, explain)

    def classify(self, cases: Cases) -> Classification:
        if self.ranks:  # One case must not get two probabilities of one event.
            assessed = self.assess(cases)
            probabilities = np.column_stack([1 - assessed.probability, assessed.probability])
            return Classification((LabelPredictions(self.label, probabilities),), assessed.warnings)
        probabilities = self.classifier.probabilities(cases.values)
        undetermined, warnings = find_undetermined(cases, self.inputs)
        probabilities[undetermined] = np.nan
        return Classification((LabelPredictions(self.label, probabilities),), warnings)

    def embed(self, cases: Cases) -> Placement:
        coordinates, found = self.embedder.coordinates(cases.values), self.classify(cases)
        places = self.atlas.place(coordinates)
        return Placement(found.predictions, found.warnings, coordinates, places)


Base = LdrModel | RiskModel | TransferModel
