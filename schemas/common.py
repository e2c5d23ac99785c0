"""Pieces that several resources share."""

import difflib
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

Item = TypeVar("Item")

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
ALIAS_PATTERN = r"[A-Za-z][A-Za-z0-9._-]{0,63}"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]
Alias = Annotated[str, StringConstraints(pattern=f"^{ALIAS_PATTERN}$")]
Reference = Annotated[
    str,
    StringConstraints(pattern=f"^{NAME_PATTERN}(@{NAME_PATTERN})?$"),
    Field(description="`name@3`, `name@alias`, or `name`, which means `name@live`."),
]
Text = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]
ColumnName = Annotated[Text, StringConstraints(min_length=1)]
# A whole number too long for 64 bits is an id or a code, and as text it keeps its digits.
Cell = Annotated[
    bool | int | float | Text,
    BeforeValidator(lambda cell: str(cell) if type(cell) is int and abs(cell) >= 2**63 else cell),
]
Count = Annotated[int, Field(ge=1, lt=2**31)]


def _zoned(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("give a date such as 2027-01-31")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


Moment = Annotated[datetime, AfterValidator(_zoned)]  # A date is its midnight; no zone is UTC.
InputType = Literal["number", "category", "date", "text"]


class Request(BaseModel):
    """An unknown field is refused, since it is usually a misspelling of one that matters."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="wrap")
    @classmethod
    def _suggest(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """For each unknown field, suggest the known one that is spelled most like it."""
        try:
            return validate(data)
        except ValidationError as error:
            faults: list[InitErrorDetails] = []
            for fault in error.errors():
                message = fault["msg"]
                if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
                    known = [field.alias or name for name, field in cls.model_fields.items()]
                    near = difflib.get_close_matches(str(fault["loc"][0])[:100], known, 1, 0.75)
                    message = "".join(f"Did you mean `{name}`?" for name in near)
                kind = PydanticCustomError(fault["type"], "{message}", {"message": message})
                faults.append({"type": kind, "loc": fault["loc"], "input": fault["input"]})
            raise ValidationError.from_exception_data(error.title, faults) from None


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Page(Reply, Generic[Item]):
    # Pydantic would search the call stack for the source of each `Page[...]`, which slows a start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item]
    next: str | None = Field(description="The `cursor` of the next page, or null on the last.")


class Paging(Request):
    cursor: Annotated[int, Field(ge=0, lt=2**62)] | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class Problem(Reply):
    """An error, as RFC 9457 has it."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    changes: list[dict[str, str]] = []
    """With `needs_confirmation`: what would change, each with a `code` and a `message`."""


class Health(Reply):
    status: str


def plain_fields(request: Request, *names: str) -> dict[str, Any]:
    """These fields, or all, with tuples for lists, as frozen dataclasses hold them."""
    fields = request.model_dump(include=set(names) if names else None)
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }
