"""Cases to a model, in as many requests as the service's limits need, and back as one frame."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx

from wardrank import needed, results
from wardrank.connection import Connection
from wardrank.errors import Error, SilentTrial, caution
from wardrank.frames import CSV_OPTIONS, Records, Table, as_table
from wardrank.progress import progress_bar
from wardrank.replies import Json

# Of one request, under the service's usual limits. A refusal makes the parts smaller.
PART_CASES, PART_CELLS = 100_000, 3_000_000
_READING_CELLS = 4
_TOO_LARGE = ("too_many_cases", "too_many_readings", "request_too_large", "too_large")


def send_files(
    connection: Connection,
    model: str,
    action: str,
    files: Sequence[bytes],
    query: Json,
    accept: str = "application/json",
) -> httpx.Response:
    """One request. `files` are the cases, and then any readings."""
    cases, *readings = files
    body: Json = {"headers": {"Accept": accept}}
    if readings:
        body["files"] = [("cases", cases), *(("readings", content) for content in readings)]
    else:
        body["content"], body["headers"]["Content-Type"] = cases, "application/octet-stream"
    return connection.send("POST", "models", model, action, params=query, **body)


def score(
    connection: Connection, model: str, action: str, cases: object, readings: object, query: Json
) -> Any:
    if "order" in query:
        raise TypeError("The result keeps the cases' order. Sort it afterwards.")
    schema, is_answered = find_schema(connection, model)
    if is_answered:  # One version scores all the parts, even if another is promoted meanwhile.
        model = "{name}@{version}".format(**schema["model"])
    request = _Request(cases, listed(readings), schema, query)
    if request.table and not request.table.length:
        columns = results.empty_columns(action, schema)
        return request.table.alike(columns, results.column_types(columns), request.id_place)

    replies = list(_replies(connection, model, action, request))
    if silent := next((reply for reply in replies if "cases" not in reply), None):
        raise SilentTrial(silent["code"], silent["detail"], 202)
    caution(note for reply in replies for note in reply["notes"])
    records: list[Json] = []
    for reply in replies:
        version = "{name}@{version}".format(**reply["model"])
        source = {"model": version, "audit": reply["audit"]["id"]}
        records += (case | source for case in reply["cases"])
    if request.table and len(records) != request.table.length:
        detail = f"{request.table.length:,} cases were sent, and {len(records):,} came back."
        raise Error("cases_differ", detail)
    columns = results.flat_columns(records)
    columns.pop("index", None)
    if request.table:
        del columns["id"]
    if action == "rank" and len(replies) > 1:
        columns["rank"] = results.overall_ranks(columns)
    types = results.column_types(columns)
    return (request.table or Records([])).alike(columns, types, request.id_place)


def find_schema(connection: Connection, model: str) -> tuple[Json, bool]:
    """Also whether `model` names a version. A name with none live means its shadow or newest."""
    try:
        return connection.call("GET", "models", model, "schema"), True
    except Error as error:
        if error.code != "version_not_found" or "@" in model:
            raise
    versions = connection.items("models", name=model)
    found = max(versions, key=lambda item: ("shadow" in item["aliases"], item["version"]))
    return connection.call("GET", "models", f"{model}@{found['version']}", "schema"), False


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def listed(readings: object) -> list[Any]:
    """One table of readings or several, as a list. A plain list of dicts is one table."""
    if readings is None:
        return []
    is_one = isinstance(readings, list) and all(type(item) is dict for item in readings)
    return list(readings) if isinstance(readings, list | tuple) and not is_one else [readings]


class _Request:
    """All that one call has to send. A path goes as it is, and so cannot be cut into parts."""

    def __init__(self, cases: Any, readings: list[Any], schema: Json, query: Json) -> None:
        self.table: Table | None = None
        self.id_place, self.query, self._places, self._file = None, query, [], b""
        if is_path(cases):
            self._file = Path(cases).expanduser().read_bytes()
        else:
            self.table = as_table(cases)
            id_column = query.get("id_column")
            if self.table.length:
                self._places = needed.case_columns(self.table, schema, id_column)
            ids = (self.table.find(name) for name in (id_column or schema["id_column"], "id"))
            self.id_place = next((place for place in ids if place is not None), None)
            known = {"header_row": 1} if any(map(is_path, readings)) else CSV_OPTIONS
            self.query = known | query
        if bool(readings) != bool(schema["timeline"]):
            if readings:
                raise Error("invalid_timeline", "This model reads no timed readings.")
            if self.table:
                raise Error("needs_timeline", "This model reads timed readings. Give `readings`.")
        self._files = [Path(item).expanduser().read_bytes() for item in readings if is_path(item)]
        self._frames = [
            needed.Readings(as_table(item), self.table, schema)
            for item in readings
            if not is_path(item) and (self.table is None or self.table.length)
        ]
        if self._frames and not self._files and all(item.is_unmatched for item in self._frames):
            raise Error(
                "unmatched_keys",
                "No reading has the key of any case. Check that both are of the same patients.",
            )

    def part(self, start: int, most: int) -> range:
        """The cases from `start` that should fit in a request."""
        rows = range(start, min(start + most, self.table.length if self.table else 1))
        while len(rows) > 1 and self._cells(rows) > PART_CELLS:
            rows = rows[: len(rows) // 2]
        return rows

    def files(self, rows: range) -> list[bytes]:
        cases = self.table.csv(self._places, rows) if self.table else self._file
        return [cases, *(item.csv(rows) for item in self._frames), *self._files]

    def _cells(self, rows: range) -> int:
        readings = sum(item.count(rows) for item in self._frames)
        return len(rows) * len(self._places) + _READING_CELLS * readings


def _replies(connection: Connection, model: str, action: str, request: _Request) -> Iterator[Json]:
    total, done, most = request.table.length if request.table else 1, 0, PART_CASES
    with progress_bar() as show:
        while done < total:
            rows = request.part(done, most)
            try:
                reply = send_files(connection, model, action, request.files(rows), request.query)
            except Error as error:
                if error.code in _TOO_LARGE and len(rows) > 1:
                    most = len(rows) // 2
                    continue
                if done:
                    error.detail += (
                        f" The frame went in parts, and this one's case 0 is its row {done:,}."
                    )
                raise
            yield reply.json()
            done = rows.stop
            if len(rows) < total:
                show(done / total, f"{done:,} of {total:,} cases")
