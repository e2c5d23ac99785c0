"""Commands that run on the service's own machine.

They import the service only when called, so that the other commands start quickly.
"""

import gc
import ipaddress
import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from service.cli.output import say
from service.settings import Settings

if TYPE_CHECKING:
    from service.http.runtime import Runtime

app = typer.Typer()

LISTENING = "Wardrank is listening on"
WORKERS_HELP = "How many jobs may run at once."


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=0, help=f"{WORKERS_HELP} 0 is the API alone.")] = 2,
) -> None:
    """Run the API and a pool of training workers."""
    gc.disable()  # until the server is up: imports make many objects and no garbage
    from service.app import server

    server.serve(host, port, workers, _announce)


@app.command()
def worker(workers: Annotated[int, typer.Option(min=1, help=WORKERS_HELP)] = 1) -> None:
    """Run training workers alone."""
    from service.app import server

    server.work(workers)


@app.command()
def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy everything that the service stores, while it runs."""
    from service.app.backup import back_up
    from service.storage.stores import Stores

    back_up(Stores.open(Settings()), folder)
    say(f"Backed up to {folder}. It holds patients' data.")


@app.command()
def restore(folder: Annotated[Path, typer.Argument(help="A backup.")]) -> None:
    """Fill an empty database and file store from a backup."""
    from service.app import backup
    from service.storage.stores import Stores

    backup.restore(Stores.open(Settings()), folder)
    say(f"Restored {folder}.")


def _announce(runtime: "Runtime", url: str) -> None:
    from service.access.link import MINUTES

    settings = runtime.stores.settings
    say(f"{LISTENING} {url}")
    if not settings.admin_key:
        say(f"The admin key is in {settings.admin_key_file}")
    # Under systemd, what is printed goes to the journal.
    if _is_loopback(url) and not os.environ.get("JOURNAL_STREAM"):
        say(f"Open the console with this link, which works once and for {MINUTES} minutes:")
        say(f"  {url}/#/link/{runtime.gate.link.issue()}")
    else:
        say(f"The console is at {url}/, where you sign in with a key.")


def _is_loopback(url: str) -> bool:
    addresses = socket.getaddrinfo(urlsplit(url).hostname or "0.0.0.0", None)
    return all(ipaddress.ip_address(address[4][0]).is_loopback for address in addresses)
