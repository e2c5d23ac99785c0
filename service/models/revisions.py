"""New versions of a risk model that need no retraining. A child process makes them."""

from dataclasses import replace

from core.errors import InputError
from core.risk import revision
from schemas.cohorts import BandSettings
from service.jobs.records import find_job
from service.kinds.specs import band_settings
from service.models.files import ModelFiles, read_evaluation_report, read_validation, store_model
from service.models.registry import Draft
from service.models.types import ranker, summarise, with_ranker
from service.storage.stores import Stores


def change_bands(stores: Stores, files: ModelFiles, reference: str, changes: BandSettings) -> Draft:
    """Settings that `changes` does not mention stay as they were."""
    model = ranker(files.model())
    given = vars(band_settings(changes))
    settings = replace(
        model.bands.settings, **{name: given[name] for name in changes.model_fields_set}
    )
    revised = revision.revise_bands(model, files.validation(), files.report(), settings)
    return _store(stores, files, reference, revised)


def recalibrate(stores: Stores, files: ModelFiles, reference: str, evaluation: str) -> Draft:
    job = find_job(stores, evaluation)
    if (job.kind, job.state, job.request.get("model")) != ("evaluate", "succeeded", reference):
        raise InputError(
            "not_an_evaluation", f"Job {evaluation} is not a finished evaluation of {reference}."
        )

    def read(name: str) -> bytes:
        return stores.blobs.read(f"{job.folder}/{name}")

    model = ranker(files.model())
    revised = revision.recalibrate(model, read_validation(read), read_evaluation_report(read))
    return _store(stores, files, reference, revised)


def _store(stores: Stores, files: ModelFiles, reference: str, revised: revision.Revised) -> Draft:
    model = with_ranker(files.model(), revised.model)
    summary = files.summary | summarise(model, revised.report) | {"derived_from": reference}
    return store_model(stores, model, summary, revised.report, revised.validation, files.points())
