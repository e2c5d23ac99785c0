"""New versions of a risk model that need no retraining. A child process makes them."""

from dataclasses import replace

from core.errors import InputError
from core.risk import revision
from core.risk.spec import About
from schemas.cohorts import BandSettings
from schemas.common import plain_fields
from schemas.models import RecalibrationRequest, RecalibrationRows, Revision
from service.lifecycle.drafts import Draft, store_model
from service.lifecycle.origins import table_if_stored, with_exclusions
from service.lifecycle.revision_notes import band_changes, recalibration_changes
from service.models.files import ModelFiles, read_evaluation_report, read_validation
from service.models.types import summarise, with_ranker
from service.models.versions import Version
from service.specs import band_settings
from service.storage.stores import Stores
from service.storage.tables import jobs

NO_DATASET = "(record)"  # The rows are not kept, so a later rule cannot be counted on them.


def change_bands(stores: Stores, version: Version, changes: BandSettings) -> Draft:
    """Settings that `changes` does not mention stay as they were."""
    files, reference = ModelFiles.stored(stores.blobs, version.location), version.reference
    model, validation = with_exclusions(stores, files), files.validation()
    given, before = vars(band_settings(changes)), model.bands.settings
    named = set(changes.model_fields_set)
    if (
        "high_risk_probability" in named
        and before.high_risk_probability
        and not before.high_risk_share
    ):
        named.add("high_risk_share")  # Taking the probability away must not leave nobody high.
    settings = replace(before, **{name: given[name] for name in named})
    report, dataset = files.report(), validation.dataset or files.summary["dataset"]
    job = (report.get("origin") or {}).get("job")  # training's, or a recalibration's evaluation
    with table_if_stored(stores, dataset, job, model) as table:
        revised = revision.revise_bands(model, validation, report, settings, table)
    made = Revision(kind="bands", changes=band_changes(model, revised.model))
    return store_revision(stores, files, reference, revised, made)


def recalibrate(stores: Stores, version: Version, request: RecalibrationRequest) -> Draft:
    files, reference = ModelFiles.stored(stores.blobs, version.location), version.reference
    evaluation = request.evaluation or ""
    job = stores.database.find(jobs, evaluation, "job")
    if (job.kind, job.state, job.request.get("model")) != ("evaluate", "succeeded", reference):
        raise InputError(
            "not_an_evaluation", f"Job {evaluation} is not a finished evaluation of {reference}."
        )

    def read(name: str) -> bytes:
        return stores.blobs.read(f"{job.folder}/{name}")

    model, validation = with_exclusions(stores, files), read_validation(read)
    about = About(**plain_fields(request.about)) if request.about else None
    with table_if_stored(stores, job.dataset, job.id, model) as table:
        report = read_evaluation_report(read)
        revised = revision.recalibrate(model, validation, report, about, table)
    changes = recalibration_changes(model, revised.model, report)
    made = Revision(kind="recalibration", changes=changes)
    return store_revision(stores, files, reference, revised, made)


def store_revision(
    stores: Stores, files: ModelFiles, reference: str, revised: revision.Revised, made: Revision
) -> Draft:
    model = with_ranker(files.model(), revised.model)
    lineage = {
        "derived_from": reference,
        "revision": made,
        "recalibrated_on": _recalibration_rows(revised),
        "imported": False,
    }
    summary = files.summary | summarise(model, revised.report) | lineage
    return store_model(stores, model, summary, revised.report, revised.validation, files.points())


def _recalibration_rows(revised: revision.Revised) -> RecalibrationRows | None:
    """A change of bands keeps its parent's validation, and so these rows too."""
    if revised.report["source"] != "recalibration":
        return None
    dataset = revised.validation.dataset
    is_record = dataset == NO_DATASET
    return RecalibrationRows(
        source="record" if is_record else "evaluation",
        dataset=None if is_record else dataset,
        job=(revised.report.get("origin") or {}).get("job"),
        rows=len(revised.validation.score),
    )
