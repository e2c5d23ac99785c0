"""`wardrank upload` and `wardrank datasets`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from schemas.datasets import Column, Dataset, DatasetHolders
from service.cli import arguments as take
from service.cli.client import connect, send_file
from service.cli.output import (
    AsJson,
    ask_to_go_ahead,
    plain,
    print_items,
    print_json,
    print_table,
    say,
)
from service.errors import SetupError
from wardrank import Client, Json

app = typer.Typer()
datasets = typer.Typer(invoke_without_command=True)
app.add_typer(datasets, name="datasets")


@app.command()
def upload(
    file: Annotated[Path, take.existing_file("CSV, Excel, Parquet, JSON, SPSS, Stata, SAS or R.")],
    name: Annotated[str | None, typer.Option(help="By default the file's.")] = None,
    like: Annotated[
        str | None, typer.Option(help="Read it as this data set, or this model's, was read.")
    ] = None,
    encoding: take.Encoding = None,
    separator: take.Separator = None,
    decimal: take.DecimalMark = None,
    sheet: take.Sheet = None,
    header_row: take.HeaderRow = None,
    date_order: take.DateOrder = None,
    missing: take.Missing = None,
    columns: Annotated[str | None, typer.Option(help="Options per column, as JSON.")] = None,
    as_json: AsJson = False,
) -> None:
    """Upload a table of past patients, and show how it was read."""
    client = connect()
    dataset = send_file(
        client,
        "datasets",
        file,
        name=name,
        like=like and _like(client, like),
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        date_order=date_order,
        missing=missing,
        columns=json.dumps(take.json_object(columns, "--columns")),
    )
    _show(dataset, as_json)


@datasets.callback()
def list_datasets(context: typer.Context, as_json: AsJson = False) -> None:
    """List the data sets, or work on one."""
    if context.invoked_subcommand is None:
        items = connect().items("datasets")
        print_items(items, ("id", "name", "rows", "created_by", "created_at"), as_json)


@datasets.command()
def show(dataset: take.DatasetArgument, as_json: AsJson = False) -> None:
    """Show how a data set was read."""
    client = connect()
    _show(client.call("GET", "datasets", client.dataset_id(dataset)), as_json)


@datasets.command()
def reread(
    dataset: take.DatasetArgument,
    options: Annotated[str, typer.Argument(help='JSON, such as {"missing": ["n/a"]}, or a file.')],
    as_json: AsJson = False,
) -> None:
    """Make a new data set from the same file, with other options."""
    client, changes = connect(), take.json_object(options, "OPTIONS")
    _show(
        client.call("POST", "datasets", client.dataset_id(dataset), "reread", json=changes), as_json
    )


@datasets.command()
def delete(
    dataset: take.DatasetArgument,
    holders: Annotated[
        bool,
        typer.Option("--holders", help="Also its copies, jobs, and models that hold its rows."),
    ] = False,
    yes: take.Yes = False,
) -> None:
    """Delete a data set. Its models go on working."""
    client = connect()
    id = client.dataset_id(dataset)
    if holders and not yes and (held := _holders(client.call("GET", "datasets", id, "holders"))):
        say(f"This also deletes {held}.")
        ask_to_go_ahead()
    left = _holders(client.call("DELETE", "datasets", id, params={"holders": holders}))
    say(f"Deleted {id}." + (f" Its rows, or values from them, are still in {left}." * bool(left)))


@datasets.command("holders")
def list_holders(dataset: take.DatasetArgument) -> None:
    """Say what else holds a data set's rows."""
    client = connect()
    held = _holders(client.call("GET", "datasets", client.dataset_id(dataset), "holders"))
    say(f"Its rows, or values from them, are also in {held}." if held else "Nothing else has them.")


def _holders(reply: Json) -> str:
    held = DatasetHolders(**reply)
    kinds = {"data sets": held.copies, "jobs": held.jobs, "versions": held.models_holding_cases}
    return "; ".join(f"the {noun} {plain(ids)}" for noun, ids in kinds.items() if ids)


def _like(client: Client, like: str) -> str:
    """The value to send for `--like`. The API takes no data set's name, so look up its id."""
    id = next((item["id"] for item in client.items("datasets") if item["name"] == like), None)
    if id and any(version["name"] == like for version in client.items("models")):
        raise SetupError(f"{like!r} names a data set and a model. Give --like {id} or {like}@live.")
    return str(id or like)


def _show(reply: Json, as_json: bool) -> None:
    if as_json:
        print_json(reply)
        return
    dataset = Dataset(**reply)
    rows = ((_named(c), c.type, c.missing, _values(c)) for c in dataset.columns)
    print_table(("column", "type", "missing", "values"), rows)
    unsettled = [column.unsettled for column in dataset.columns if column.unsettled]
    say("", *dict.fromkeys([*dataset.notes, *unsettled]))
    say(f"Data set {dataset.id} ({dataset.name}) has {dataset.rows:,} rows.")


def _named(column: Column) -> str:
    return column.name + (f" ({column.label[:40]})" if column.label else "")


def _values(column: Column) -> str:
    profile, words = column.profile, column.values
    if profile.min is not None:
        return f"{plain(profile.min)} to {plain(profile.max)}"
    codes = [entry.value for entry in profile.top[:4]]
    return plain([(f"{code}={words[code]}" if code in words else code)[:20] for code in codes])
