"""What a mapping must know of a model's inputs, small enough to keep in the database."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from core.cells.categories import Categories, has_decimals, plain_pair
from core.cells.text import as_written
from core.evidence.ordinary import Ordinary
from core.inputs.kinds.series import Series
from core.risk.model import RiskModel
from core.risk.vitals import VITALS, Vital
from core.tables.timeline import TimeUnit
from schemas.common import Cell, InputType
from schemas.hospital.mapping import FhirMapping, FromObservation

ALL_HOURS = 1_000_000  # the window of a series that has no times

_VITALS_BY_CODE = {code: vital for vital in VITALS for code in vital.loinc}


class ModelTimeline(BaseModel):
    """The parts of a model's `Recipe` that say how a case's times are written."""

    decision: str
    unit: TimeUnit | None = None  # None where times are dates
    origin: float | None = None
    usual_decision: float | None = None
    # In hours: how long training's records had run at the decision.
    shortest: float
    longest: float


class SeriesInput(BaseModel):
    timeline: ModelTimeline
    holds: Literal["numbers", "categories", "events"]
    # In hours.
    window: float
    reach: float  # how far back readings are wanted, since those beyond the window show a late stay
    stale_after: float
    timeless: bool = False
    by_date: bool = False
    usual_count: float = 0  # of readings in the window, for a typical patient who has any

    @property
    def is_event(self) -> bool:
        return self.holds == "events"


class ModelInput(BaseModel):
    name: str
    type: InputType
    label: str
    unit: str | None = None  # in the job's words, which need not be UCUM's
    categories: list[str] = []
    meanings: dict[str, str] = {}
    plausible: tuple[float, float] | None = None  # as the job declared
    usual: tuple[float, float, float] | None = None  # a number's 5th, 50th and 95th percentiles
    series: SeriesInput | None = None  # None for a cohort's column

    @property
    def key(self) -> str:
        """Tells a series from a cohort's column of the same name."""
        return f"{self.name}\0readings" if self.series else self.name

    @property
    def is_event(self) -> bool:
        return self.series is not None and self.series.is_event

    @property
    def is_text(self) -> bool:
        return self.type == "text"

    def category(self, cell: Cell) -> str | None:
        labels = self.categories
        place = Categories(labels, not has_decimals(labels), numbers=False).find(as_written(cell))
        return None if place is None else labels[place]

    @property
    def yes_and_no(self) -> tuple[Cell, Cell] | None:
        """The values that meant present and absent in training, or None if that is unclear."""
        if self.type == "number":
            is_flag = self.usual and {self.usual[0], self.usual[2]} <= {0, 1}
            # A column of ones may be the common half of a 1/2 code.
            return (1, 0) if is_flag and self.usual != (1, 1, 1) else None
        pair = plain_pair(self.categories)
        return (pair[1], pair[0]) if pair else None


class Mapped(BaseModel):
    """A mapping in force, with the inputs that it was checked against."""

    revision: int
    mapping: FhirMapping
    inputs: list[ModelInput]

    @property
    def timeline(self) -> ModelTimeline | None:
        return next((item.series.timeline for item in self.inputs if item.series), None)

    @property
    def observed(self) -> list[tuple[ModelInput, FromObservation]]:
        """The inputs that come from Observations, each with its source."""
        pairs = ((item, self.mapping.inputs[item.name]) for item in self.inputs)
        return [(item, source) for item, source in pairs if isinstance(source, FromObservation)]


def vital_of(source: FromObservation) -> Vital | None:
    return next((_VITALS_BY_CODE[code] for code in source.loinc if code in _VITALS_BY_CODE), None)


def model_inputs(model: RiskModel) -> list[ModelInput]:
    described = []
    for wording, ordinary in zip(model.wordings, model.ordinary, strict=True):
        item, values, usual = wording.input, ordinary.values, None
        if item.has_unit and len(values):
            middle = np.searchsorted(ordinary.shares.cumsum(), ordinary.shares.sum() / 2)
            usual = (float(values[0]), float(values[middle]), float(values[-1]))
        described.append(
            ModelInput(
                name=item.name,
                type=item.type,
                label=wording.label,
                unit=wording.meaning.unit,
                categories=list(item.categories),
                meanings=wording.meaning.values,
                plausible=wording.meaning.range,
                usual=usual,
                series=_series_input(item, ordinary) if isinstance(item, Series) else None,
            )
        )
    return described


def _series_input(item: Series, ordinary: Ordinary) -> SeriesInput:
    recipe, count = item.recipe, 0.0
    if "count" in item.summaries and ordinary.further is not None and len(ordinary.values):
        counts = ordinary.further[:-1, item.summaries.index("count")]
        count = float(np.median(np.nan_to_num(counts)))
    window = ALL_HOURS if item.timeless else item.window
    return SeriesInput(
        timeline=ModelTimeline(
            decision=recipe.decision,
            unit=recipe.clock.unit,
            origin=recipe.origin,
            usual_decision=recipe.usual_decision,
            shortest=recipe.shortest,
            longest=recipe.longest,
        ),
        holds=item.holds,
        window=window,
        reach=window if item.holds == "events" else max(window, recipe.reach),
        stale_after=window if item.timeless else item.stale_after,
        timeless=item.timeless,
        by_date=item.by_date,
        usual_count=count,
    )
