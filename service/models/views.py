"""What can be read of a version."""

from datetime import timedelta

import orjson

from core.risk import drift
from core.risk.report.red_flags import lacking_red_flags
from core.risk.wording import Wording
from schemas.common import Page
from schemas.models import Drift, InputSchema, ModelMap, ModelQuery, ModelSchema, ModelVersion
from service.access import audit
from service.access.callers import Caller
from service.kinds.specs import rule_fields
from service.models.drift import read_counts
from service.models.exchange import export_archive
from service.models.files import ModelFiles
from service.models.types import ranker, require_action, wordings
from service.models.versions import Version
from service.reports.origin import version_report
from service.runtime import Runtime
from service.storage.tables import now


def list_versions(runtime: Runtime, caller: Caller, query: ModelQuery) -> Page[ModelVersion]:
    versions = [
        version
        for version in runtime.catalogue.refresh().versions.newest_first
        if caller.may_use(version.name)
        and query.name in (None, version.name)
        and (query.cursor is None or version.serial < query.cursor)
    ]
    page = versions[: query.limit]
    cursor = str(page[-1].serial) if len(versions) > len(page) else None
    return Page(items=[version.public for version in page], next=cursor)


def input_schema(runtime: Runtime, caller: Caller, version: Version) -> ModelSchema:
    model = runtime.models.get(version.location).model
    bands, red_flags = None, []
    if "rank" in version.public.actions:
        settings = ranker(model).bands.settings
        bands = vars(settings) | {"rules": [rule_fields(rule) for rule in settings.rules]}
        red_flags = [rule_fields(rule) for rule in lacking_red_flags(ranker(model))]
    return ModelSchema.model_validate(
        {
            "model": version.public,
            "about": version.public.about,
            "id_column": model.id_column,
            "inputs": [_input(wording, caller) for wording in wordings(model)],
            "bands": bands,
            "red_flags": red_flags,
        }
    )


def report(runtime: Runtime, caller: Caller, version: Version) -> bytes:
    files = _open(runtime, caller, version, "model.read_report")
    return orjson.dumps(version_report(runtime.stores, files, version.reference))


def training_map(runtime: Runtime, caller: Caller, version: Version) -> ModelMap:
    require_action(version.public.actions, "embed")
    points = _open(runtime, caller, version, "model.read_map").points()
    assert points is not None
    columns = points.to_dict(as_series=False)
    return ModelMap(x=columns.pop("x"), y=columns.pop("y"), columns=columns)


def export(runtime: Runtime, caller: Caller, version: Version) -> bytes:
    return export_archive(_open(runtime, caller, version, "model.export"), version.mapped)


def recent_drift(runtime: Runtime, version: Version, days: int) -> Drift:
    model = ranker(runtime.models.get(version.location).model)
    runtime.ledger.flush()
    since = now().date() - timedelta(days=days - 1)
    counts = read_counts(
        runtime.stores.database, runtime.catalogue.current.versions, version, since
    )
    return Drift.model_validate(
        {"model": version.public, "since": since} | drift.compare(model, counts)
    )


def _open(runtime: Runtime, caller: Caller, version: Version, action: str) -> ModelFiles:
    audit.record_read(runtime.stores.database, caller.name, action, version.reference)
    return ModelFiles.stored(runtime.stores.blobs, version.location)


def _input(wording: Wording, caller: Caller) -> InputSchema:
    item, meaning = wording.input, wording.meaning
    is_category = item.type == "category"
    withheld = item.identifying and caller.role == "score"
    seen = None
    if not is_category and item.low is not None and item.high is not None:
        seen = (wording.value(item.low), wording.value(item.high))
    return InputSchema.model_validate(
        {
            "name": item.name,
            "type": item.type,
            "label": wording.label,
            "unit": meaning.unit,
            "categories": item.categories if is_category and not withheld else None,
            "values": meaning.values,
            "range": meaning.range or seen,
            "missing_tokens": item.spelling.missing,
            "missing_share": item.missing_share,
        }
    )
