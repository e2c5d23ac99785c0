"""`wardrank models`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from service.cli import arguments as take
from service.cli import red_flags
from service.cli.client import connect, send_file
from service.cli.output import (
    AsJson,
    ask_to_go_ahead,
    print_findings,
    print_items,
    print_json,
    print_table,
    save,
    say,
    warn,
)
from service.cli.performance import print_performance
from service.errors import SetupError
from wardrank import Json, NeedsConfirmation

app = typer.Typer()
models = typer.Typer(invoke_without_command=True)
app.add_typer(models, name="models")

_FIELDS = ("name", "version", "aliases", "kind", "method", "auroc", "created_at")


@models.callback()
def list_models(
    context: typer.Context,
    retired: Annotated[bool, typer.Option("--retired", help="Also list retired models.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the models' versions, or work on one."""
    if context.invoked_subcommand is None:
        print_items(connect().items("models", retired=retired or None), _FIELDS, as_json)


@models.command()
def show(model: take.ModelArgument, as_json: AsJson = False) -> None:
    """Show a version."""
    _show(connect().call("GET", "models", model), as_json)


@models.command()
def schema(model: take.ModelArgument, as_json: AsJson = False) -> None:
    """Show the inputs that a caller must send."""
    found = connect().call("GET", "models", model, "schema")
    if as_json:
        print_json(found)
        return
    fields = ("name", "type", "label", "unit", "range", "categories")
    print_items((item for item in found["inputs"] if not item["readings"]), fields, as_json=False)
    if timeline := found["timeline"]:
        times = f"numbers of {timeline['unit']}" if timeline["unit"] else "dates and times"
        say("", f"A case also brings {timeline['decision']}, and these readings, timed in {times}:")
        series = (item | item["readings"] for item in found["inputs"] if item["readings"])
        print_items(series, ("name", "holds", *fields[2:], "window_hours"), as_json=False)


@models.command()
def report(
    model: take.ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    as_json: AsJson = False,
) -> None:
    """Save the report as one HTML page."""
    client = connect()
    if as_json:
        print_json(client.call("GET", "models", model, "report"))
    else:
        save(output, client.send("GET", "models", model, "report.html").content)


@models.command()
def rows(
    model: take.ModelArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .xlsx, .parquet or .json file.")
    ] = Path("rows.csv"),
) -> None:
    """Save each training row's held-out results, with its id and coordinates."""
    format = output.suffix.lower().removeprefix(".")
    if format not in ("csv", "xlsx", "parquet", "json"):
        raise SetupError("--output must end in .csv, .xlsx, .parquet or .json.")
    reply = connect().send("GET", "models", model, "rows", params={"format": format})
    for note in json.loads(reply.headers["Wardrank-Notes"]):
        warn(note)
    save(output, reply.content)


@models.command()
def points(
    model: take.ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The zip.")] = Path("points.zip"),
) -> None:
    """Save an additive model's table of points, and the SQL that gives its probabilities."""
    save(output, connect().points(model))


