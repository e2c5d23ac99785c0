"""Live performance: each version on its real decisions, and each shadow beside the live one."""

from pathlib import Path

import polars as pl

from core.arrays import Json
from core.cells.text import name_key
from core.monitoring import figures
from core.monitoring.patients import settled
from core.risk.recoding import is_same_event
from schemas.monitoring import LivePerformance, PerformanceQuery
from service.models.files import ModelFiles
from service.models.types import ranker
from service.monitoring.record import Record, open_record
from service.storage.stores import Stores


def measure(
    stores: Stores, name: str, query: PerformanceQuery, only: int | None
) -> LivePerformance:
    """Of all the versions that have decided, or `only` of one."""
    with open_record(stores.database, name, query) as record, stores.scratch.folder() as scratch:
        files = {
            version.number: ModelFiles.stored(stores.blobs, version.location)
            for version in record.versions.newest_first
            if version.name == name and "rank" in version.public.actions
        }
        answers = record.answers.partition_by("version", as_dict=True)
        pairs = record.shadowed.partition_by("version", "live_version", as_dict=True)
        versions = [
            {"version": number} | _of_version(record, own, files[number], query, scratch)
            for (number,), own in sorted(answers.items(), key=lambda item: item[0], reverse=True)
            if only in (None, number)
        ]
        shadows = [
            {"version": number, "live": live}
            | _of_shadow(record, own, files[number], files[live], f"{name}@{live}", scratch)
            for (number, live), own in sorted(pairs.items(), key=lambda item: item[0], reverse=True)
            if only in (None, number) and number in files
        ]
    found = {"model": name, "versions": versions, "shadows": shadows, "notes": [figures.ACTING]}
    return LivePerformance.model_validate(found)


def _of_version(
    record: Record, own: pl.DataFrame, files: ModelFiles, query: PerformanceQuery, scratch: Path
) -> Json:
    model, report = ranker(files.model()), files.report()
    patients = record.patients(own, model.outcome)
    subgroups = query.subgroups or [section["column"] for section in report["subgroups"]]
    fields = _fields(record, patients, [*subgroups, *filter(None, [model.group_column])])
    kept = [name for name in subgroups if name in fields]
    found = figures.version_figures(model, patients, scratch, fields, kept)
    if found["judged"]:
        found["notes"] += [f"The record has no {name!r}." for name in subgroups if name not in kept]
    if returned := len(record.chosen(own).join(patients, "case_id", how="anti")):
        found["notes"].append(
            f"{returned:,} patients are left out: their outcomes were known before the decision, so"
            " are those of earlier visits. Give each visit an id of its own."
        )
    unseen = len(patients) - patients["shown"].sum()
    return found | {"unseen": unseen, "promised": figures.promised(model, report)}


def _fields(record: Record, patients: pl.DataFrame, names: list[str]) -> dict[str, Json]:
    """Those of these fields that were recorded, by `case_id`, of the patients to be judged."""
    rows, wanted = patients[settled(patients)], {name_key(name): name for name in names}
    fields: dict[str, Json] = {}
    if wanted:
        for key, inputs in zip(
            rows["case_id"], record.inputs(rows["serial"].to_list()), strict=True
        ):
            for field, cell in inputs.items():
                if name := wanted.get(name_key(field)):
                    fields.setdefault(name, {})[key] = cell
    return fields


def _of_shadow(
    record: Record,
    own: pl.DataFrame,
    shadow: ModelFiles,
    live: ModelFiles,
    title: str,
    scratch: Path,
) -> Json:
    model = ranker(shadow.model())
    pairs = record.patients(own.filter(pl.col("band").is_not_null()), model.outcome)
    found = figures.shadow_figures(model, pairs, title, scratch)
    if not is_same_event(ranker(live.model()).outcome, model.outcome):
        found["notes"].append(f"{title} predicts another outcome; both are judged on the shadow's.")
    if failed := max(0, len(record.patients(own, model.outcome)) - len(pairs)):
        found["notes"].append(
            f"The shadow has no score for {failed:,} patients. Each decision gives its `fault`,"
            " unless it has yet to be scored."
        )
    return found | {"failed": failed}
