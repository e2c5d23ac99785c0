"""The red flags that a data set's columns would suit, asked for before training."""

from pydantic import Field

from schemas.cohorts import About, CohortRows, ColumnMeaning, Columns, Rule
from schemas.common import ColumnName, Reply


class RedFlagRequest(CohortRows):
    """These fields of a `risk` job."""

    inputs: Columns = []
    categorical: Columns = []
    rules: list[Rule] = Field(default=[], max_length=100)
    about: About = About()
    columns: dict[ColumnName, ColumnMeaning] = {}


class RedFlagOffer(Reply):
    red_flags: list[Rule]
    """The usual adult limits that suit the inputs and that `rules` lacks. None is applied."""
