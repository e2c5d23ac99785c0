"""Looking at one model's record for reasons to alert."""

from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import sqlalchemy as sa

from core.arrays import Floats
from core.errors import InputError
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.monitoring import alarms
from core.monitoring.patients import judge
from core.risk.model import RiskModel
from schemas.monitoring import RecordRows
from service.models.files import ModelFiles
from service.models.types import ranker
from service.models.versions import SHADOW, Version
from service.monitoring.alerts import open_alerts, update_alerts
from service.monitoring.record import Record, open_record
from service.storage.stores import Stores
from service.storage.tables import decisions


def check_model(stores: Stores, name: str, moment: datetime) -> None:
    """Judge the version that answers callers. The alerts of any other are resolved."""
    found: dict[str, str | None] = {}
    with open_record(stores.database, name, RecordRows()) as record:
        version = record.versions.get(name) or record.versions.get(f"{name}@{SHADOW}")
        if version and record.recording.active and not version.public.retired:
            found["quiet"] = alarms.quiet_alarm(_ages(record, moment), record.recording.quiet_hours)
            if "rank" in version.public.actions:
                found |= _of_version(stores, record, version, moment)
    messages = {kind: message for kind, message in found.items() if message}
    update_alerts(stores.database, name, version.number if version else 0, messages, moment)


def _of_version(
    stores: Stores, record: Record, version: Version, moment: datetime
) -> dict[str, str | None]:
    files = ModelFiles.stored(stores.blobs, version.location)
    model = ranker(files.model())
    alerts = open_alerts(record.connection, version.name)
    kinds = [alert.kind for alert in alerts if alert.version == version.number]
    own = record.answers.filter(pl.col("version") == version.number)
    patients = record.patients(own, model.outcome)
    found = {"drift": _drift(record, model, patients, moment, "drift" in kinds)}
    with stores.scratch.folder() as scratch:
        judged, validated = None, files.report()["auroc"]
        with suppress(InputError):  # until there is enough to judge
            judged = judge(patients, model.outcome, scratch)
        return found | alarms.outcome_alarms(model, patients, judged, validated, moment, kinds)


def _drift(
    record: Record, model: RiskModel, patients: pl.DataFrame, moment: datetime, is_open: bool
) -> str | None:
    latest = alarms.latest_patients(patients, moment)
    if latest.is_empty():
        return None
    inputs = list(record.inputs(latest["serial"].to_list()))
    options = CaseOptions(absent="missing", invalid="flag")
    cases = CaseReader(model.inputs).from_records(inputs, options)
    return alarms.drift_alarm(model, cases, latest["at"][-1] - latest["at"][0], is_open)


def _ages(record: Record, moment: datetime) -> Floats:
    """The hours since each new decision, in the weeks up to the last."""
    times = sa.select(decisions.c.at).filter_by(name=record.recording.model)
    times = times.order_by(decisions.c.at.desc())
    last = record.connection.scalar(times.limit(1))
    if last is None:
        return np.empty(0)
    recent = times.where(decisions.c.at >= last - alarms.QUIET_HISTORY).distinct()
    return np.array(
        [(moment - at) / timedelta(hours=1) for at in record.connection.scalars(recent)]
    )
