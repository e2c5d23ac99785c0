"""`kind: transfer`: learn a new label on a stored representation."""

from core.arrays import Json
from core.ldr.spec import TransferSpec
from core.ldr.transfer.cohort import build_transfer_cohort
from core.ldr.transfer.training import train_transfer_model
from core.progress import Progress
from schemas.common import plain_fields
from schemas.representations import TransferJob
from service.kinds import specs
from service.kinds.context import Context, Kind, Product, headline


def check(context: Context, request: TransferJob) -> Json:
    base, files = context.model(request.base)
    build_transfer_cohort(context.table, _spec(request), files.model())
    return {"base": base.reference}


def run(context: Context, request: TransferJob, progress: Progress) -> Product:
    base, files = context.model(request.base)
    trained = train_transfer_model(context.table, _spec(request), files.model(), progress)
    report = trained.report
    draft = context.store(trained.model, "rbf", report, trained.validation, trained.points, base)
    return Product(headline(report), draft)


def _spec(request: TransferJob) -> TransferSpec:
    return TransferSpec(
        **plain_fields(request, "label", "positive", "id_column", "group_column", "seed"),
        **plain_fields(request, "low_risk_rate", "high_risk_share"),
        **specs.meanings(request.about, request.columns),
        exclude=specs.exclusions(request.exclude),
        holdout=specs.exclusions(request.holdout),
    )


KIND = Kind(check, run, makes_model=True)
