"""Checking and running a job, which child processes do.

The kinds of job are imported inside each function, to keep the training code out of the API.
"""

from dataclasses import dataclass
from pathlib import Path

from core.arrays import Json
from service.lifecycle.drafts import Draft
from service.storage.stores import Stores
from service.subprocesses.progress import task_progress

KINDS_MODULE = "service.jobs.kinds.registry"


@dataclass(frozen=True)
class Checked:
    request: Json  # as it is stored, with its aliases resolved
    cautions: list[str]
    makes: str | None  # the name of its model


@dataclass(frozen=True)
class Finished:
    """What to write in the row of a job that succeeded. Its files are already stored."""

    result: Json
    draft: Draft | None
    folder: str | None
    files: list[str]
    curve: list[float]


def check_job(stores: Stores, request: Json) -> Checked:
    from service.jobs.kinds import registry

    with stores.scratch.folder() as scratch:
        return registry.check(stores, scratch, request)


def run_job(stores: Stores, id: str, request: Json, scratch: Path) -> Finished:
    from service.jobs.kinds import registry

    return registry.run(stores, scratch, id, request, task_progress.get())
