"""Tables for people, JSON for programs. Users' text is never read as markup or terminal codes."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from service.errors import SetupError

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

errors = Console(stderr=True)


def plain(value: Any) -> str:
    """A value as one line of printable text."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list | tuple):
        return ", ".join(plain(item) for item in value)
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def say(*sentences: str) -> None:
    for sentence in sentences:
        typer.echo(plain(sentence))


def warn(*sentences: str) -> None:
    for sentence in sentences:
        typer.echo(plain(sentence), err=True)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(plain(header)), overflow="fold", no_wrap=header == "id")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # Do not wrap lines that go to a file or a pipe.
    console.print(table)


def print_items(items: Iterable[dict[str, Any]], fields: Sequence[str], as_json: bool) -> None:
    if as_json:
        print_json({"items": list(items), "next": None})
    else:
        print_table(fields, ([_field(item, name) for name in fields] for item in items))


def print_findings(findings: Iterable[dict[str, str]]) -> None:
    for finding in findings:
        say(("Caution: " if finding["level"] == "caution" else "") + finding["text"])


def save(path: Path, content: bytes) -> None:
    """What the service gives out may be about patients, so only its owner can read the file."""
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    warn(f"Saved {path}.")


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def estimate(figure: dict[str, float]) -> str:
    return f"{figure['estimate']:.3f} ({figure['low']:.3f} to {figure['high']:.3f})"


def _field(item: dict[str, Any], name: str) -> Any:
    value = item[name]
    if value and name.endswith("_at"):
        return f"{value[:10]} {value[11:16]}Z"
    if value and name == "auroc":
        return estimate(value)
    if isinstance(value, dict) and name == "model":
        return "@".join(str(part) for part in value.values() if part)
    return value


def ask_to_go_ahead() -> None:
    try:
        typer.confirm("Go ahead?", abort=True, err=True)
    except typer.Abort:  # A no, or a script with nobody to answer.
        raise SetupError(
            "Nothing was changed. To go ahead without being asked, add --yes."
        ) from None
