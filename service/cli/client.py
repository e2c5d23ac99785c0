"""The client, as commands use it."""

from pathlib import Path
from typing import Any

from wardrank import Client, Json
from wardrank.connection import given


def connect(url: str | None = None, key: str | None = None) -> Client:
    """A command fails at once, and leaves trying again to whoever runs it."""
    return Client(url, key, retry_seconds=0)


def send_file(client: Client, resource: str, file: Path, **fields: Any) -> Json:
    """Unlike `Client.upload`, this leaves the reply's notes for the command to print."""
    with file.open("rb") as content:
        files = {"file": (file.name, content)}
        return client.call("POST", resource, files=files, data=given(**fields))
