"""`kind: ldr`: learn a low-dimensional representation from several labels."""

from core.inputs.fitting import submission_cautions
from core.ldr.cohort import build_ldr_cohort
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from schemas.common import plain_fields
from schemas.representations import LdrJob
from service import specs
from service.jobs.kinds.cautions import unlike_live, with_cautions
from service.jobs.kinds.context import JobContext, Kind, Product, headline


def check(context: JobContext, request: LdrJob) -> LdrJob:
    built = build_ldr_cohort(context.cohort(), _spec(request))
    context.cautions.extend(submission_cautions(built.timeline))
    return request


def cautions(context: JobContext, request: LdrJob) -> list[str]:
    used = (*request.inputs, *(label.column for label in request.labels))
    return unlike_live(
        context, request.model, used, {*request.categorical, *request.texts} & {*request.inputs}
    )


def run(context: JobContext, request: LdrJob, progress: Progress) -> Product:
    trained = train_ldr_model(context.cohort(), _spec(request), progress)
    report = with_cautions(trained.report, cautions(context, request))
    draft = context.store(
        trained.model, request.method, report, points=trained.points, rows=trained.rows
    )
    return Product(headline(report), draft)


def _spec(request: LdrJob) -> LdrSpec:
    names = ("inputs", "method", "dimensions", "categorical", "texts", "seed")
    return LdrSpec(
        **plain_fields(request, *names, "id_column", "group_column"),
        labels=tuple(LabelSpec(label.column, label.weight) for label in request.labels),
        options=request.options.model_dump(exclude_none=True),
        exclude=specs.exclusions(request.exclude),
    )


KIND = Kind(check, run, makes_model=True, cautions=cautions)
