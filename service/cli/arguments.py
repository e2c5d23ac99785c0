"""Arguments that several commands take."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from core.cells.options import Limits
from core.errors import InputError
from core.reading.json_text import parse_json
from service.errors import SetupError
from wardrank.connection import given as given


def existing_file(help: str) -> Any:
    return typer.Argument(exists=True, dir_okay=False, help=help)


def listed(help: str) -> Any:
    return typer.Option(help=f"{help} Separate with commas, or repeat.")


Yes = Annotated[bool, typer.Option("--yes", "--confirm", "-y", help="Go ahead without asking.")]
ModelArgument = Annotated[str, typer.Argument(help="name, name@3 or name@alias.")]
DatasetArgument = Annotated[str, typer.Argument(help="A data set's id or name.")]
JobFields = Annotated[
    str | None, typer.Option("--job", help="Any of the job's fields: JSON, or a file.")
]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1254.")]
Separator = Annotated[str | None, typer.Option(help="The character between cells.")]
DecimalMark = Annotated[str | None, typer.Option("--decimal", help="'.' or ','.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, or an R data frame.")]
HeaderRow = Annotated[int | None, typer.Option(help="The row with the columns' names, from 1.")]
DateOrder = Annotated[str | None, typer.Option(help="dmy, mdy or ymd.")]
Since = Annotated[str | None, typer.Option(help="From this date or time, in UTC.")]
Until = Annotated[str | None, typer.Option(help="Up to this date or time, and not including it.")]
Missing = Annotated[list[str] | None, typer.Option(help="A token for a missing cell. Repeatable.")]


def split(values: list[str] | None) -> list[str] | None:
    return values and [name.strip() for value in values for name in value.split(",")]


def json_object(text_or_file: str | None, option: str) -> dict[str, Any]:
    """JSON typed in place, or the name of a file that holds it."""
    if text_or_file is None:
        return {}
    is_typed = text_or_file.lstrip().startswith("{")
    content = os.fsencode(text_or_file) if is_typed else Path(text_or_file).read_bytes()
    try:
        value = parse_json(content, Limits())
    except InputError as error:
        raise SetupError(f"{option}: {error.detail}") from None
    if not isinstance(value, dict):
        raise SetupError(f"{option} must be a JSON object.")
    return value
