"""Jobs that learn a representation, or a new label on one."""

from typing import Literal

from pydantic import Field

from schemas.cohorts import About, BandCuts, ColumnMeaning, Columns, DatasetJob, Exclusion, Seed
from schemas.common import Cell, ColumnName, Count, Name, Reference, Request


class Label(Request):
    column: ColumnName
    weight: float = Field(default=1, gt=0)
    """Relative to the other labels'."""


class LdrOptions(Request):
    """One that is left out or null has the method's default."""

    hidden: int | None = Field(default=None, ge=0, le=512)
    """For `mlp` and `auto`: a wide layer before the narrow one. 0 is the paper's net."""
    centres: int | None = Field(default=None, ge=2, le=2000)
    """For `rbf` and `auto`."""
    landmarks: int | None = Field(default=None, ge=10, le=2000)
    map: Literal["nonmetric", "metric"] | None = None


class RepresentationJob(DatasetJob):
    model: Name
    id_column: ColumnName | None = None
    group_column: ColumnName | None = None
    seed: Seed = 0


class LdrJob(RepresentationJob):
    kind: Literal["ldr"]
    inputs: Columns = []
    labels: list[Label] = Field(min_length=1, max_length=100)
    method: Literal["auto", "mlp", "rbf", "linear"] = "auto"
    dimensions: Count | None = None
    options: LdrOptions = LdrOptions()
    categorical: Columns = []
    texts: Columns = []
    """Those of the `inputs` that are read as words."""


class TransferJob(RepresentationJob, BandCuts):
    kind: Literal["transfer"]
    base: Reference
    """The model whose representation, and whose inputs, are used."""
    label: ColumnName
    positive: list[Cell] = []
    """Which of two classes is the event, for a model that can also rank."""
    holdout: list[Exclusion] = Field(default=[], max_length=100)
    """Rows kept out of training to compare on. Without any, the comparison is cross-validated."""
    about: About = About()
    columns: dict[ColumnName, ColumnMeaning] = {}
