"""New versions of a model that need no retraining."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.arrays import Json
from core.errors import InputError
from core.evidence.scale_fitting import cross_fitted_probability, refit_scale
from core.risk.bands import Bands, fit_bands
from core.risk.evaluation import OTHER_EVENT
from core.risk.horizon_fitting import refit_later
from core.risk.model import RiskModel
from core.risk.outcome import Outcome
from core.risk.recoding import is_same_event
from core.risk.report.assembly import complete_report
from core.risk.serving import as_served, find_rows
from core.risk.spec import About, BandSettings
from core.risk.validation import Validation
from core.splits import Design
from core.tables.table import Table

FOLDS = 5


@dataclass(frozen=True)
class Revised:
    model: RiskModel
    report: Json
    validation: Validation


def revise_bands(
    model: RiskModel,
    validation: Validation,
    report: Json,
    settings: BandSettings,
    table: Table | None = None,
) -> Revised:
    """The same scores and probabilities under other rates or rules.

    The validation record holds no inputs, so a new rule is counted on `table`, its data set.
    """
    model = replace(model, bands=Bands.uncut(settings, model.inputs))
    return _recut(model, _counted(model, validation, report, table), report)


def recalibrate(
    model: RiskModel,
    validation: Validation,
    report: Json,
    about: About | None = None,
    table: Table | None = None,
) -> Revised:
    """Probabilities and bands refitted to the rows of this model's evaluation.

    Scores stay, and percentiles and drift are still against the training cohort.
    """
    if report["source"] != "evaluation":
        raise InputError("not_an_evaluation", "Recalibration starts from an evaluation's result.")
    if (report["overlap"][0]["share"] or 0) > 0.05:
        raise InputError(
            "overlapping_rows",
            "Many of the evaluated rows were used to fit this model, so probabilities and bands"
            " fitted to them would be overconfident. Evaluate it on other patients.",
        )
    if report["auroc"]["low"] <= 0.5:
        raise InputError(
            "no_discrimination",
            "The model is not shown to rank these patients better than chance, and recalibration"
            " cannot mend that. Evaluate it on more patients, or train a new model.",
        )
    model = _predicting(model, _judged(report), about)
    score, outcome = validation.score, validation.outcome
    fold = np.zeros(len(score), dtype=np.int64)
    for k, part in enumerate(Design(outcome.astype(np.int64), validation.groups).folds(FOLDS, 0)):
        fold[part.test] = k
    refit = partial(refit_scale, model.scale)
    probability = cross_fitted_probability(refit, score, outcome, fold, False, validation.sampling)
    validation = replace(validation, fold=fold, probability=probability)
    later, validation = refit_later(model.later, validation)
    model = replace(model, scale=refit(score, outcome, validation.weights), later=later)
    given = report | {"source": "recalibration", "inputs": []}  # their curves had the old scale
    given["notes"] = [note for note in report["notes"] if not note.startswith(OTHER_EVENT)]
    return _recut(model, _counted(model, validation, report, table), given)


def _recut(model: RiskModel, validation: Validation, report: Json) -> Revised:
    model = replace(model, bands=fit_bands(model.bands, validation, model.scale))
    return Revised(model, complete_report(report, model, validation), validation)


def _judged(report: Json) -> Outcome:
    return Outcome.described(report["outcome"])


def _predicting(model: RiskModel, judged: Outcome, about: About | None) -> RiskModel:
    """Probabilities fitted to another outcome are of that outcome, and must say so."""
    if is_same_event(model.outcome, judged):
        own = model.outcome
        if own.follow_up and judged.follow_up:
            reached = replace(own.follow_up, horizons=judged.follow_up.horizons)
            own = replace(own, follow_up=reached)
        return replace(model, outcome=own, about=(about or model.about).within(own.follow_up))
    if about is None and (
        model.about.outcome or (model.about.horizon and not model.outcome.follow_up)
    ):
        raise InputError(
            "other_outcome",
            f"The evaluation's outcome, {judged.column!r}, is not the one that the model's words"
            " describe. Say in `about` what the new probabilities mean.",
        )
    return replace(model, outcome=judged, about=(about or model.about).within(judged.follow_up))


def _counted(
    model: RiskModel, validation: Validation, report: Json, table: Table | None
) -> Validation:
    """With every guard and rule counted, if `table` still has the rows."""
    if table is None or (validation.guards and all(map(validation.rows_of, model.bands.rules))):
        return validation
    try:
        rows = find_rows(validation, _judged(report), table, model.exclude or ())
    except InputError:
        return validation
    return validation if rows is None else as_served(model, validation, rows)
