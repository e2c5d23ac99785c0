"""What a transfer job asks for."""

from dataclasses import dataclass, field

from core.risk.spec import About, ColumnMeaning
from core.tables.table import Exclusion, Value


@dataclass(frozen=True, kw_only=True)
class TransferSpec:
    """The inputs are the base model's."""

    label: str
    # Which of two classes is the event. Without it, only a plainly binary label gives ranks.
    positive: tuple[Value, ...] = ()
    id_column: str | None = None
    group_column: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    # Rows kept out of training to compare on. Without any, the comparison is cross-validated.
    holdout: tuple[Exclusion, ...] = ()
    seed: int = 0
    # For a model that ranks, as in a risk job.
    low_risk_rate: float | None = None
    high_risk_share: float = 0.1
    high_risk_probability: float | None = None
    about: About = field(default_factory=About)
    columns: dict[str, ColumnMeaning] = field(default_factory=dict)
