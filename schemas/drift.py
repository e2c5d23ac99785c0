"""Recent patients beside those of training."""

from typing import Literal

from schemas.common import Reply
from schemas.figures import Band, InputHeading

DriftStatus = Literal["stable", "shifted", "drifted"]


class DriftBin(Reply):
    value: str
    training: float | None
    """Null where it stands for fewer than 10 rows."""
    recent: float


class ScoreDrift(Reply):
    status: DriftStatus
    psi: float
    """The population stability index, less what chance adds to it."""
    bins: list[DriftBin]


class MissingShares(Reply):
    training: float
    recent: float


class InputDrift(InputHeading, ScoreDrift):
    missing_share: MissingShares
    message: str | None


class DriftReport(Reply):
    status: DriftStatus | Literal["too_few_cases"]
    cases: int
    """Repeats included."""
    patients: int
    """An estimate of how many different patients those were."""
    score: ScoreDrift | None
    bands: dict[Band, float]
    """Each band's share of the patients whom this version ranked; empty until there are 30."""
    inputs: list[InputDrift]
    """Worst first."""
