"""Data sets."""

from typing import Annotated, Any

from fastapi import Form, Query, UploadFile

from core.arrays import Json
from core.cells.options import Limits
from core.reading.json_text import parse_json
from schemas.common import Page, Paging
from schemas.datasets import (
    Dataset,
    DatasetDeletion,
    DatasetHolders,
    DatasetOptions,
    DeletionQuery,
    TableOptions,
)
from schemas.previews import ColumnValues, Join, JoinRequest, ValuesQuery
from schemas.red_flags import RedFlagOffer, RedFlagRequest
from service.datasets import records, uploads
from service.datasets.previews import read_join, read_values
from service.datasets.red_flags import offer_for_dataset
from service.deletion import datasets as deletion
from service.http.guard import Call, guarded_router, needs
from service.http.problems import as_request_error

router = guarded_router("/v1/datasets", "data sets")


class UploadForm(TableOptions):
    file: UploadFile
    columns: str = "{}"
    """Options per column, as JSON: `{"ward": {"type": "category", "missing": ["99"]}}`."""

    def options(self, limits: Limits) -> DatasetOptions:
        fields: dict[str, Any] = self.model_dump(exclude={"file"})
        fields["columns"] = parse_json(self.columns.encode(), limits)
        fields["name"] = self.name or self.file.filename or "unnamed"
        with as_request_error("body"):
            return DatasetOptions(**fields)


@router.post("", status_code=201, openapi_extra=needs("train", body="file"))
async def upload_dataset(
    call: Call, form: Annotated[UploadForm, Form(media_type="multipart/form-data")]
) -> Dataset:
    options = form.options(call.runtime.stores.limits)
    stores, pool = call.runtime.stores, call.runtime.file_pool
    return await uploads.upload(stores, pool, call.caller, form.file.file, options)


@router.get("", openapi_extra=needs("train"))
def list_datasets(call: Call, paging: Annotated[Paging, Query()]) -> Page[Dataset]:
    return records.list_datasets(call.runtime.stores, paging)


@router.get("/{id}", openapi_extra=needs("train"))
def show_dataset(call: Call, id: str) -> Dataset:
    return records.show_dataset(call.runtime.stores, id)


@router.get("/{id}/rows", openapi_extra=needs("train"))
def list_rows(call: Call, id: str, paging: Annotated[Paging, Query()]) -> Page[Json]:
    """The cursor is the number of rows to skip."""
    return records.read_rows(call.runtime.stores, call.caller, id, paging)


@router.get("/{id}/values", openapi_extra=needs("train"))
async def list_values(call: Call, id: str, query: Annotated[ValuesQuery, Query()]) -> ColumnValues:
    """One column's values, with the number of rows that have each."""
    actor = call.caller.name
    return await call.runtime.file_pool.run(actor, read_values, actor, id, query.column)


@router.post("/{id}/join", openapi_extra=needs("train"))
async def preview_join(call: Call, id: str, request: JoinRequest) -> Join:
    """How a job's `timeline` would join these rows, with one patient's readings."""
    actor = call.caller.name
    return await call.runtime.file_pool.run(actor, read_join, actor, id, request)


@router.post("/{id}/reread", status_code=201, openapi_extra=needs("train"))
async def reread_dataset(call: Call, id: str, changes: DatasetOptions) -> Dataset:
    """A new data set from the same bytes. Options that are left out stay as they were."""
    return await uploads.reread(
        call.runtime.stores, call.runtime.file_pool, call.caller, id, changes
    )


@router.post("/{id}/red-flags", openapi_extra=needs("train"))
async def offer_red_flags(call: Call, id: str, request: RedFlagRequest) -> RedFlagOffer:
    """Rules that a `risk` job with these fields could add. Nothing is stored."""
    return await call.runtime.file_pool.run(call.caller.name, offer_for_dataset, id, request)


@router.get("/{id}/holders", openapi_extra=needs("train"))
def list_holders(call: Call, id: str) -> DatasetHolders:
    """What else holds its rows, and would remain if only the data set were deleted."""
    return deletion.find_holders(call.database, id)


@router.delete("/{id}", openapi_extra=needs("train"))
def delete_dataset(
    call: Call, id: str, query: Annotated[DeletionQuery, Query()]
) -> DatasetDeletion:
    call.runtime.recorder.flush()
    deleted = deletion.delete_dataset(call.runtime.stores, call.caller, id, query.holders)
    call.runtime.catalogue.refresh()
    return deleted
