"""`wardrank record` and `wardrank alerts`: what happens after go-live."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from core.cells.text import counted
from service.cli import arguments as take
from service.cli.client import connect
from service.cli.output import AsJson, ask_to_go_ahead, print_items, print_json, save, say, warn
from service.cli.performance import print_performance
from wardrank import Json

app = typer.Typer()
record = typer.Typer(no_args_is_help=True, help="The record of decisions, and their outcomes.")
app.add_typer(record, name="record")

Name = Annotated[str, typer.Argument(help="The model's name.")]
Last = Annotated[bool, typer.Option("--last", help="Count each id's last decision, not its first.")]
Complete = Annotated[
    float | None, typer.Option(help="The share of a month's outcomes that must be in: 0.9.")
]
_SETTINGS = ("model", "active", "days", "columns", "complete", "quiet_hours")


@record.command()
def start(
    model: Name,
    days: Annotated[int, typer.Option(help="How long to keep each decision.")],
    columns: Annotated[list[str] | None, take.listed("Fields to keep beside the inputs.")] = None,
    complete: Complete = None,
    quiet_hours: Annotated[
        float | None, typer.Option(help="Alert after so long without a decision.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Record a model's decisions, or set anew how they are recorded."""
    request = take.given(
        days=days, columns=take.split(columns), complete=complete, quiet_hours=quiet_hours
    )
    found = connect().call("PUT", "models", model, "recording", json=request)
    warn(*(f"Caution: {caution}" for caution in found["cautions"]))
    _show(found, as_json)


@record.command()
def show(model: Name, as_json: AsJson = False) -> None:
    """Show how a model's decisions are recorded."""
    found = connect().call("GET", "models", model, "recording")
    _show(found, as_json)


@record.command()
def stop(
    model: Name,
    erase: Annotated[bool, typer.Option("--erase", help="Also delete the whole record.")] = False,
    yes: take.Yes = False,
) -> None:
    """Stop recording. What was recorded stays until it expires."""
    if erase and not yes:
        warn(f"All the decisions, outcomes and alerts of {model} will be deleted.")
        ask_to_go_ahead()
    connect().call("DELETE", "models", model, "recording", params={"erase": erase})
    say(f"Deleted the record of {model}." if erase else f"Stopped recording {model}.")


@record.command()
def find(
    model: Annotated[str | None, typer.Argument(help="The model's name.")] = None,
    id: Annotated[str | None, typer.Option(help="A case's id.")] = None,
    audit: Annotated[str | None, typer.Option(help="The audit id of a reply.")] = None,
    since: take.Since = None,
    until: take.Until = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of the newest.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Look decisions up. --json has their inputs too."""
    query = {"model": model, "id": id, "audit": audit, "since": since, "until": until}
    found = connect().items("decisions", limit=min(limit, 1000), **query)
    fields = ("at", "id", "model", "probability", "band", "shown", "actor", "audit")
    print_items(islice(found, limit), fields, as_json)


@record.command()
def erase(
    id: Annotated[str, typer.Argument(help="A case's id.")],
    model: Annotated[str | None, typer.Option(help="By default, every model.")] = None,
) -> None:
    """Delete one patient's decisions and outcomes."""
    erased = connect().call("DELETE", "decisions", params={"id": id, "model": model})
    decisions, outcomes = (counted(erased[f"{noun}s"], noun) for noun in ("decision", "outcome"))
    say(f"Erased {decisions} and {outcomes}.")


@record.command()
def outcomes(
    model: take.ModelArgument,
    file: Annotated[Path, take.existing_file("Each patient's id and outcome.")],
    id_column: Annotated[str | None, typer.Option(help="The column of ids.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add or correct outcomes."""
    query, content = {"id_column": id_column}, file.read_bytes()
    found = connect().call("POST", "models", model, "outcomes", params=query, content=content)
    if as_json:
        print_json(found)
        return
    counts = ("added", "corrected", "withdrawn", "unchanged")
    say(f"Outcomes: {', '.join(f'{found[name]:,} {name}' for name in counts)}.")
    if found["unmatched"]:
        some = ", ".join(map(str, found["unmatched_ids"][:20]))
        say(f"No decision has {found['unmatched']:,} of the ids, such as {some}.")


@record.command()
def performance(
    model: Name,
    since: take.Since = None,
    until: take.Until = None,
    last: Last = False,
    complete: Complete = None,
    subgroups: Annotated[list[str] | None, take.listed("Fields to break it down by.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how each version has done on real patients, and each shadow beside the live one."""
    query = _rows(since, until, last, complete) | {"subgroups": take.split(subgroups)}
    found = connect().call("GET", "models", model, "performance", params=query)
    (print_json if as_json else print_performance)(found)


@record.command()
def dataset(
    model: take.ModelArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save a job for `wardrank train --job`.")
    ] = None,
    since: take.Since = None,
    until: take.Until = None,
    last: Last = False,
    complete: Complete = None,
    as_json: AsJson = False,
) -> None:
    """Make a data set of the patients whose outcomes are in, and print its id."""
    request = _rows(since, until, last, complete)
    made = connect().call("POST", "models", model, "dataset", json=request)
    if output:
        save(output, json.dumps(made["job"], indent=2).encode())
    if as_json:
        print_json(made)
    else:
        warn("{name}: {rows:,} patients.".format(**made["dataset"]))
        say(made["dataset"]["id"])


@app.command()
def alerts(
    model: Annotated[str | None, typer.Argument(help="By default, every model.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Check the records first.")] = False,
    every: Annotated[bool, typer.Option("--all", help="List the resolved ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open alerts."""
    client = connect()
    if check:
        client.call("POST", "alerts", "check", params={"model": model})
    found = list(client.items("alerts", model=model, state=None if every else "open"))
    if found or as_json:
        print_items(found, ("raised_at", "model", "version", "kind", "state", "message"), as_json)
    else:
        say("No alert is open.")


def _rows(
    since: str | None, until: str | None, last: bool, complete: float | None
) -> dict[str, object]:
    decision = "last" if last else "first"
    return take.given(since=since, until=until, decision=decision, complete=complete)


def _show(recording: Json, as_json: bool) -> None:
    if as_json:
        print_json(recording)
    else:
        print_items([recording], _SETTINGS, as_json=False)
