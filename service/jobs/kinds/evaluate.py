"""`kind: evaluate`: a stored model's report on other labelled rows."""

from dataclasses import replace

import orjson

from core.errors import InputError
from core.inputs.batch import CaseOptions
from core.inputs.description import recipe_of
from core.progress import Progress
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate, read_evaluation
from core.risk.judged import FollowUpChanges
from core.tables.table import Table
from schemas.common import plain_fields
from schemas.risk import EvaluateJob
from service import specs
from service.jobs.kinds.context import JobContext, Kind, Product, headline
from service.lifecycle.origins import with_exclusions
from service.models.files import REPORT, validation_parts
from service.reports.origin import job_origin
from service.reports.page import render_report


def check(context: JobContext, request: EvaluateJob) -> EvaluateJob:
    candidates = _candidates(context, request)
    names = [candidate.name for candidate in candidates]
    if len(set(names)) < len(names):
        raise InputError("repeated_model", f"A version is named twice: {', '.join(names)}.")
    read_evaluation(
        [candidate.model for candidate in candidates], _cohort(context, candidates), _spec(request)
    )
    return request.model_copy(update={"model": names[0], "compare": names[1:]})


def run(context: JobContext, request: EvaluateJob, progress: Progress) -> Product:
    candidates = _candidates(context, request)
    evaluated = evaluate(candidates, _cohort(context, candidates), _spec(request), progress)
    trained_by = context.model(request.model)[0].public.job
    origin = job_origin(context.stores, context.job, context.table, evaluated.exclude, trained_by)
    report = evaluated.report | {"origin": origin.model_dump(mode="json")}
    return Product(
        headline(report),
        files={
            REPORT: orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY),
            "report.html": render_report(report, request.model).encode(),
        },
        private_files=validation_parts(replace(evaluated.validation, dataset=context.dataset.id)),
    )


def _candidates(context: JobContext, request: EvaluateJob) -> list[Candidate]:
    found = [context.model(reference) for reference in (request.model, *request.compare)]
    return [
        Candidate(version.reference, with_exclusions(context.stores, files), files.validation())
        for version, files in found
    ]


def _cohort(context: JobContext, candidates: list[Candidate]) -> Table:
    """A model of timed readings may be set beside one of the flat columns alone."""
    models = [candidate.model for candidate in candidates]
    return context.cohort(next((model for model in models if recipe_of(model.inputs)), models[0]))


def _spec(request: EvaluateJob) -> EvaluationSpec:
    return EvaluationSpec(
        **plain_fields(
            request, "outcome", "positive", "group_column", "subgroups", "training_exclusions"
        ),
        follow_up=FollowUpChanges(**plain_fields(request.follow_up)) if request.follow_up else None,
        exclude=specs.exclusions(request.exclude),
        baselines=specs.baselines(request.baselines),
        cases=CaseOptions(absent=request.absent, invalid=request.invalid),
    )


KIND = Kind(check, run)
