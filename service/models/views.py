"""Replies about versions: the list, and one version's schema, map and drift."""

import math
from dataclasses import asdict
from datetime import timedelta

from core.inputs.description import recipe_of
from core.inputs.kinds.series import Series
from core.risk import drift
from core.risk.report.red_flags import lacking_red_flags
from core.risk.wording import Wording
from core.timeline.recipe import Recipe
from schemas.common import Page
from schemas.models import (
    Drift,
    InputSchema,
    ModelMap,
    ModelQuery,
    ModelSchema,
    ModelVersion,
    ReadingsColumns,
    ReadingsSchema,
    TimelineSchema,
)
from service.access import audit
from service.access.callers import Caller
from service.models.drift import read_counts
from service.models.files import ModelFiles
from service.models.types import Model, follow_up_of, ranker, require_action, wordings
from service.models.versions import Version, Versions
from service.specs import public_rule
from service.storage.database import Database
from service.storage.stores import Stores
from service.storage.tables import now


def list_versions(known: Versions, caller: Caller, query: ModelQuery) -> Page[ModelVersion]:
    versions = [
        version
        for version in known.newest_first
        if caller.may_use(version.name)
        and query.name in (None, version.name)
        and (query.retired or query.name or not version.public.retired)
        and (query.cursor is None or version.serial < query.cursor)
    ]
    page = versions[: query.limit]
    cursor = str(page[-1].serial) if len(versions) > len(page) else None
    return Page(items=[version.public for version in page], next=cursor)


def input_schema(
    model: Model, caller: Caller, version: Version, recorded_fields: list[str], silent_trial: bool
) -> ModelSchema:
    bands, red_flags, outcome, follow_up = None, [], None, follow_up_of(model)
    has_low_band = False
    if "rank" in version.public.actions:
        settings, outcome = ranker(model).bands.settings, ranker(model).outcome
        has_low_band = ranker(model).bands.low_cut > -math.inf
        bands = vars(settings) | {"rules": [public_rule(rule) for rule in settings.rules]}
        red_flags = [public_rule(rule) for rule in lacking_red_flags(ranker(model))]
    return ModelSchema.model_validate(
        {
            "model": version.public,
            "about": version.public.about,
            "id_column": model.id_column,
            "outcome_column": outcome and outcome.column,
            "positive": outcome.positive if outcome else [],
            "recorded_fields": recorded_fields,
            "inputs": [_input(wording, caller) for wording in wordings(model)],
            "timeline": _timeline(recipe_of(model.inputs)),
            "follow_up": follow_up and asdict(follow_up),
            "bands": bands,
            "has_low_band": has_low_band,
            "silent_trial": silent_trial,
            "red_flags": red_flags,
        }
    )


def training_map(stores: Stores, caller: Caller, version: Version) -> ModelMap:
    require_action(version.public.actions, "embed")
    points = open_audited(stores, caller, version, "model.read_map").points()
    assert points is not None
    columns = points.to_dict(as_series=False)
    return ModelMap(x=columns.pop("x"), y=columns.pop("y"), columns=columns)


def recent_drift(
    database: Database, model: Model, known: Versions, version: Version, days: int
) -> Drift:
    since = now().date() - timedelta(days=days - 1)
    found = drift.compare(ranker(model), read_counts(database, known, version, since))
    return Drift.model_validate({"model": version.public, "since": since} | found)


def open_audited(stores: Stores, caller: Caller, version: Version, action: str) -> ModelFiles:
    audit.record_read(stores.database, caller.name, action, version.reference)
    return ModelFiles.stored(stores.blobs, version.location)


def _input(wording: Wording, caller: Caller) -> InputSchema:
    item, meaning = wording.input, wording.meaning
    withheld = item.identifying and caller.role == "score"
    seen = item.seen and tuple(map(wording.value, item.seen))
    return InputSchema.model_validate(
        {
            "name": item.name,
            "type": item.type,
            "label": wording.label,
            "unit": meaning.unit,
            "categories": None if item.ordered or item.reads_words or withheld else item.categories,
            "values": meaning.values,
            "range": meaning.range or seen,
            "missing_tokens": item.spelling.missing,
            "missing_share": item.missing_share,
            "readings": _readings(item) if isinstance(item, Series) else None,
        }
    )


def _readings(item: Series) -> ReadingsSchema:
    return ReadingsSchema(
        holds=item.holds, window_hours=item.window, stale_after_hours=item.stale_after
    )


def _timeline(recipe: Recipe | None) -> TimelineSchema | None:
    if recipe is None:
        return None
    return TimelineSchema(
        decision=recipe.decision,
        unit=recipe.clock.unit,
        zone=recipe.clock.zone,
        late_after_hours=recipe.late_after,
        tables=[ReadingsColumns(**vars(layout)) for layout in recipe.layouts],
    )
