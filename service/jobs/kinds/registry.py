"""Check and run a job of any kind. Both are heavy, so child processes do them."""

from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter

from core.arrays import Json
from core.errors import InputError
from core.progress import Progress
from schemas.jobs import JobRequest
from service.errors import NotFound
from service.jobs.kinds import evaluate, ldr, risk, score, study, transfer
from service.jobs.kinds.context import JobContext, Kind
from service.jobs.tasks import Checked, Finished
from service.storage.folders import new_folder
from service.storage.stores import Stores

KINDS: dict[str, Kind[Any]] = {
    "risk": risk.KIND,
    "ldr": ldr.KIND,
    "transfer": transfer.KIND,
    "study": study.KIND,
    "evaluate": evaluate.KIND,
    "score": score.KIND,
}
_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def check(stores: Stores, scratch: Path, body: Json) -> Checked:
    request, kind = _REQUEST.validate_python(body), KINDS[body["kind"]]
    context = JobContext(stores, scratch, request.dataset, request.timelines)
    try:
        resolved = kind.check(context, request)
        cautions = kind.cautions(context, request) if kind.cautions else []
    except NotFound as error:  # A wrong name in the body is a 422, and not a 404.
        raise InputError(error.code, error.detail) from None
    makes = body["model"] if kind.makes_model else None
    return Checked(
        resolved.model_dump(mode="json", by_alias=True), [*context.cautions, *cautions], makes
    )


def run(stores: Stores, scratch: Path, job: str, body: Json, progress: Progress) -> Finished:
    request = _REQUEST.validate_python(body)
    context = JobContext(stores, scratch, request.dataset, request.timelines, job)
    product = KINDS[request.kind].run(context, request, progress)
    folder = None
    if product.files:
        folder = new_folder(stores, "jobs")
        for name, content in {**product.files, **product.private_files}.items():
            stores.blobs.put(f"{folder}/{name}", content)
    # The database's JSON has no NaN.
    result = orjson.loads(orjson.dumps(product.result, option=orjson.OPT_SERIALIZE_NUMPY))
    return Finished(result, product.draft, folder, list(product.files), progress.shown_curve())
