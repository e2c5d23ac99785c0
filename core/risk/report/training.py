"""The report that training writes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from core.arrays import Coded, Floats, Ints, Json
from core.evidence.effects import Effect
from core.evidence.sample_size import cox_snell, parameter_count, riley_criteria
from core.inputs.kinds.base import Input
from core.ranking.contract import CrossFit
from core.risk.cohort import RiskCohort
from core.risk.leaks import suspected_leaks
from core.risk.model import RiskModel
from core.risk.report.assembly import complete_report
from core.risk.report.cohort import cohort_section
from core.risk.report.comparisons import comparisons
from core.risk.report.inputs import inputs_section
from core.risk.report.selection import selection_section
from core.risk.report.timeline import timeline_section
from core.risk.spec import RiskSpec
from core.risk.validation import Validation


def training_report(
    model: RiskModel,
    validation: Validation,
    built: RiskCohort,
    offered: RiskCohort,
    spec: RiskSpec,
    fit: CrossFit,
    effects: Sequence[Effect],
    rivals: Mapping[str, Floats],
) -> Json:
    """`built` has the model's inputs, and `offered` all those from which they were chosen."""
    cohort, tested = built.cohort, np.sort(np.concatenate([fold.test for fold in built.folds]))
    calibrated = ~np.isnan(validation.probability)
    outcome, weights = (
        validation.outcome[calibrated],
        validation.sampling.take(calibrated).weights(calibrated.sum()),
    )
    r_squared = cox_snell(outcome, validation.probability[calibrated], weights)
    rate = cohort.target.rate
    given = {
        "source": "training",
        "outcome": model.outcome.description,
        "method": {
            "name": spec.method,
            "metric": asdict(spec.metric),
            "seed": spec.seed,
            "extra_tasks": list(spec.extra_tasks),
            "summary": _named(fit.summary, cohort.inputs, model.inputs),
        },
        "cohort": cohort_section(model, built.rows, cohort.inputs.values, cohort.groups),
        "sample_size": riley_criteria(
            len(cohort),
            rate,
            parameter_count(offered.cohort.inputs),
            r_squared,
            float(cohort.outcome.mean()) / rate,
        ),
        "comparisons": comparisons(validation, rivals),
        "inputs": inputs_section(model, effects, cohort.inputs.values),
        "timeline": _timeline(model, validation, offered, fit, tested),
        "selection": fit.selection
        and selection_section(model, validation, offered, spec, fit.selection, tested),
        "leaks": suspected_leaks(built, spec),
        "overlap": [],
        "notes": list(built.rows.notes),
    }
    return complete_report(given, model, validation)


def _timeline(
    model: RiskModel, validation: Validation, built: RiskCohort, fit: CrossFit, tested: Ints
) -> Json | None:
    if built.timeline is None:
        return None

    def out_of_fold(values: Floats) -> Floats:
        scores = np.empty(len(values))
        for fold, member in enumerate(fit.members):
            scores[validation.fold == fold] = member.score(values[validation.fold == fold])
        return scores

    rows = built.cohort.inputs.take(tested)
    left_out, taught = built.timeline.left_out, built.timeline.future_names
    return timeline_section(model, validation, rows, out_of_fold, left_out, taught)


def _named(summary: Json, columns: Coded, inputs: Sequence[Input]) -> Json:
    """A method knows its columns only by their order."""
    if "input_weights" not in summary:
        return summary
    names = [item.name for item in inputs]
    names += [f"{names[index]} ({what})" for index, what in columns.further]
    weights, shown = np.array(summary["input_weights"]), ~columns.of_texts
    for text in columns.texts:
        weights[text.input], shown[text.input] = weights[text.topics].mean(), True
    return summary | {"input_weights": {names[k]: float(weights[k]) for k in shown.nonzero()[0]}}
