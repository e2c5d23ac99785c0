"""Stored data sets."""

from dataclasses import dataclass
from pathlib import Path

from core.arrays import Json
from core.cells.columns import Column
from core.cells.text import number_label
from core.formats.state import restore
from core.tables.original import Original
from core.tables.table import Table, plain_rows
from schemas import datasets as schemas
from schemas.common import Page, Paging
from service.access import audit
from service.access.callers import Caller
from service.datasets.options import dataset_options
from service.datasets.sheets import sheet_of
from service.storage.stores import Stores
from service.storage.tables import Row, datasets, new_id

ORIGINAL = "original"
PARQUET = "table.parquet"
PAGE_CELLS = 200_000


@dataclass(frozen=True)
class OpenDataset:
    id: str
    sha256: str
    table: Table


@dataclass(frozen=True)
class NewDataset:
    """A data set whose files are stored, but which has no row yet."""

    name: str | None
    folder: str
    rows: int
    sha256: str
    columns: Json  # as `flatten` gives them, like `earlier`
    notes: tuple[str, ...]
    options: Json
    earlier: Json | None


def find_dataset(stores: Stores, id: str) -> Row:
    return stores.database.find(datasets, id, "data set")


def open_dataset(stores: Stores, id: str, scratch: Path) -> OpenDataset:
    row = find_dataset(stores, id)
    parquet = stores.blobs.fetch(f"{row.folder}/{PARQUET}", scratch)
    original = Original(
        lambda: stores.blobs.fetch(f"{row.folder}/{ORIGINAL}", scratch),
        dataset_options(schemas.DatasetOptions(**row.options)),
        scratch,
    )
    return OpenDataset(id, row.sha256, Table.open(parquet, restore(row.columns, {}), original))


def add_dataset(stores: Stores, caller: Caller, new: NewDataset, action: str) -> schemas.Dataset:
    values = vars(new) | {"id": new_id(), "created_by": caller.name}
    with stores.database.transaction() as connection:
        row = connection.execute(datasets.insert().values(values).returning(datasets)).one()
        audit.record(connection, caller.name, action, row.id, rows=row.rows, sha256=row.sha256)
    return _describe(row)


def show_dataset(stores: Stores, id: str) -> schemas.Dataset:
    return _describe(find_dataset(stores, id))


def list_datasets(stores: Stores, paging: Paging) -> Page[schemas.Dataset]:
    rows, cursor = stores.database.page(datasets, cursor=paging.cursor, limit=paging.limit)
    return Page(items=[_describe(row) for row in rows], next=cursor)


def read_rows(stores: Stores, caller: Caller, id: str, paging: Paging) -> Page[Json]:
    row = find_dataset(stores, id)
    start = min(paging.cursor or 0, row.rows)
    columns = restore(row.columns, {})
    count = max(1, min(paging.limit, PAGE_CELLS // len(columns)))
    frame = stores.blobs.parquet_rows(f"{row.folder}/{PARQUET}", start, count)
    audit.record_read(
        stores.database, caller.name, "dataset.read", id, start=start, rows=len(frame)
    )
    end = start + len(frame)
    return Page(items=plain_rows(frame, columns), next=str(end) if end < row.rows else None)


def _describe(row: Row) -> schemas.Dataset:
    columns = [_describe_column(column) for column in restore(row.columns, {})]
    derived = {"columns": columns, "sheet": sheet_of(row)}
    return schemas.Dataset.model_validate(row._asdict() | derived)


def _describe_column(column: Column) -> schemas.Column:
    profile = column.profile
    fields: Json = {
        "missing_share": profile.missing_share,
        "distinct": profile.distinct,
        "top": [{"value": value, "count": count} for value, count in profile.top],
    }
    if profile.quantiles:
        fields["min"], *fields["quartiles"], fields["max"] = profile.quantiles
    return schemas.Column(
        name=column.name,
        type=column.type,
        missing=column.missing,
        profile=schemas.Profile(**fields),
        unsettled=column.unsettled,
        sentinels=[number_label(code) for code in column.sentinels],
        label=column.label,
        values=dict(column.values),
    )
