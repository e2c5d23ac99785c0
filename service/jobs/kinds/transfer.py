"""`kind: transfer`: learn a new label on a stored representation."""

from dataclasses import replace

from core.inputs.description import split_inputs
from core.progress import Progress
from core.risk.wording import with_file_labels
from core.transfer.cohort import build_transfer_cohort
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from schemas.common import plain_fields
from schemas.representations import TransferJob
from service import specs
from service.jobs.kinds.cautions import unlike_live, with_cautions
from service.jobs.kinds.context import JobContext, Kind, Product, headline


def check(context: JobContext, request: TransferJob) -> TransferJob:
    base, files = context.model(request.base)
    model = files.model()
    build_transfer_cohort(context.cohort(model), _spec(request), model)
    return request.model_copy(update={"base": base.reference})


def cautions(context: JobContext, request: TransferJob) -> list[str]:
    inputs, _ = split_inputs(context.model(request.base)[1].model().inputs)
    used = (*(item.name for item in inputs), request.label)
    categorical = [item.name for item in inputs if not item.ordered]
    return unlike_live(context, request.model, used, categorical)


def run(context: JobContext, request: TransferJob, progress: Progress) -> Product:
    base, files = context.model(request.base)
    spec, model = _spec(request), files.model()
    columns = with_file_labels(spec.columns, context.table, (item.name for item in model.inputs))
    trained = train_transfer_model(
        context.cohort(model), replace(spec, columns=columns), model, progress
    )
    report = with_cautions(trained.report, cautions(context, request))
    draft = context.store(
        trained.model, "rbf", report, trained.validation, trained.points, base, trained.rows
    )
    return Product(headline(report), draft)


def _spec(request: TransferJob) -> TransferSpec:
    return TransferSpec(
        **plain_fields(request, "label", "positive", "id_column", "group_column", "seed"),
        **plain_fields(request, "low_risk_rate", "high_risk_share", "high_risk_probability"),
        about=specs.about(request.about),
        columns=specs.meanings(request.columns),
        exclude=specs.exclusions(request.exclude),
        holdout=specs.exclusions(request.holdout),
    )


KIND = Kind(check, run, makes_model=True, cautions=cautions)
