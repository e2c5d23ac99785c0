"""Jobs."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from schemas.cohorts import DatasetJob
from schemas.common import Name, Paging, Reference, Reply
from schemas.representations import LdrJob, TransferJob
from schemas.risk import EvaluateJob, RiskJob, StudyJob
from schemas.scoring import Action, CaseOptions

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
TableFormat = Literal["csv", "xlsx", "parquet"]


class ScoreJob(DatasetJob, CaseOptions):
    kind: Literal["score"]
    model: Reference
    action: Action | None = None
    """By default what the model is for: `rank`, `embed` or `classify`."""
    formats: list[TableFormat] | None = Field(default=None, min_length=1)
    """By default all three, but xlsx only up to 100,000 rows."""
    monitor: bool = True
    """False keeps recorded decisions out of live performance and alerts, as suits past patients."""


JobRequest = Annotated[
    RiskJob | LdrJob | TransferJob | StudyJob | EvaluateJob | ScoreJob, Field(discriminator="kind")
]
JOB_KINDS = {
    get_args(request.model_fields["kind"].annotation)[0]
    for request in get_args(get_args(JobRequest)[0])
}


class JobQuery(Paging):
    state: JobState | None = None
    evaluates: Name | None = None
    """Only the evaluations of this model's versions."""


class JobError(Reply):
    code: str
    detail: str


class JobModel(Reply):
    name: str
    version: int | None
    """Set when the job succeeds."""


class Job(Reply):
    id: str
    kind: str
    state: JobState
    progress: float
    stage: str
    curve: list[float]
    """One fold's held-out error after each epoch or, for `auto`, after each member."""
    attempts: int
    cautions: list[str]
    """What was found at submission, and does not stop the job."""
    error: JobError | None
    result: dict[str, Any] | None
    model: JobModel | None
    files: list[str]
    dataset: str
    request: dict[str, Any]
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
