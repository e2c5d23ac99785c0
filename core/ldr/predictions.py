"""What a representation model says of some cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.formats.state import storable
from core.inputs.batch import Cases, CaseWarning
from core.inputs.kinds.base import Input

Warnings = dict[int, list[CaseWarning]]


@storable("label_set")
@dataclass(frozen=True)
class LabelSet:
    column: str
    classes: tuple[str, ...]


@dataclass(frozen=True)
class LabelPredictions:
    """One label set's answer for each case. An undetermined case has NaN, and None for a class."""

    label: LabelSet
    probabilities: Floats  # (cases, classes)

    @property
    def probability(self) -> Floats:
        """Of the predicted class."""
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def predicted(self) -> list[str | None]:
        best, undetermined = self.probabilities.argmax(axis=1), np.isnan(self.probabilities[:, 0])
        names = np.array([*self.label.classes, None], dtype=object)
        return list(names[np.where(undetermined, -1, best)])


@dataclass(frozen=True)
class Classification:
    predictions: tuple[LabelPredictions, ...]  # one a label set
    warnings: Warnings  # the reader's and the model's


@dataclass(frozen=True)
class Placement(Classification):
    coordinates: Floats  # (cases, dimensions)
    map: Floats  # (cases, 2)


@dataclass(frozen=True)
class GroupedPlacement(Placement):
    """From a representation, which also knows its past patients."""

    group: Ints  # from 0; negative for none
    has_like: Flags  # whether past patients can be said to be like the case


def find_undetermined(cases: Cases, inputs: Sequence[Input]) -> tuple[Flags, Warnings]:
    """Cases that get no class: with an invalid cell, a value far outside, or nothing familiar."""
    warnings = {row: list(found) for row, found in cases.warnings.items()}
    unseen = cases.lead == [item.unseen_code for item in inputs]
    blank = (np.isnan(cases.lead) | unseen).all(axis=1)
    message = "Every input is missing or unfamiliar, so no class is predicted."
    for row in np.flatnonzero(blank).tolist():
        warnings.setdefault(row, []).append(
            CaseWarning("too_little_known", inputs[0].name, message)
        )
    far = cases.outside.any(axis=1)
    for row in np.flatnonzero(far).tolist():
        name = inputs[int(cases.outside[row].argmax())].name
        message = f"{name} lies too far outside training for a class to be predicted."
        warnings.setdefault(row, []).append(CaseWarning("far_outside_training", name, message))
    return cases.set_aside | blank | far, warnings
