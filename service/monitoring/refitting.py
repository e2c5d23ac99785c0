"""From the record to a better model: a recalibration, or a data set to train on."""

from dataclasses import dataclass, replace
from pathlib import Path

from core.arrays import Json
from core.cells.text import name_key
from core.errors import InputError
from core.inputs.batch import CaseOptions
from core.inputs.description import recipe_of, split_inputs
from core.monitoring.patients import open_cells, outcome_columns, settled, write_cells
from core.progress import Progress
from core.risk import revision
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.judged import FollowUpChanges
from core.risk.model import RiskModel
from core.risk.spec import About
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from core.timeline.records import FIELD
from schemas.common import plain_fields
from schemas.datasets import DatasetOptions
from schemas.models import RecalibrationRequest, Revision
from schemas.monitoring import RecordRows
from service.datasets.intake import take_in
from service.datasets.records import NewDataset
from service.lifecycle.drafts import Draft
from service.lifecycle.revision_notes import recalibration_changes
from service.lifecycle.revisions import NO_DATASET, store_revision
from service.models.files import ModelFiles
from service.models.types import ranker
from service.models.versions import Version
from service.monitoring.record import open_record
from service.reports.origin import UNKNOWN
from service.specs import public_rule
from service.storage.stores import Stores
from service.storage.tables import now

DECIDED_AT = "decided_at"
_READING = ("time", "name", "value")


@dataclass(frozen=True)
class Export:
    """The patients who can be judged, with the inputs that were recorded for them."""

    cohort: Path
    readings: Path | None
    timeline: Json  # the fields of a job's `timeline`
    first: str
    last: str


def recalibrate(stores: Stores, version: Version, request: RecalibrationRequest) -> Draft:
    """Evaluate the version on the record, and refit it to that evaluation."""
    assert request.record is not None
    files = ModelFiles.stored(stores.blobs, version.location)
    model = ranker(files.model())
    with stores.scratch.folder() as scratch:
        export = _export(stores, version, model, request.record, scratch)
        table = open_cells(export.cohort)
        if export.readings:
            tables = [(open_cells(export.readings), TimelineSpec(**export.timeline))]
            table = with_readings(table, tables, recipe_of(model.inputs))
        names = {column.name for column in table.columns}
        subgroups = [section["column"] for section in files.report()["subgroups"]]
        follow_up = model.outcome.follow_up
        spec = EvaluationSpec(
            positive=model.outcome.positive,
            follow_up=FollowUpChanges(unit=follow_up.unit) if follow_up else None,
            training_exclusions=False,
            subgroups=tuple(name for name in subgroups if name in names),
            cases=CaseOptions(absent="missing", invalid="flag"),
        )
        candidate = Candidate(version.reference, model, files.validation())
        evaluated = evaluate([candidate], table, spec, Progress())
    period = {"column": DECIDED_AT, "first": export.first, "last": export.last}
    origin = UNKNOWN.model_dump(mode="json") | {"period": period, "exclusions": []}
    report: Json = evaluated.report | {"origin": origin}
    report["notes"].append("These are the patients in the model's record of decisions.")
    validation = replace(evaluated.validation, dataset=NO_DATASET, places=None)
    about = About(**plain_fields(request.about)) if request.about else None
    revised = revision.recalibrate(model, validation, report, about)
    changes = recalibration_changes(model, revised.model, report)
    made = Revision(kind="recalibration", changes=changes)
    return store_revision(stores, files, version.reference, revised, made)


def make_datasets(
    stores: Stores, version: Version, rows: RecordRows
) -> tuple[list[NewDataset], Json]:
    """The cohort, and any readings. Also a job that trains on them, less their ids."""
    model = ranker(ModelFiles.stored(stores.blobs, version.location).model())
    made = []
    with stores.scratch.folder() as scratch:
        export = _export(stores, version, model, rows, scratch)
        for noun, path in (("decisions", export.cohort), ("readings", export.readings)):
            if path:
                name = f"{version.name} {noun} {now():%Y-%m-%d}"
                options = DatasetOptions(name=name, decimal=".")
                made.append(take_in(stores, path, path.parent, options, None))
    return made, _job(version, model, export)


def _export(
    stores: Stores, version: Version, model: RiskModel, rows: RecordRows, scratch: Path
) -> Export:
    flat, recipe = split_inputs(model.inputs)[0], recipe_of(model.inputs)
    needed = [item.name for item in flat] + ([recipe.decision, FIELD] if recipe else [])
    known = [*needed, *filter(None, [model.group_column])]
    spelt, key = {name_key(name): name for name in known}, model.id_column or "id"
    with open_record(stores.database, version.name, rows) as record:
        patients = record.patients(record.decisions, model.outcome)
        patients = patients[settled(patients)]
        cases = [
            {spelt.get(name_key(name), name): cell for name, cell in inputs.items()}
            for inputs in record.inputs(patients["serial"].to_list())
        ]
    # Another version's decision may lack an input, which is not the same as not measured.
    usable = [place for place, case in enumerate(cases) if case.keys() >= {*needed}]
    if not usable:
        raise InputError(
            "not_matured",
            f"No decision has an outcome, a month that has matured, and every input of"
            f" {version.reference}. See `wardrank record performance {version.name}`.",
        )
    patients, cases = patients[usable], [cases[place] for place in usable]
    ids, times = patients["case_id"].to_list(), patients["at"].dt.strftime("%FT%TZ").to_list()
    lists = [case.pop(FIELD, None) for case in cases]
    names = dict.fromkeys(name for case in cases for name in case)
    columns = {key: ids, DECIDED_AT: times}
    columns |= {name: [case.get(name) for case in cases] for name in names if name != key}
    cohort = write_cells(columns | outcome_columns(patients, model.outcome), scratch)
    if not recipe:
        return Export(cohort, None, {}, times[0][:7], times[-1][:7])
    pairs = [
        (id, reading)
        for id, given in zip(ids, lists, strict=True)
        for reading in (given if isinstance(given, list) else ())
        if isinstance(reading, dict)
    ]
    readings = {key: [id for id, _ in pairs]}
    readings |= {name: [reading.get(name) for _, reading in pairs] for name in _READING}
    timeline = {name: name for name in _READING} | {"key": key, "decision": recipe.decision}
    clock = {"unit": recipe.clock.unit, "zone": recipe.clock.zone}
    timeline |= {name: value for name, value in clock.items() if value}
    return Export(cohort, write_cells(readings, scratch), timeline, times[0][:7], times[-1][:7])


def _job(version: Version, model: RiskModel, export: Export) -> Json:
    flat, settings = split_inputs(model.inputs)[0], model.bands.settings
    outcome = model.outcome.description
    return {
        "kind": "risk",
        "model": version.name,
        "outcome": outcome["column"],
        "positive": outcome["positive"],
        "inputs": [item.name for item in flat],
        "texts": [item.name for item in flat if item.reads_words],
        "categorical": [i.name for i in flat if i.type == "category" and i.stored_as != "category"],
        "id_column": model.id_column or "id",
        "low_risk_rate": settings.low_risk_rate,
        "high_risk_share": settings.high_risk_share,
        "high_risk_probability": settings.high_risk_probability,
        "rules": [public_rule(rule).model_dump(by_alias=True) for rule in settings.rules],
        "about": vars(model.about),
        "columns": {name: vars(meaning) for name, meaning in model.columns.items()},
        **({"method": version.public.method} if version.public.kind == "risk" else {}),
        **({"follow_up": outcome["follow_up"]} if outcome["follow_up"] else {}),
        **({"timeline": export.timeline} if export.timeline else {}),
    }
