"""What a risk job asks for."""

from dataclasses import dataclass, field, replace
from typing import Literal

from core.arrays import Json
from core.errors import InputError
from core.formats.state import storable
from core.ranking.metrics import Metric
from core.risk.follow_up import FollowUp
from core.risk.rules import Rule
from core.tables.table import Exclusion, Value


@storable("about")
@dataclass(frozen=True)
class About:
    """What a probability means, in words."""

    outcome: str | None = None
    horizon: str | None = None
    population: str | None = None

    def within(self, follow_up: FollowUp | None) -> "About":
        """A follow-up's first horizon says when, whatever words were given."""
        return replace(self, horizon=follow_up.words(follow_up.horizons[0])) if follow_up else self


@storable("column_meaning")
@dataclass(frozen=True)
class ColumnMeaning:
    """How people know a column."""

    label: str | None = None
    unit: str | None = None
    values: dict[str, str] = field(default_factory=dict)  # a code's name in words
    range: tuple[float, float] | None = None
    direction: str | None = None  # `raises` or `lowers`, where risk may follow it only that way


@storable("band_settings")
@dataclass(frozen=True)
class BandSettings:
    """What the site decides about bands. They can change without retraining."""

    low_risk_rate: float | None = None
    high_risk_share: float = 0.1
    rules: tuple[Rule, ...] = ()
    high_risk_probability: float | None = None  # a case is high by this or by the share

    def __post_init__(self) -> None:
        if self.low_risk_rate is not None and not 0 < self.low_risk_rate < 1:
            raise InputError(
                "invalid_band", "`low_risk_rate` must lie between 0 and 1: 0.03 means 3%."
            )
        if not 0 <= self.high_risk_share < 1:
            raise InputError(
                "invalid_band", "`high_risk_share` must be at least 0 and below 1: 0.1 means 10%."
            )
        probability = self.high_risk_probability
        if probability is not None and not (self.low_risk_rate or 0) < probability < 1:
            raise InputError(
                "invalid_band",
                "`high_risk_probability` must be below 1, and above any `low_risk_rate`: 0.3 means"
                " 30%.",
            )


@dataclass(frozen=True)
class Baseline:
    """A column that holds a score in use."""

    column: str
    riskier: Literal["higher", "lower"]
    levels: tuple[Value, ...] = ()  # all of them, from lowest to highest
    no_score: tuple[Value, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RiskSpec:
    outcome: str
    inputs: tuple[str, ...]
    positive: tuple[Value, ...] = ()  # may be empty where the outcome is plainly binary
    follow_up: FollowUp | None = None
    extra_tasks: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    id_column: str | None = None
    group_column: str | None = None
    time_column: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    method: str = "auto"
    options: Json = field(default_factory=dict)
    metric: Metric = field(default_factory=Metric)
    seed: int = 0
    low_risk_rate: float | None = None
    high_risk_share: float = 0.1
    high_risk_probability: float | None = None
    rules: tuple[Rule, ...] = ()
    subgroups: tuple[str, ...] = ()
    baselines: tuple[Baseline, ...] = ()
    compare_without_extra_tasks: bool = True  # trains a second time, for the report alone
    about: About = field(default_factory=About)
    columns: dict[str, ColumnMeaning] = field(default_factory=dict)

    @property
    def bands(self) -> BandSettings:
        return BandSettings(
            self.low_risk_rate, self.high_risk_share, self.rules, self.high_risk_probability
        )
