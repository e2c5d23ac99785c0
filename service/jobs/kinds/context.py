"""What a kind of job is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import polars as pl

from core.arrays import Json
from core.errors import InputError
from core.inputs.description import recipe_of
from core.progress import Progress
from core.risk.validation import Validation
from core.tables.table import Table
from schemas.cohorts import Timeline
from schemas.common import Request
from service.datasets.records import OpenDataset, find_dataset, open_dataset
from service.datasets.timelines import open_timeline
from service.lifecycle.drafts import Draft, store_model
from service.models.cost import warm_up
from service.models.files import ModelFiles
from service.models.types import Model, summarise
from service.models.versions import Version, read_versions
from service.reports.origin import job_origin
from service.storage.retry import retry_outages
from service.storage.stores import Stores

KindRequest = TypeVar("KindRequest", bound=Request)


@dataclass(frozen=True)
class Product:
    result: Json
    draft: Draft | None = None
    files: dict[str, Path | bytes] = field(default_factory=dict)
    private_files: dict[str, bytes] = field(default_factory=dict)  # kept, but not for download


def headline(report: Json) -> Json:
    """The parts of a report that are repeated in the job's result."""
    cohort = report.get("cohort", {})
    return {name: cohort[name] for name in ("rows", "events", "dropped") if name in cohort} | {
        name: report[name] for name in ("auroc", "leaks", "findings") if name in report
    }


@dataclass(frozen=True)
class JobContext:
    stores: Stores
    scratch: Path
    dataset_id: str
    timeline: Sequence[Timeline] = ()
    job: str = ""  # none yet while a submission is checked
    cautions: list[str] = field(default_factory=list)  # that checking has come across

    @cached_property
    def dataset(self) -> OpenDataset:
        return open_dataset(self.stores, self.dataset_id, self.scratch)

    @property
    def table(self) -> Table:
        return self.dataset.table

    def cohort(self, reader: Model | None = None) -> Table:
        """The table with its readings: to train on, or for a trained model to read."""
        recipe = recipe_of(reader.inputs) if reader else None
        if self.timeline and reader and not recipe:
            raise InputError("no_timeline", "This model reads no readings. Leave out `timeline`.")
        return open_timeline(self.stores, self.table, self.timeline, recipe, self.scratch)

    def model(self, reference: str) -> tuple[Version, ModelFiles]:
        def find() -> Version:
            with self.stores.database.snapshot() as connection:
                return read_versions(connection).find(reference)

        version = retry_outages(find, self.stores.retry_seconds)  # Training may be over by now.
        return version, ModelFiles.stored(self.stores.blobs, version.location)

    def _hashes(self) -> set[str]:
        readings = (find_dataset(self.stores, item.dataset) for item in self.timeline)
        return {self.dataset.sha256, *(row.sha256 for row in readings)}

    def store(
        self,
        model: Model,
        method: str,
        report: Json,
        validation: Validation | None = None,
        points: pl.DataFrame | None = None,
        base: Version | None = None,
        rows: pl.DataFrame | None = None,
    ) -> Draft:
        warm_up(model)  # A new installation compiles the scoring loops here, and not in a request.
        held = (
            retry_outages(self._hashes, self.stores.retry_seconds) if model.holds_cases else set()
        )
        if base and model.holds_cases:
            held.update(base.public.holds_cases_of)
        origin = {
            "method": method,
            "dataset": self.dataset.id,
            "dataset_sha256": self.dataset.sha256,
            "job": self.job,
            "derived_from": base and base.reference,
            "holds_cases_of": sorted(held),
        }
        summary = summarise(model, report) | origin
        validation = validation and replace(validation, dataset=self.dataset.id)
        report_origin = job_origin(self.stores, self.job, self.table)
        report = report | {"origin": report_origin.model_dump(mode="json")}
        return store_model(self.stores, model, summary, report, validation, points, rows)


@dataclass(frozen=True)
class Kind(Generic[KindRequest]):
    # Raises any error that can be known before the job runs. Returns the request with its aliases
    # and defaults resolved, so that a later promotion cannot change what the job does.
    check: Callable[[JobContext, KindRequest], KindRequest]
    run: Callable[[JobContext, KindRequest, Progress], Product]
    makes_model: bool = False
    cautions: Callable[[JobContext, KindRequest], list[str]] | None = None  # called after `check`
