"""A trained representation: all that embedding a new case needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.cells.text import list_some
from core.formats.state import storable
from core.inputs.batch import Cases, CaseWarning
from core.inputs.kinds.base import Input
from core.ldr.extractor import Extractor
from core.ldr.groups.model import TOO_LITTLE_KNOWN, UNLIKE_ANY, Groups
from core.ldr.neighbourhoods import Neighbourhoods, nearest
from core.ldr.networks import class_spans
from core.ldr.predictions import (
    Classification,
    GroupedPlacement,
    LabelPredictions,
    LabelSet,
    Warnings,
    find_undetermined,
)
from core.maps.atlas import Atlas
from core.tables.sketch import RowSketch

MOST_MISSING = 0.5  # of the inputs, each weighed by how often training had it
RARE = (
    "Few past patients had such a value of {}, so how its group or neighbours fared may not hold"
    " for it."
)
_WHY_NO_GROUP = {
    TOO_LITTLE_KNOWN: CaseWarning("no_group", "", "Too little is known of it to name its group."),
    UNLIKE_ANY: CaseWarning("unlike_any_group", "", "It is unlike the patients of every group."),
}


@storable("ldr_model")
@dataclass(frozen=True)
class LdrModel:
    inputs: tuple[Input, ...]
    id_column: str | None
    label_sets: tuple[LabelSet, ...]
    embedder: Extractor
    atlas: Atlas
    training_rows: RowSketch
    groups: Groups | None  # None where none were looked for
    neighbourhoods: Neighbourhoods | None

    @property
    def holds_cases(self) -> bool:
        return self.embedder.holds_cases or self.atlas.holds_cases

    @property
    def group_count(self) -> int:
        return self.groups.count if self.groups else 0

    def classify(self, cases: Cases) -> Classification:
        return self._classification(cases, self.embedder.apply(cases.values)[1])

    def embed(self, cases: Cases, for_neighbours: bool = False) -> GroupedPlacement:
        coordinates, probabilities = self.embedder.apply(cases.values)
        found = self._classification(cases, probabilities)
        places = self.atlas.place(coordinates)
        has_like, group = self._is_known(cases), self.group_of(cases)
        if self.group_count:
            is_classified = ~np.isnan(found.predictions[0].probability)  # or else it has a warning
            for row in np.flatnonzero(is_classified & (group < 0)).tolist():
                found.warnings.setdefault(row, []).append(_WHY_NO_GROUP[group[row]])
            has_like &= group >= 0
        if self.group_count or for_neighbours:
            self._warn_of_rare(cases, has_like, found.warnings)
        # A representation smooths over such a value, and may put the case among the healthy.
        for row, warnings in cases.warnings.items():
            has_like[row] &= all(warning.code != "outside_training" for warning in warnings)
        return GroupedPlacement(
            found.predictions, found.warnings, coordinates, places, group, has_like
        )

    def group_of(self, cases: Cases) -> Ints:
        """As `Groups.assign`."""
        if not (self.groups and self.group_count):
            return np.full(len(cases), UNLIKE_ANY)
        return np.where(self._is_known(cases), self.groups.assign(cases.values), TOO_LITTLE_KNOWN)

    def neighbours(self, placement: GroupedPlacement) -> list[Json | None]:
        """How the past patients near each case fared."""
        assert self.neighbourhoods
        cells = nearest(self.neighbourhoods.centres, placement.coordinates).tolist()
        pairs = zip(cells, placement.has_like.tolist(), strict=True)
        return [self._fared[cell] if has_like else None for cell, has_like in pairs]

    def _warn_of_rare(self, cases: Cases, rows: Flags, warnings: Warnings) -> None:
        if not self.neighbourhoods:
            return
        low, high = self.neighbourhoods.usual
        is_rare = ((cases.lead < low) | (cases.lead > high)) & rows[:, None]
        for row in np.flatnonzero(is_rare.any(axis=1)).tolist():
            names = [self.inputs[index].name for index in np.flatnonzero(is_rare[row])]
            warning = CaseWarning("rare_value", names[0], RARE.format(list_some(names, 3)))
            warnings.setdefault(row, []).append(warning)

    @cached_property
    def _fared(self) -> list[Json]:
        return self.neighbourhoods.described(self.label_sets) if self.neighbourhoods else []

    @cached_property
    def _usually_had(self) -> Floats:
        return np.array(
            [(1 - item.missing_share) * (not item.always_known) for item in self.inputs]
        )

    def _is_known(self, cases: Cases) -> Flags:
        unknown = np.isnan(cases.lead) | (cases.lead == [item.unseen_code for item in self.inputs])
        lacked = (unknown * self._usually_had).sum(axis=1)
        is_doubted = cases.set_aside | cases.outside.any(axis=1)
        return np.asarray((lacked <= MOST_MISSING * self._usually_had.sum()) & ~is_doubted)

    def _classification(self, cases: Cases, probabilities: Floats) -> Classification:
        undetermined, warnings = find_undetermined(cases, self.inputs)
        probabilities[undetermined] = np.nan
        spans = class_spans(tuple(len(item.classes) for item in self.label_sets))
        pairs = zip(self.label_sets, spans, strict=True)
        predictions = tuple(LabelPredictions(item, probabilities[:, span]) for item, span in pairs)
        return Classification(predictions, warnings)
