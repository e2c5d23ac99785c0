"""The options that give a job its timed readings."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli import arguments as take
from service.cli.client import send_file
from service.cli.output import warn
from service.errors import SetupError
from wardrank import Client, Json


def _option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Timed readings")


Tables = Annotated[list[str] | None, _option("A file or a data set of readings. Repeatable.")]
Key = Annotated[str | None, _option("The column of both tables that says whose a reading is.")]
Decision = Annotated[str | None, _option("The cohort's column of decision times.")]
Unit = Annotated[str | None, _option("minutes, hours or days, where times are numbers.")]
Zone = Annotated[str | None, _option("Such as Europe/London, for times that give none.")]
Time = Annotated[str | None, _option("The readings' column of times, if not `time`.")]
Name = Annotated[str | None, _option("The readings' column of names, if not `name`.")]
Value = Annotated[str | None, _option("The readings' column of values, if not `value`.")]
Wide = Annotated[list[str] | None, _option("The measurements, where each has a column.")]
Use = Annotated[list[str] | None, _option("The only names that may become inputs.")]


def with_timeline(client: Client, job: Json, tables: list[str] | None, **fields: Any) -> Json:
    """The job's own `timeline` says the rest: as one object for all `tables`, or a list of them."""
    given = take.given(**fields)
    if not tables:
        if given:
            raise SetupError(f"--{next(iter(given))} describes readings, so add --readings.")
        return job
    own = job.get("timeline") or {}
    own = own if isinstance(own, list) else [own] * len(tables)
    if len(own) != len(tables) or not all(isinstance(item, dict) for item in own):
        raise SetupError("`timeline` in --job must be one object, or one for each --readings.")
    timeline = [
        item | given | {"dataset": _dataset_id(client, table)}
        for item, table in zip(own, tables, strict=True)
    ]
    return job | {"timeline": timeline if len(timeline) > 1 else timeline[0]}


def _dataset_id(client: Client, table: str) -> str:
    """A file is uploaded unless its bytes are stored. If they were reread, the newest counts."""
    path = Path(table)
    if not path.is_file():
        return client.dataset_id(table)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    dataset = next((item for item in client.items("datasets") if item["sha256"] == sha256), None)
    if dataset is None:
        dataset = send_file(client, "datasets", path)
        warn(f"Uploaded {dataset['name']} as data set {dataset['id']}: {dataset['rows']:,} rows.")
    return str(dataset["id"])
