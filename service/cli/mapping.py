"""`wardrank models map` and `dry-run`."""

from pathlib import Path
from typing import Annotated

import typer

from schemas.hospital.dry_run import DryRun
from service.cli import arguments as take
from service.cli.client import connect
from service.cli.output import AsJson, percent, print_json, print_table, say, warn
from service.errors import SetupError

app = typer.Typer()


@app.command("map")
def map_(
    model: take.ModelArgument,
    mapping: Annotated[
        str | None, typer.Argument(help="The mapping to set: a file, or JSON.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the mapping in force.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Stop its cards.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tie a version's inputs to FHIR. With no MAPPING, print a draft to confirm."""
    if (mapping is not None) + show + remove > 1:
        raise SetupError("Give only one of MAPPING, --show and --remove.")
    client, path = connect(), ("models", model, "fhir-mapping")
    if remove:
        client.call("DELETE", *path)
        say(f"Removed the mapping of {model}.")
    elif mapping is not None:
        revision = client.call("PUT", *path, json=take.json_object(mapping, "MAPPING"))
        if as_json:
            print_json(revision)
        else:
            version = "{name}@{version}".format(**revision["model"])
            say(f"Set revision {revision['revision']} of the mapping of {version}.")
    elif show:
        print_json(client.call("GET", *path)["mapping"])
    else:
        draft = client.call("GET", *path, "draft")
        print_json(draft["mapping"])
        next_step = f"Nothing is set until you run: wardrank models map {model} FILE"
        warn(*draft["to_confirm"], next_step)


@app.command("dry-run")
def dry_run(
    model: take.ModelArgument,
    bundles: Annotated[
        list[Path], typer.Argument(exists=True, help="FHIR Bundles as JSON, or folders of them.")
    ],
    mapping: Annotated[
        str | None, typer.Option(help="A file, or JSON. By default, the one in force.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(help="A time, or last_reading for each patient's own.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count what a mapping finds in your own Bundles. Nothing is scored, set or kept."""
    files = [
        f for path in bundles for f in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ]
    if not files:
        raise SetupError("BUNDLES holds no .json file.")
    request = take.given(
        bundles=[take.json_object(str(file.absolute()), str(file)) for file in files],
        mapping=None if mapping is None else take.json_object(mapping, "--mapping"),
        at=at,
    )
    path = ("models", model, "fhir-mapping", "dry-run")
    report = connect().call("POST", *path, json=request)
    warn(*(f"{files[item['bundle']]}: {item['detail']}" for item in report["refused"]))
    if as_json:
        print_json(report)
    else:
        _print_dry_run(DryRun(**report))


def _print_dry_run(report: DryRun) -> None:
    counts = "{inside:,} inside the model's population, {outside:,} outside, {unknown:,} unknown"
    say(f"Patients: {counts.format(**dict(report))}.", "")
    rows = (
        (
            f"{i.name} (series)" if i.is_series else i.name,
            i.found,
            i.stale,
            i.unreadable,
            i.absent,
            *map(percent, (i.share, i.training_share)),
        )
        for i in report.inputs
    )
    states = ("found", "stale", "unreadable", "absent")
    print_table(("input", *states, "found here", "in training"), rows)
    for heading, items in (
        ("Why inputs were unreadable", report.faults),
        ("Conditions that nothing maps", report.unmapped.conditions),
        ("Observations that nothing maps", report.unmapped.observations),
    ):
        if items:
            say("", f"{heading}:")
            print_table(list(dict(items[0])), (list(dict(item).values()) for item in items))
