"""The calls of an analyst's day. docs/python.md shows them in use."""

import hashlib
import io
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Literal, Protocol, TypeVar, overload

from wardrank import needed, results, scoring
from wardrank.cells import plain_cell
from wardrank.connection import Connection, given
from wardrank.errors import Error, JobFailed, Unavailable, caution
from wardrank.frames import CSV_OPTIONS, as_table, column_name
from wardrank.progress import progress_bar
from wardrank.replies import Dataset, Job, Json, Report


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...


FrameT = TypeVar("FrameT", bound=Frame)
File = str | os.PathLike[str]
Source = Frame | list[Json] | File
Stored = Dataset | Source  # where a text that is no file is a data set's id or name

POLL_SECONDS = 0.2
# A job outlives a restart of the service, so waiting for it does too.
OUTAGE_SECONDS = 60
_COLUMN = ("outcome", "label", "id_column", "group_column", "time_column")
_COLUMNS = ("inputs", "extra_tasks", "categorical", "texts", "subgroups")


class Client(Connection):
    """A Wardrank service. Keyword arguments are the API's own fields, and replies its JSON."""

    # Data sets

    def upload(self, table: Source, **options: Any) -> Dataset:
        """Store a frame or a file. `options` are `name`, `like`, `missing`, `columns` and so on."""
        file, known = _as_file(table, options.get("like") is not None)
        with file:
            return self._upload(file, known, options)

    def reread(self, dataset: Dataset | str, **options: Any) -> Dataset:
        """A new data set from the same bytes, as when a column is unsettled."""
        path = ("datasets", self.dataset_id(dataset), "reread")
        return _noted(Dataset(self.call("POST", *path, json=_plain(options))))

    def datasets(self) -> list[Dataset]:
        return list(map(Dataset, self.items("datasets")))

    def dataset_id(self, dataset: Dataset | str) -> str:
        """The id of the data set with this id or name. Of several with one name, the newest."""
        if isinstance(dataset, Dataset):
            return dataset.id
        for item in self.items("datasets"):
            if dataset in (item["id"], item["name"]):
                return str(item["id"])
        detail = f"There is no data set {dataset!r}; see `wardrank datasets`."
        raise Error("dataset_not_found", detail)

    def delete_dataset(self, dataset: Dataset | str, holders: bool = False) -> Json:
        """The reply names what still holds its rows."""
        id = self.dataset_id(dataset)
        return self.call("DELETE", "datasets", id, params={"holders": holders})

    # Jobs

    def train(self, dataset: Stored, *, wait: bool = True, **fields: Any) -> Job:
        """Train a risk model (`outcome`), a representation (`labels`) or a transfer (`base`)."""
        kind = "transfer" if fields.get("base") else "ldr" if fields.get("labels") else "risk"
        job = self.submit(dataset, **{"kind": kind} | fields)
        if wait:
            job = self.wait(job)
            findings = (job["result"] or {}).get("findings", ())
            caution(finding["text"] for finding in findings if finding["level"] == "caution")
            if job.model and job["model"]["version"] > 1:  # as when a cell is run again
                caution([f"{job.model} is not live until you call promote({job.model!r})."])
        return job

    def evaluate(self, model: str, dataset: Stored, **fields: Any) -> Report:
        """Report on a model with other labelled patients."""
        job = self.wait(self.submit(dataset, kind="evaluate", model=model, **fields))
        figures = json.loads(self.job_file(job, "report.json"))
        return Report(figures, lambda: self.job_file(job, "report.html").decode(), job)

    def submit(self, dataset: Stored, *, readings: Any = None, **fields: Any) -> Job:
        """Start a job of any `kind`. A frame or a file is uploaded, unless its bytes are stored.

        `readings` is one table or a list of them. `timeline` describes them all, or each in turn.
        """
        request = given(**fields)
        request |= {name: column_name(request[name]) for name in _COLUMN if name in request}
        request |= {name: _names(request[name]) for name in _COLUMNS if name in request}
        if timeline := _timeline(request.get("timeline"), scoring.listed(readings)):
            stored = [item | {"dataset": self._stored(item["dataset"])} for item in timeline]
            request["timeline"] = stored if len(stored) > 1 else stored[0]
        job = self.start_job(_plain(request | {"dataset": self._stored(dataset)}))
        caution(job["cautions"])
        return job

    def start_job(self, request: Json) -> Job:
        """Submit the API's own request. However often it has to be sent, it makes one job."""
        once = {"Idempotency-Key": uuid.uuid4().hex}
        return Job(self.call("POST", "jobs", json=request, headers=once, repeatable=True))

    def job(self, job: Json | str) -> Job:
        return Job(self.call("GET", "jobs", _id(job)))

    def cancel(self, job: Json | str) -> Job:
        return Job(self.call("POST", "jobs", _id(job), "cancel"))

    def job_file(self, job: Json | str, name: str) -> bytes:
        return self.send("GET", "jobs", _id(job), "files", name).content

    def wait(self, job: Json | str, show: Callable[[float, str], None] | None = None) -> Job:
        """The job, once it has succeeded. `show` gets its progress and stage, in place of a bar."""
        now, heard_at = self.job(job) if isinstance(job, str) else Job(job), time.monotonic()
        with progress_bar() as bar:
            try:
                while now["state"] in ("queued", "running"):
                    time.sleep(POLL_SECONDS)
                    try:
                        now, heard_at = self.job(now), time.monotonic()
                    except Unavailable:
                        if time.monotonic() - heard_at > OUTAGE_SECONDS:
                            raise
                    (show or bar)(now["progress"], now["stage"] or now["state"])
            except (KeyboardInterrupt, Unavailable) as stop:
                stop.add_note(f"The job goes on: wait({now.id!r}) or cancel({now.id!r}).")
                raise
        if now["state"] != "succeeded":
            cause = now["error"] or {"code": now["state"], "detail": ""}
            detail = f"Job {now.id} ended as {now['state']}. {cause['detail']}".rstrip()
            failure = JobFailed(cause["code"], detail)
            failure.job = now
            raise failure
        return now

    # Scoring

    @overload
    def rank(self, model: str, cases: FrameT, readings: Any = None, **query: Any) -> FrameT: ...
    @overload
    def rank(
        self, model: str, cases: list[Json] | File, readings: Any = None, **query: Any
    ) -> list[Json]: ...
    def rank(self, model: str, cases: Source, readings: Any = None, **query: Any) -> Any:
        """Each case's rank, probability and band, as the same kind of frame in the same order.

        A path gives a list of dicts. `query` is `explain`, `absent`, `invalid` and so on.
        """
        return scoring.score(self, model, "rank", cases, readings, query)

    @overload
    def embed(self, model: str, cases: FrameT, readings: Any = None, **query: Any) -> FrameT: ...
    @overload
    def embed(
        self, model: str, cases: list[Json] | File, readings: Any = None, **query: Any
    ) -> list[Json]: ...
    def embed(self, model: str, cases: Source, readings: Any = None, **query: Any) -> Any:
        """As `rank`, with each case's coordinates and its place on the map."""
        return scoring.score(self, model, "embed", cases, readings, query)

    @overload
    def classify(self, model: str, cases: FrameT, readings: Any = None, **query: Any) -> FrameT: ...
    @overload
    def classify(
        self, model: str, cases: list[Json] | File, readings: Any = None, **query: Any
    ) -> list[Json]: ...
    def classify(self, model: str, cases: Source, readings: Any = None, **query: Any) -> Any:
        """As `rank`, with each case's class under a transfer model."""
        return scoring.score(self, model, "classify", cases, readings, query)

    # Models

    def models(self, name: str | None = None) -> list[Json]:
        """One item a version, the newest first."""
        return list(self.items("models", name=name))

    def schema(self, model: str) -> Json:
        return self.call("GET", "models", model, "schema")

    def report(self, model: str) -> Report:
        path = ("models", self._version(model))
        figures = self.call("GET", *path, "report")
        return Report(figures, lambda: self.send("GET", *path, "report.html").text)

    def points(self, model: str) -> bytes:
        """An additive model's table of points and its SQL, as a zip file."""
        return self.send("GET", "models", model, "points").content

    def rows(self, model: str, frame: Literal["pandas", "polars"] | None = None) -> Any:
        """Each training row's held-out results, as that library's frame or a list of dicts."""
        reply = self.call("GET", "models", model, "rows")
        caution(reply["notes"])
        if frame is None:
            return reply["rows"]
        columns = results.flat_columns(reply["rows"])
        blank = import_module(frame).DataFrame({"row": range(len(reply["rows"]))})
        return as_table(blank).alike(columns, results.column_types(columns), None)

    def drift(self, model: str, days: int | None = None) -> Json:
        return self.call("GET", "models", model, "drift", params={"days": days})

    def bands(self, model: str, **settings: Any) -> Json:
        """A new version with other rates or rules."""
        return self.call("POST", "models", model, "bands", json=_plain(settings))

    def recalibrate(
        self, model: str, evaluation: Report | str | None = None, **fields: Any
    ) -> Json:
        """A new version that fits an evaluation's rows, or with `record={}` the record's."""
        job = evaluation.job if isinstance(evaluation, Report) else evaluation
        request = given(evaluation=job and _id(job), **fields)
        return self.call("POST", "models", model, "recalibrate", json=_plain(request))

    def promote(self, model: str, alias: str = "live", *, confirm: bool = False) -> Json:
        """Point an alias at `name@3`. Raises `NeedsConfirmation` if callers would meet a change."""
        if "@" not in model:
            raise Error("invalid_request", f"Say which version, as in {model}@2.")
        name, _, version = self._version(model).partition("@")
        request = {"version": int(version), "confirm": confirm}
        return self.call("PUT", "models", name, "aliases", alias, json=request)

    def unalias(self, name: str, alias: str) -> None:
        self.call("DELETE", "models", name, "aliases", alias)

    # After go-live

    def record(self, name: str, days: int, **settings: Any) -> Json:
        """Turn on the record of decisions. It needs an admin's key."""
        request = _plain(settings | {"days": days})
        found = self.call("PUT", "models", name, "recording", json=request)
        caution(found["cautions"])
        return found

    def decisions(self, model: str | None = None, **query: Any) -> list[Json]:
        """By `model`, `id` or `audit`, and `since` and `until`. The newest come first."""
        return list(self.items("decisions", **_plain(query | {"model": model, "limit": 1000})))

    def outcomes(self, model: str, outcomes: Source, **query: Any) -> Json:
        """Add or correct outcomes, by id. The last one sent stands, so a repeat adds nothing."""
        if isinstance(outcomes, str | os.PathLike):
            content = Path(outcomes).expanduser().read_bytes()
        else:
            table, (schema, _) = as_table(outcomes), scoring.find_schema(self, model)
            content = table.csv(needed.outcome_columns(table, schema, query.get("id_column")))
            query = CSV_OPTIONS | query
        path = ("models", model, "outcomes")
        receipt = self.call("POST", *path, params=query, content=content, repeatable=True)
        if receipt["unmatched"]:
            caution([f"No decision has {receipt['unmatched']:,} of the ids: see `unmatched_ids`."])
        return receipt

    def performance(self, name: str, **query: Any) -> Json:
        """How each version has done on real patients."""
        return self.call("GET", "models", name, "performance", params=_plain(query))

    def alerts(self, model: str | None = None, state: str | None = "open") -> list[Json]:
        return list(self.items("alerts", model=model, state=state))

    def _version(self, model: str) -> str:
        return "{name}@{version}".format(**self.call("GET", "models", model))

    def _upload(self, file: IO[bytes], known: Json, options: Json) -> Dataset:
        """`known` is what we know of the file, and `options` are the caller's."""
        columns = known.get("columns", {})
        for name, own in (options.get("columns") or {}).items():
            columns[column_name(name)] = columns.get(column_name(name), {}) | own
        like = options.get("like")
        fields = known | given(**options) | {"columns": json.dumps(_plain(columns))}
        fields["like"] = like and _id(like)
        files = {"file": (known["name"], file)}
        reply = self.call("POST", "datasets", files=files, data=_plain(given(**fields)))
        return _noted(Dataset(reply))

    def _stored(self, source: Stored) -> str:
        """A data set's id. If a file's bytes were stored and reread, the newest reading counts."""
        if isinstance(source, Dataset):
            return source.id
        if isinstance(source, str) and not Path(source).expanduser().is_file():
            return self.dataset_id(source)
        file, known = _as_file(source, is_like=False)
        with file:
            digest = hashlib.sha256()
            while block := file.read(2**20):
                digest.update(block)
            same = (item for item in self.items("datasets") if item["sha256"] == digest.hexdigest())
            return _id(next(same, None) or self._upload(file, known, {}))


