"""A trained representation: all that embedding a new case needs."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.formats.state import storable
from core.inputs.batch import Cases
from core.inputs.kinds.base import Input
from core.ldr.extractor import Extractor
from core.ldr.networks import class_spans
from core.ldr.predictions import (
    Classification,
    LabelPredictions,
    LabelSet,
    Placement,
    find_undetermined,
)
from core.maps.atlas import Atlas
from core.tables.sketch import RowSketch


@storable("ldr_model")
@dataclass(frozen=True)
class LdrModel:
    inputs: tuple[Input, ...]
    id_column: str | None
    label_sets: tuple[LabelSet, ...]
    embedder: Extractor
    atlas: Atlas
    training_rows: RowSketch

    @property
    def holds_cases(self) -> bool:
        return self.embedder.holds_cases or self.atlas.holds_cases

    def classify(self, cases: Cases) -> Classification:
        return self._classification(cases, self.embedder.apply(cases.values)[1])

    def embed(self, cases: Cases) -> Placement:
        coordinates, probabilities = self.embedder.apply(cases.values)
        found = self._classification(cases, probabilities)
        places = self.atlas.place(coordinates)
        return Placement(found.predictions, found.warnings, coordinates, places)

    def _classification(self, cases: Cases, probabilities: Floats) -> Classification:
        undetermined, warnings = find_undetermined(cases, self.inputs)
        probabilities[undetermined] = np.nan
        spans = class_spans(tuple(len(item.classes) for item in self.label_sets))
        pairs = zip(self.label_sets, spans, strict=True)
        predictions = tuple(LabelPredictions(item, probabilities[:, span]) for item, span in pairs)
        return Classification(predictions, warnings)
