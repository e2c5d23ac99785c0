"""Replies that know how to show themselves. Each is still the API's JSON object."""

import html
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

Json = dict[str, Any]

# The service sends this as a header, which a page inside a notebook no longer has.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Dataset(Json):
    """A stored table. It shows how its columns were read, and none of their cells."""

    @property
    def id(self) -> str:
        return str(self["id"])

    def __repr__(self) -> str:
        columns = (f"  {c['name']}: {c['type']}, {c['missing']:,} missing" for c in self["columns"])
        return _lines(f"Data set {self.id} ({self['name']}) has {self['rows']:,} rows.", *columns)


class Job(Json):
    @property
    def id(self) -> str:
        return str(self["id"])

    @property
    def model(self) -> str | None:
        """The version that it trained, as `name@3`."""
        made = self["model"]
        return f"{made['name']}@{made['version']}" if made and made["version"] else None

    def __repr__(self) -> str:
        title = f"Trained {self.model}." if self.model else f"Job {self.id}: {self['state']}."
        return _lines(title, *_findings(self["result"] or {}))


class Report(Json):
    """A report's figures. It prints as its findings, and Jupyter shows its whole page."""

    def __init__(self, figures: Json, fetch_page: Callable[[], str], job: Job | None = None):
        super().__init__(figures)
        self._fetch_page = fetch_page
        self.job = job  # of an evaluation

    @cached_property
    def html(self) -> str:
        return self._fetch_page()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file that only its owner can read."""
        page = self.html.encode()
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(page)

    def __repr__(self) -> str:
        return _lines(*_findings(self))

    def _repr_html_(self) -> str:
        """In a sandboxed frame, the page can neither run a script nor restyle the notebook."""
        policy = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        page = html.escape(self.html.replace("<head>", f"<head>{policy}", 1))
        style = "width: 100%; height: 80vh; border: 0; background: white"
        return f'<iframe sandbox="" title="Report" style="{style}" srcdoc="{page}"></iframe>'


def printable(text: str) -> str:
    """Users' text as one line, without terminal codes."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _lines(*lines: str) -> str:
    return "\n".join(map(printable, lines))


def _findings(holder: Json) -> Iterable[str]:
    for finding in holder.get("findings", ()):
        yield ("Caution: " if finding["level"] == "caution" else "") + finding["text"]
