"""What a mapping must know of a model's inputs, small enough to keep in the database."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from core.cells.categories import Categories, has_decimals, plain_pair
from core.cells.text import as_written
from core.risk.model import RiskModel
from core.risk.vitals import VITALS, Vital
from schemas.common import Cell
from schemas.hospital.mapping import FhirMapping, FromObservation

_VITALS_BY_CODE = {code: vital for vital in VITALS for code in vital.loinc}


class ModelInput(BaseModel):
    name: str
    type: Literal["number", "category", "date"]
    label: str
    unit: str | None = None  # in the job's words, which need not be UCUM's
    categories: list[str] = []
    meanings: dict[str, str] = {}
    plausible: tuple[float, float] | None = None  # as the job declared
    usual: tuple[float, float, float] | None = None  # a number's 5th, 50th and 95th percentiles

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
            )
        )
    return described
