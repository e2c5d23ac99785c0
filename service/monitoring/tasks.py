"""What child processes do with the record.

The modules are imported inside each function, to keep the statistics out of the API.
"""

from datetime import datetime

from core.arrays import Json
from schemas.models import RecalibrationRequest
from schemas.monitoring import LivePerformance, PerformanceQuery, RecordRows
from service.datasets.records import NewDataset
from service.lifecycle.drafts import Draft
from service.models.versions import Version
from service.storage.stores import Stores


def measure(
    stores: Stores, name: str, query: PerformanceQuery, only: int | None
) -> LivePerformance:
    from service.monitoring import performance

    return performance.measure(stores, name, query, only)


def recalibrate(stores: Stores, version: Version, request: RecalibrationRequest) -> Draft:
    from service.monitoring import refitting

    return refitting.recalibrate(stores, version, request)


def make_datasets(
    stores: Stores, version: Version, rows: RecordRows
) -> tuple[list[NewDataset], Json]:
    from service.monitoring import refitting

    return refitting.make_datasets(stores, version, rows)


def check_model(stores: Stores, name: str, moment: datetime) -> None:
    from service.monitoring import checks

    checks.check_model(stores, name, moment)
