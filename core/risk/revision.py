"""New versions of a model that need no retraining."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.arrays import Json
from core.errors import InputError
from core.evidence.scale_fitting import cross_fitted_probability, refit_scale
from core.risk.bands import fit_bands
from core.risk.model import RiskModel
from core.risk.report.assembly import complete_report
from core.risk.spec import BandSettings
from core.risk.validation import Validation
from core.splits import Design

FOLDS = 5


@dataclass(frozen=True)
class Revised:
    model: RiskModel
    report: Json
    validation: Validation


def revise_bands(
    model: RiskModel, validation: Validation, report: Json, settings: BandSettings
) -> Revised:
    """The same scores and probabilities under other rates or rules.

    The validation record holds no inputs, so what a new rule would catch is left uncounted.
    """
    counted = dict(zip(model.bands.rules, report["bands"]["rules"], strict=True))
    revised = replace(model, bands=fit_bands(validation, settings, model.inputs))
    rules = [
        counted.get(rule, {"title": rule.title, "rows": None, "events": None})
        for rule in revised.bands.rules
    ]
    return Revised(revised, complete_report(report, revised, validation, rules), validation)


def recalibrate(model: RiskModel, validation: Validation, report: Json) -> Revised:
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
    score, outcome = validation.score, validation.outcome
    fold = np.zeros(len(score), dtype=np.int64)
    for k, part in enumerate(Design(outcome.astype(np.int64), validation.groups).folds(FOLDS, 0)):
        fold[part.test] = k
    refit = partial(refit_scale, model.scale)
    probability = cross_fitted_probability(refit, score, outcome, fold, forward=False)
    validation = replace(validation, fold=fold, probability=probability)
    bands = fit_bands(validation, model.bands.settings, model.inputs)
    revised = replace(model, scale=refit(score, outcome), bands=bands)
    given = report | {"source": "recalibration", "inputs": []}  # their curves had the old scale
    rules = report["bands"]["rules"]
    return Revised(revised, complete_report(given, revised, validation, rules), validation)
