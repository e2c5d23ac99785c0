"""`kind: risk`: train a model that ranks patients."""

from dataclasses import replace

from core.inputs.fitting import submission_cautions
from core.progress import Progress
from core.risk.cohort import build_cohort
from core.risk.follow_up import FollowUp
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.risk.wording import with_file_labels
from schemas.common import plain_fields
from schemas.risk import RiskJob
from service import specs
from service.jobs.kinds.cautions import unlike_live, with_cautions
from service.jobs.kinds.context import JobContext, Kind, Product, headline


def check(context: JobContext, request: RiskJob) -> RiskJob:
    spec = _spec(request)
    context.cautions.extend(submission_cautions(build_cohort(context.cohort(), spec).timeline))
    return request


def cautions(context: JobContext, request: RiskJob) -> list[str]:
    times = (request.time_column, request.follow_up.column if request.follow_up else None)
    used = (*request.inputs, request.outcome, *request.extra_tasks, *times)
    # An extra task's `categorical` is not kept with a model, so there is none to compare.
    return unlike_live(
        context, request.model, used, {*request.categorical, *request.texts} & {*request.inputs}
    )


def run(context: JobContext, request: RiskJob, progress: Progress) -> Product:
    spec = _spec(request)
    columns = with_file_labels(spec.columns, context.table, (*spec.inputs, *spec.subgroups))
    trained = train_risk_model(context.cohort(), replace(spec, columns=columns), progress)
    report = with_cautions(trained.report, cautions(context, request))
    draft = context.store(trained.model, request.method, report, trained.validation, trained.points)
    return Product(headline(report), draft)


def _spec(request: RiskJob) -> RiskSpec:
    return replace(
        specs.cohort_spec(request),
        **plain_fields(request, "subgroups", "compare_without_extra_tasks"),
        **vars(specs.band_settings(request)),
        follow_up=FollowUp(**plain_fields(request.follow_up)) if request.follow_up else None,
        baselines=specs.baselines(request.baselines),
        about=specs.about(request.about),
        columns=specs.meanings(request.columns),
    )


KIND = Kind(check, run, makes_model=True, cautions=cautions)
