"""What a representation job asks for."""

from dataclasses import dataclass, field

from core.arrays import Json
from core.tables.table import Exclusion


@dataclass(frozen=True)
class LabelSpec:
    column: str
    weight: float = 1.0  # relative to the other labels


@dataclass(frozen=True, kw_only=True)
class LdrSpec:
    inputs: tuple[str, ...]
    labels: tuple[LabelSpec, ...]
    method: str = "auto"
    dimensions: int | None = None  # by default 5, or all the outputs of an RBF net
    options: Json = field(default_factory=dict)  # see `core.ldr.methods`
    categorical: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    id_column: str | None = None
    group_column: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    seed: int = 0
