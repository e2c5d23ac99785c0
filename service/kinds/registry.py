"""Check and run a job of any kind. Both are heavy, so child processes do them."""

from pathlib import Path

from pydantic import TypeAdapter

from core.arrays import Json
from core.errors import InputError
from core.progress import Progress
from schemas.jobs import JobRequest
from service.errors import NotFound
from service.kinds import evaluate, ldr, risk, score, study, transfer
from service.kinds.context import Context
from service.storage.folders import new_folder
from service.storage.stores import Stores

KINDS = {
    "risk": risk.KIND,
    "ldr": ldr.KIND,
    "transfer": transfer.KIND,
    "study": study.KIND,
    "evaluate": evaluate.KIND,
    "score": score.KIND,
}
_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def check_job(stores: Stores, scratch: Path, body: Json) -> Json:
    """The request as it will run, its cautions, and the name of the model that it makes, if any."""
    request, kind = _REQUEST.validate_python(body), KINDS[body["kind"]]
    context = Context(stores, scratch, request.dataset)
    try:
        pinned = kind.check(context, request)
        cautions = kind.cautions(context, request) if kind.cautions else []
    except NotFound as error:  # The route exists: it is the body that names something wrongly.
        raise InputError(error.code, error.detail) from None
    makes = body["model"] if kind.makes_model else None
    return {"request": body | pinned, "cautions": cautions, "makes": makes}


def run_job(stores: Stores, scratch: Path, job: str, body: Json, progress: Progress) -> Json:
    """Store what the job makes, and return what its row must then record."""
    request = _REQUEST.validate_python(body)
    context = Context(stores, scratch, request.dataset, job)
    product = KINDS[request.kind].run(context, request, progress)
    folder = None
    if product.files:
        folder = new_folder(stores, "jobs")
        for name, content in {**product.files, **product.private_files}.items():
            stores.blobs.put(f"{folder}/{name}", content)
    return {
        "result": product.result,
        "draft": product.draft and product.draft.to_json(),
        "folder": folder,
        "files": list(product.files),
        "curve": progress.shown_curve(),
    }
