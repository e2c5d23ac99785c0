"""`kind: study`: what the extra tasks are worth on this cohort."""

import orjson

from core.inputs.fitting import submission_cautions
from core.progress import Progress
from core.ranking.study import StudySpec, plan_study, run_study
from core.risk.cohort import RiskCohort, build_cohort
from schemas.common import plain_fields
from schemas.risk import StudyJob
from service import specs
from service.jobs.kinds.context import JobContext, Kind, Product
from service.reports.study_plots import draw_study


def check(context: JobContext, request: StudyJob) -> StudyJob:
    built, spec = _prepare(context, request)
    plan_study(built.cohort, spec)
    context.cautions.extend(submission_cautions(built.timeline))
    return request


def run(context: JobContext, request: StudyJob, progress: Progress) -> Product:
    built, spec = _prepare(context, request)
    study = run_study(built.cohort, spec, progress)
    record = orjson.dumps(study, option=orjson.OPT_SERIALIZE_NUMPY)
    return Product(study, files={"study.json": record, **draw_study(study)})


def _prepare(context: JobContext, request: StudyJob) -> tuple[RiskCohort, StudySpec]:
    risk = specs.cohort_spec(request)
    names = ("method", "options", "seed", "trials", "size", "sizes", "task_weights")
    spec = StudySpec(**plain_fields(request, *names), metric=risk.metric)
    return build_cohort(context.cohort(), risk), spec


KIND = Kind(check, run)
