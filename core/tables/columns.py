"""What is known about a stored column."""

from dataclasses import dataclass

from core.state import storable
from core.tables.options import ColumnType, DateOrder


@storable("spelling")
@dataclass(frozen=True)
class Spelling:
    """How a column's cells were written. A model keeps it, to read new cases alike."""

    missing: tuple[str, ...] = ()  # the tokens that the user declared
    decimal: str | None = None
    date_order: DateOrder | None = None
    censored: str | None = None


@storable("profile")
@dataclass(frozen=True)
class Profile:
    missing_share: float = 0.0
    distinct: int | None = None
    # Minimum, quartiles and maximum: numbers, or ISO 8601 text for dates.
    quantiles: tuple[float, ...] | tuple[str, ...] = ()
    top: tuple[tuple[str, int], ...] = ()  # the commonest categories, with their counts


@storable("column")
@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    missing: int
    spelling: Spelling = Spelling()
    profile: Profile = Profile()
    unsettled: str | None = None  # the question to answer before the column can be used