def _as_file(source: Source, is_like: bool) -> tuple[IO[bytes], Json]:
    """A file to upload, and the options that spare the service its guesses."""
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser().open("rb"), {"name": Path(source).name}
    table = as_table(source)
    places = range(len(table.names))
    caution(
        f"The column {table.names[place]!r} has floats too long to be exact. If they are ids, two"
        " patients' may have become one: read them again as text."
        for place in places
        if table.is_rounded(place)
    )
    known: Json = CSV_OPTIONS | {"name": "frame", "footer_rows": 0}
    if is_like:  # The earlier file may have had decimal commas.
        floats = (table.names[p] for p in places if table.type_name(p).startswith(("float", "dec")))
        known["columns"] = {name: {"decimal": "."} for name in floats}
    return io.BytesIO(table.csv(places)), known


def _noted(dataset: Dataset) -> Dataset:
    unsettled = (column["unsettled"] for column in dataset["columns"] if column["unsettled"])
    caution([*dataset["notes"], *unsettled])
    return dataset


def _timeline(described: Any, tables: list[Any]) -> list[Json]:
    """A job's tables of readings, each with its own `dataset`."""
    if described is None and not tables:
        return []
    is_one = described is None or isinstance(described, Mapping)
    items = [dict(described or {})] * max(len(tables), 1) if is_one else list(described)
    if tables and len(items) != len(tables):
        raise Error("invalid_timeline", "`timeline` must be one dict, or one for each table.")
    if not tables and not all("dataset" in item for item in items):
        raise Error("invalid_timeline", "`timeline` describes readings, so give `readings`.")
    return [item | {"dataset": t} for item, t in zip(items, tables, strict=False)] or items


def _id(reply: Json | str) -> str:
    return reply if isinstance(reply, str) else str(reply["id"])


def _names(labels: Any) -> list[str]:
    return [labels] if isinstance(labels, str) else list(map(column_name, labels))


def _plain(value: Any) -> Any:
    """As JSON, with lists for a frame's `columns` and arrays, and Python's own numbers."""
    if isinstance(value, Mapping):
        return {column_name(name): _plain(item) for name, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    return plain_cell(value)
