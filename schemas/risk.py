"""Jobs that train, evaluate or study risk models."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from schemas.cohorts import (
    About,
    BandSettings,
    Baselines,
    ColumnMeaning,
    Columns,
    DatasetJob,
    FollowUp,
    FollowUpChanges,
    Seed,
)
from schemas.common import Cell, ColumnName, Count, Name, Reference, Request
from schemas.scoring import Leniency


class AutoOptions(Request):
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds to spend on training. The result then depends on the machine's speed."""


class AdditiveOptions(AutoOptions):
    most_inputs: int | None = Field(default=None, ge=1, le=100)
    """Keep only so many of the inputs. All the readings of one name are one input."""


class RankpropOptions(Request):
    task_weight: float | None = Field(default=None, ge=0, lt=1)
    """The paper's λ: how much each extra task counts beside the outcome."""
    hidden: int | None = Field(default=None, ge=1, le=4096)
    epochs: int | None = Field(default=None, ge=1, le=10_000)


class NetOptions(RankpropOptions):
    loss: Literal["cross_entropy", "squared_error", "pairwise", "soft_rank"] | None = None
    balance: Literal["none", "weights", "subsample"] | None = None


class KernelOptions(Request):
    task_weight: float | None = Field(default=None, ge=0, le=1)
    """The paper's λ. 0 is single-task learning."""
    kernel_width: float | None = Field(default=None, ge=0.1, le=100)
    steps: int | None = Field(default=None, ge=0, le=10_000)
    loss: Literal["soft_rank", "smooth_rank", "squared_error"] | None = None
    neighbours: int | None = Field(default=None, ge=1, le=10_000)
    """Predict from this many nearest cases, rather than from all."""


OPTIONS: dict[str, type[Request]] = {
    "auto": AutoOptions,
    "additive": AdditiveOptions,
    "rankprop": RankpropOptions,
    "net": NetOptions,
    "kernel": KernelOptions,
}


class CohortJob(DatasetJob):
    """A job that learns an outcome from inputs."""

    outcome: ColumnName
    positive: list[Cell] = []
    """The outcome's values that are the event. Not needed for 0/1, true/false or yes/no."""
    inputs: Columns = []
    """The columns known at the decision. With a `timeline`, there may be none."""
    extra_tasks: Columns = []
    """Columns known only later. They teach the model, and are never its inputs."""
    categorical: Columns = []
    """Number columns that are codes."""
    texts: Columns = []
    """Those of the `inputs` that are read as words, such as the complaint or a list of codes."""
    id_column: ColumnName | None = None
    group_column: ColumnName | None = None
    """Rows of one group, such as one patient, stay on one side of every split."""
    time_column: ColumnName | None = None
    """Validate on later rows."""
    method: str
    options: dict[str, Any] = {}
    """By method. One that is left out or null has the method's default."""
    metric: Literal["auroc", "average_precision", "lowest_risk_rate"] = "auroc"
    lowest_risk_fraction: float = Field(default=0.3, gt=0, lt=1)
    """The fraction whose event rate `lowest_risk_rate` is."""
    seed: Seed = 0

    @field_validator(
        "options",
        mode="plain",
        json_schema_input_type=(
            AutoOptions | AdditiveOptions | RankpropOptions | NetOptions | KernelOptions
        ),
    )
    @classmethod
    def _fit_the_method(cls, options: Any, info: ValidationInfo) -> dict[str, Any]:
        if "method" not in info.data:  # It was invalid, which is reported by itself.
            return {}
        return OPTIONS[info.data["method"]].model_validate(options).model_dump(exclude_none=True)


class RiskJob(CohortJob, BandSettings):
    kind: Literal["risk"]
    model: Name
    follow_up: FollowUp | None = None
    method: Literal["auto", "additive", "rankprop", "net", "kernel"] = "auto"
    subgroups: Annotated[Columns, Field(max_length=20)] = []
    """Columns by which the report breaks its figures down."""
    baselines: Baselines = []
    """The scores in use, which the report sets beside the model."""
    compare_without_extra_tasks: bool = True
    """Report what the extra tasks gained, which may take a second training."""
    about: About = About()
    columns: dict[ColumnName, ColumnMeaning] = {}


class StudyJob(CohortJob):
    """The paper's two experiments. Whatever is left out adapts to the cohort."""

    kind: Literal["study"]
    method: Literal["kernel", "net", "rankprop"] = "kernel"
    trials: int = Field(default=20, ge=3, le=200)
    size: Count | None = None
    """Training and halt rows for the curve against λ."""
    sizes: list[Count] = Field(default=[], max_length=12)
    task_weights: list[float] = Field(default=[], max_length=12)
    """The values of λ to try."""


class EvaluateJob(DatasetJob, Leniency):
    kind: Literal["evaluate"]
    model: Reference
    compare: list[Reference] = Field(default=[], max_length=10)
    """Other versions to set beside it on the same rows."""
    baselines: Baselines = []
    """The scores in use, likewise. Training's are not carried over."""
    outcome: ColumnName | None = None
    """With `positive` and `group_column`: as in training, unless given."""
    positive: list[Cell] = []
    follow_up: FollowUpChanges | None = None
    group_column: ColumnName | None = None
    training_exclusions: bool = True
    """Also apply training's exclusions, except on columns that this job's `exclude` names."""
    subgroups: Annotated[Columns, Field(max_length=20)] = []