@models.command()
def promote(
    model: Annotated[str, typer.Argument(help="name@version.")],
    alias: Annotated[str, typer.Option(help="The alias to point at it.")] = "live",
    yes: take.Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make a version the live one. Promoting an earlier one rolls back.

    It asks first if the outcome or the inputs would change, or an action or a rule be lost.
    For a shadow it shows how that did on real patients, and asks if it did badly.
    """
    client = connect()
    try:
        promoted = client.promote(model, alias)
    except NeedsConfirmation as refusal:
        warn(f"Making {model} live changes what its callers rely on:")
        warn(*(f"- {change['message']}" for change in refusal.changes))
        if not yes:
            ask_to_go_ahead()
        promoted = client.promote(model, alias, confirm=True)
    if promoted["evidence"] and not as_json:
        print_performance(promoted["evidence"])
    _show(promoted, as_json)


@models.command()
def unalias(
    model: Annotated[str, typer.Argument(help="name@alias.")], yes: take.Yes = False
) -> None:
    """Delete an alias, and keep its version."""
    name, _, alias = model.partition("@")
    if not alias:
        raise SetupError(f"Say which alias, as in {name}@live.")
    if alias == "live":
        warn(f"Every caller that asks for {name} is refused until a version is promoted.")
        if not yes and sys.stdin.isatty():
            ask_to_go_ahead()
    connect().call("DELETE", "models", name, "aliases", alias)
    say(f"Deleted the alias {model}.")


@models.command()
def retire(name: Annotated[str, typer.Argument(help="The model.")], yes: take.Yes = False) -> None:
    """Take a model out of use. Nothing is deleted."""
    warn(f"Every caller that asks for any version of {name} is refused until it is restored.")
    if not yes and sys.stdin.isatty():
        ask_to_go_ahead()
    connect().call("PUT", "models", name, "retirement")
    say(f"Retired {name}.")


@models.command()
def restore(name: Annotated[str, typer.Argument(help="The model.")]) -> None:
    """Bring a retired model back into use."""
    connect().call("DELETE", "models", name, "retirement")
    say(f"Restored {name}.")


@models.command()
def delete(
    model: take.ModelArgument,
    decisions: Annotated[
        bool, typer.Option("--decisions", help="Also delete its recorded decisions.")
    ] = False,
) -> None:
    """Delete a version that has no alias."""
    connect().call("DELETE", "models", model, params={"decisions": decisions})
    say(f"Deleted {model}.")


@models.command()
def bands(
    model: take.ModelArgument,
    settings: Annotated[
        str | None, typer.Argument(help='JSON, such as {"low_risk_rate": 0.02}, or a file.')
    ] = None,
    add_red_flags: red_flags.RedFlags = False,
    as_json: AsJson = False,
) -> None:
    """Make a new version with other rates or rules, without retraining."""
    if settings is None and not add_red_flags:
        raise SetupError("Give SETTINGS, or --red-flags.")
    client, request = connect(), take.json_object(settings, "SETTINGS")
    if add_red_flags:
        request = red_flags.bands_with_red_flags(client, model, request)
    made = client.call("POST", "models", model, "bands", json=request)
    _show(made, as_json)
    if not as_json:
        reference = "{name}@{version}".format(**made)
        findings = client.call("GET", "models", reference, "report")["findings"]
        print_findings(item for item in findings if item["topic"] in ("bands", "red_flags"))
        red_flags.print_offer(reference, findings)


@models.command()
def recalibrate(
    model: take.ModelArgument,
    evaluation: Annotated[
        str | None, typer.Argument(help="The id of its `wardrank evaluate` job.")
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Use the record of decisions and their outcomes.")
    ] = False,
    since: take.Since = None,
    about: Annotated[
        str | None, typer.Option(help="What the new probabilities mean, as JSON.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a new version whose probabilities fit the rows of an evaluation, or the record."""
    request = {"evaluation": evaluation, "about": take.json_object(about, "--about") or None}
    if record or since:
        request["record"] = take.given(since=since)
    _show(connect().call("POST", "models", model, "recalibrate", json=request), as_json)


@models.command()
def drift(
    model: take.ModelArgument,
    days: Annotated[int | None, typer.Option(help="How far back to look.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare recently ranked cases with training."""
    found = connect().call("GET", "models", model, "drift", params={"days": days})
    if as_json:
        print_json(found)
        return
    fields = ("label", "status", "psi", "message")
    print_table(fields, ([entry[name] for name in fields] for entry in found["inputs"]))
    status = found["status"].replace("_", " ")
    say(f"{found['patients']:,} patients since {found['since']}: {status}.")


@models.command()
def export(
    model: take.ModelArgument, file: Annotated[Path, typer.Argument(help="The zip file to write.")]
) -> None:
    """Save a version, to import elsewhere."""
    save(file, connect().send("GET", "models", model, "export").content)


@models.command("import")
def import_(
    file: Annotated[Path, take.existing_file("An exported version.")],
    name: Annotated[str, typer.Argument(help="The model to add it to.")],
    as_json: AsJson = False,
) -> None:
    """Add an exported version."""
    _show(send_file(connect(), "models", file, name=name), as_json)


def _show(version: Json, as_json: bool) -> None:
    if as_json:
        print_json(version)
    else:
        print_items([version], _FIELDS, as_json=False)
