"""Live performance, data sets from the record, and alerts."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query

from schemas.common import Name, Page, Reference
from schemas.monitoring import (
    Alert,
    AlertQuery,
    CheckQuery,
    LivePerformance,
    PerformanceQuery,
    RecordDataset,
    RecordRows,
)
from service.access import audit
from service.datasets.records import add_dataset
from service.decisions.recordings import find_recording
from service.http.guard import Call, guarded_router, needs
from service.models.types import require_action
from service.monitoring import alerts, tasks
from service.scoring.shadow import REVIEW_SECONDS
from service.storage.tables import now

router = guarded_router("/v1", "monitoring")


@router.get("/models/{name}/performance", openapi_extra=needs("train"))
async def show_performance(
    call: Call, name: Name, query: Annotated[PerformanceQuery, Query()]
) -> LivePerformance:
    """The report's figures on recorded decisions, beside what validation promised."""
    await open_for_reading(call, name, "record.read_performance")
    return await call.runtime.file_pool.run(call.caller.name, tasks.measure, name, query, None)


@router.post("/models/{ref}/dataset", status_code=201, openapi_extra=needs("train"))
async def make_dataset(call: Call, ref: Reference, rows: RecordRows | None = None) -> RecordDataset:
    """The recorded patients who can be judged, with this version's inputs and outcome."""
    runtime = call.runtime
    version = (await run_sync(runtime.catalogue.refresh)).versions.foremost(ref)
    require_action(version.public.actions, "rank")
    await open_for_reading(call, version.name, "record.export")
    made, job = await runtime.file_pool.run(
        call.caller.name, tasks.make_datasets, version, rows or RecordRows()
    )
    cohort, *readings = [
        await run_sync(add_dataset, runtime.stores, call.caller, new, "dataset.from_record")
        for new in made
    ]
    if readings:
        job["timeline"]["dataset"] = readings[0].id
    job["dataset"] = cohort.id
    return RecordDataset(dataset=cohort, readings=next(iter(readings), None), job=job)


@router.get("/alerts", openapi_extra=needs("train"))
def list_alerts(call: Call, query: Annotated[AlertQuery, Query()]) -> Page[Alert]:
    return alerts.list_alerts(call.database, query)


@router.post("/alerts/check", openapi_extra=needs("train"))
async def check_now(call: Call, query: Annotated[CheckQuery, Query()]) -> Page[Alert]:
    """Do the scheduled check at once, and list the open alerts."""
    runtime = call.runtime
    known = (await run_sync(runtime.catalogue.refresh)).recordings
    await run_sync(runtime.update_record)
    for name in [find_recording(known, query.model).model] if query.model else known:
        await runtime.file_pool.run(call.caller.name, tasks.check_model, name, now())
    await run_sync(alerts.send_alerts, runtime.stores)
    still_open = AlertQuery(model=query.model, state="open", limit=1000)
    return await run_sync(alerts.list_alerts, call.database, still_open)


async def open_for_reading(call: Call, name: str, action: str) -> None:
    """Bring a model's record up to date, and note in the audit log that it is read."""

    def prepare() -> None:
        find_recording(call.runtime.catalogue.refresh().recordings, name)
        call.runtime.update_record(REVIEW_SECONDS)
        audit.record_read(call.database, call.caller.name, action, name)

    await run_sync(prepare)
