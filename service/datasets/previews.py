"""Looks at a data set before a job is made of it. A child process runs these."""

from core.tables.values import count_values
from core.timeline.preview import preview_join
from schemas.previews import ColumnValues, Join, JoinRequest
from service import specs
from service.access import audit
from service.datasets.records import open_dataset
from service.datasets.timelines import open_timeline
from service.storage.stores import Stores


def read_values(stores: Stores, actor: str, id: str, column: str) -> ColumnValues:
    with stores.scratch.folder() as scratch:
        values = count_values(open_dataset(stores, id, scratch).table, column)
    audit.record_read(stores.database, actor, "dataset.read", id, column=column)
    return ColumnValues.model_validate(values)


def read_join(stores: Stores, actor: str, id: str, request: JoinRequest) -> Join:
    with stores.scratch.folder() as scratch:
        table = open_dataset(stores, id, scratch).table
        cohort = open_timeline(stores, table, request.timelines, None, scratch)
        kept = cohort.exclude(specs.exclusions(request.exclude))
        join = preview_join(kept, request.row, request.key)
    row = int(kept.rows[join.patient.row])
    for read in dict.fromkeys([id, *(item.dataset for item in request.timelines)]):
        audit.record_read(stores.database, actor, "dataset.read", read, cohort=id, row=row)
    return Join.model_validate(join)
