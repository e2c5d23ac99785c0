"""`wardrank keys` and `wardrank audit`."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated

import typer

from service.cli import arguments as take
from service.cli.client import connect
from service.cli.output import AsJson, print_items, print_json, say, warn

app = typer.Typer()
keys = typer.Typer(invoke_without_command=True)
app.add_typer(keys, name="keys")


@keys.callback()
def list_keys(context: typer.Context, as_json: AsJson = False) -> None:
    """List the keys, or make or revoke one."""
    if context.invoked_subcommand is None:
        fields = ("name", "role", "models", "expires_at", "revoked_at")
        print_items(connect().items("keys"), fields, as_json)


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will hold it.")],
    role: Annotated[str, typer.Option(help="score, train or admin.")] = "score",
    models: Annotated[list[str] | None, take.listed("The only models it may use.")] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36500, help="When it expires.")] = None,
    requests_per_minute: Annotated[int | None, typer.Option(help="Its own rate limit.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    request = take.given(
        name=name,
        role=role,
        models=take.split(models),
        expires_at=days and (datetime.now(UTC) + timedelta(days)).isoformat(),
        requests_per_minute=requests_per_minute,
    )
    key = connect().call("POST", "keys", json=request)
    if as_json:
        print_json(key)
    else:
        warn("Keep this key: it cannot be shown again.")
        say(key["key"])


@keys.command()
def revoke(name: Annotated[str, typer.Argument(help="The key's name.")]) -> None:
    """Stop a key from working."""
    connect().call("DELETE", "keys", name)
    say(f"Revoked {name}.")


@app.command()
def audit(
    actor: Annotated[str | None, typer.Option(help="A key's name.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as model.rank.")] = None,
    target: Annotated[str | None, typer.Option(help="Such as pneumonia@2.")] = None,
    model: Annotated[str | None, typer.Option(help="A model's name, for any version.")] = None,
    since: take.Since = None,
    until: take.Until = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of the newest.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Read the audit log."""
    records = connect().items(
        "audit", actor=actor, action=action, target=target, model=model, since=since, until=until
    )
    print_items(islice(records, limit), ("at", "actor", "action", "target", "details"), as_json)
