"""A model's predictions for some cases, as columns under the API's names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.arrays import Flags, Json
from core.inputs.batch import Cases
from core.ldr.model import LdrModel
from core.ldr.predictions import GroupedPlacement, Placement
from core.risk.assessment import Assessment
from core.risk.bands import BANDS
from core.risk.model import RiskModel
from core.transfer.model import TransferModel
from schemas import scoring
from service.models.types import Model, ranker, require_neighbours
from service.scoring.layout import Columns


def predict(
    model: Model, action: scoring.Action, cases: Cases, options: scoring.CaseOptions
) -> tuple[Columns, Assessment | None]:
    """A ranking also gives its assessment, from which drift is counted."""
    identity: Columns = {"index": list(range(len(cases))), "id": cases.ids or [None] * len(cases)}
    if action == "rank":
        assessment = ranker(model).assess(cases, options.explain)
        columns = identity | _ranked(ranker(model), assessment)
        if options.order == "rank":
            order = assessment.order().tolist()
            columns = {name: [cells[row] for row in order] for name, cells in columns.items()}
        return columns, assessment
    if action == "classify":
        assert isinstance(model, TransferModel)
        return identity | _classified(model, cases), None
    return identity | _embedded(model, cases, options.neighbours), None


def model_notes(model: Model, action: scoring.Action) -> tuple[str, ...]:
    """What holds for every case."""
    if action != "embed" or not isinstance(model, LdrModel) or model.group_count:
        return ()
    if model.groups is None:
        return ("No case has a group: the release that trained this version looked for none.",)
    return ("No case has a group: none was found among this model's patients.",)


def _ranked(model: RiskModel, assessment: Assessment) -> Columns:
    count, unranked = len(assessment.score), assessment.rank == 0
    missing: dict[int, list[str]] = {}
    wordings = model.wordings
    for cell in assessment.missing.ravel().nonzero()[0].tolist():
        row, place = divmod(cell, len(wordings))
        missing.setdefault(row, []).append(wordings[place].name)
    columns: Columns = {
        "rank": _unless(unranked, assessment.rank.tolist()),
        "score": assessment.score.tolist(),
        "percentile": assessment.percentile.tolist(),
        "probability": _unless(unranked, assessment.probability.tolist()),
        "band": [BANDS[band] for band in assessment.band.tolist()],
        "missing": _by_row(missing, count),
        "warnings": _by_row(assessment.warnings, count),
        "rules": _by_row(assessment.rules, count),
    }
    if follow_up := model.outcome.follow_up:
        columns["horizons"] = _horizons(follow_up.horizons, assessment)
    if assessment.explanations is not None:
        columns["explanation"] = assessment.explanations
    return columns


def _horizons(horizons: Sequence[float], assessment: Assessment) -> list[list[Json]]:
    scores = np.vstack((assessment.score, assessment.later_scores)).T.tolist()
    chances = np.vstack((assessment.probability, assessment.later_probabilities)).T.tolist()
    times = [int(at) if at % 1 == 0 else at for at in horizons]
    return [
        [
            {"at": at, "score": score, "probability": chance if rank else None}
            for at, score, chance in zip(times, *of_case, strict=True)
        ]
        for rank, *of_case in zip(assessment.rank.tolist(), scores, chances, strict=True)
    ]


def _embedded(model: Model, cases: Cases, neighbours: bool) -> Columns:
    if neighbours:
        require_neighbours(model)
    found = model.embed(cases, neighbours) if isinstance(model, LdrModel) else model.embed(cases)
    labels: list[Json] = [{} for _ in range(len(cases))]
    warnings = cases.warnings
    if isinstance(found, Placement):
        warnings = found.warnings
        for prediction in found.predictions:
            pairs = zip(labels, prediction.predicted, prediction.probability.tolist(), strict=True)
            for of_case, value, probability in pairs:
                best = None if value is None else {"value": value, "probability": probability}
                of_case[prediction.label.column] = best
    # Coordinates computed without an unreadable cell would look right but be wrong.
    columns: Columns = {
        "coordinates": _unless(cases.invalid, found.coordinates.tolist()),
        "map": _unless(cases.invalid, found.map.tolist()),
        "labels": labels,
        "warnings": _by_row(warnings, len(cases)),
    }
    if isinstance(model, LdrModel):
        assert isinstance(found, GroupedPlacement)
        columns["group"] = _unless(found.group < 0, (found.group + 1).tolist())
        if neighbours:
            columns["neighbours"] = model.neighbours(found)
    return columns


def _classified(model: TransferModel, cases: Cases) -> Columns:
    found = model.classify(cases)
    (prediction,) = found.predictions
    classes, undetermined = prediction.label.classes, np.isnan(prediction.probability)
    by_class = [dict(zip(classes, row, strict=True)) for row in prediction.probabilities.tolist()]
    return {
        "label": prediction.predicted,
        "probability": _unless(undetermined, prediction.probability.tolist()),
        "probabilities": _unless(undetermined, by_class),
        "warnings": _by_row(found.warnings, len(cases)),
    }


def _by_row(sparse: dict[int, list[Any]], count: int) -> list[Any]:
    cells: list[Any] = [()] * count
    for row, found in sparse.items():
        cells[row] = found
    return cells


def _unless(withheld: Flags, cells: list[Any]) -> list[Any]:
    for row in withheld.nonzero()[0].tolist():
        cells[row] = None
    return cells
