"""`wardrank models map`."""

from typing import Annotated

import typer

from service.cli import arguments as take
from service.cli.client import Client
from service.cli.output import AsJson, print_json, say, warn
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
    client, path = Client.configured(), ("models", model, "fhir-mapping")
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
