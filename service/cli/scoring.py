"""`wardrank rank`, `embed`, `classify` and `score`."""

from pathlib import Path
from typing import Annotated, Any

import httpx
import typer

from core.inputs.batch import CaseWarning
from schemas.scoring import Case, Classification, EmbeddedCase, Embedding, RankedCase, Ranking
from service.cli import arguments as take
from service.cli import jobs
from service.cli import readings as timed
from service.cli.client import connect
from service.cli.output import AsJson, percent, plain, print_json, print_table, save, say, warn
from wardrank import Client, Json
from wardrank.scoring import send_files

app = typer.Typer()

CasesFile = Annotated[Path, take.existing_file("The cases, in any format of `upload`.")]
ReadingsFiles = Annotated[
    list[Path] | None,
    typer.Option(exists=True, dir_okay=False, help="A file of their timed readings. Repeatable."),
]
IdColumn = Annotated[str | None, typer.Option(help="The column to show as each case's id.")]
Absent = Annotated[str | None, typer.Option(help="'missing' accepts a file that lacks an input.")]
Invalid = Annotated[str | None, typer.Option(help="'flag' sets aside cases with unreadable cells.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save a CSV file instead.")]
Explain = Annotated[bool, typer.Option("--explain", help="Give each case's leading reasons.")]
ReadAs = Annotated[
    list[str] | None,
    typer.Option("--read", help="A way to read the file, such as sheet=Ward. Repeatable."),
]


@app.command()
def rank(
    model: take.ModelArgument,
    file: CasesFile,
    readings: ReadingsFiles = None,
    id_column: IdColumn = None,
    absent: Absent = None,
    invalid: Invalid = None,
    read: ReadAs = None,
    explain: Explain = False,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """List undetermined patients, then high, moderate and low ones, each by rank.

    As JSON or CSV, they keep the file's order.
    """
    order = "index" if as_json or output else "rank"
    query = _query(
        read, id_column=id_column, absent=absent, invalid=invalid, explain=explain, order=order
    )
    if ranking := _score_file(model, "rank", [file, *(readings or ())], query, output, as_json):
        print_ranking(Ranking(**ranking))


@app.command()
def embed(
    model: take.ModelArgument,
    file: CasesFile,
    readings: ReadingsFiles = None,
    id_column: IdColumn = None,
    absent: Absent = None,
    invalid: Invalid = None,
    read: ReadAs = None,
    plot: Annotated[Path | None, typer.Option(help="Save the cases on the map, as PNG.")] = None,
    colour_by: Annotated[str | None, typer.Option(help="The label that colours the plot.")] = None,
    neighbours: Annotated[
        bool, typer.Option("--neighbours", help="Say how the nearest past patients fared.")
    ] = False,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Give cases their coordinates, and their places on the model's map, and their groups."""
    query = _query(read, id_column=id_column, absent=absent, invalid=invalid, neighbours=neighbours)
    if plot:
        client = connect()
        reply = _send(client, model, "embed", [file, *(readings or ())], query).json()
        save_map(client, Embedding(**reply), plot, colour_by)
    if embedding := _score_file(model, "embed", [file, *(readings or ())], query, output, as_json):
        cases = Embedding(**embedding).cases
        rows = ((_id(c), c.map, c.group, _labels(c) + _fared(c), _notes(c)) for c in cases)
        print_table(("id", "map", "group", "labels", "notes"), rows)


@app.command()
def classify(
    model: take.ModelArgument,
    file: CasesFile,
    readings: ReadingsFiles = None,
    id_column: IdColumn = None,
    absent: Absent = None,
    invalid: Invalid = None,
    read: ReadAs = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Give cases their class under a transfer model."""
    query = _query(read, id_column=id_column, absent=absent, invalid=invalid)
    if found := _score_file(model, "classify", [file, *(readings or ())], query, output, as_json):
        cases = Classification(**found).cases
        rows = ((_id(c), c.label, percent(c.probability), _notes(c)) for c in cases)
        print_table(("id", "class", "probability", "notes"), rows)


@app.command()
def score(
    model: take.ModelArgument,
    dataset: take.DatasetArgument,
    action: Annotated[str | None, typer.Option(help="rank, embed or classify.")] = None,
    formats: Annotated[list[str] | None, take.listed("csv, xlsx or parquet.")] = None,
    id_column: IdColumn = None,
    absent: Absent = None,
    invalid: Invalid = None,
    explain: Explain = False,
    readings: timed.Tables = None,
    job: take.JobFields = None,
    output: jobs.Folder = Path(),
) -> None:
    """Put a stored data set through a model as a job, and save the result."""
    client = connect()
    fields = take.given(
        kind="score",
        model=model,
        dataset=client.dataset_id(dataset),
        action=action,
        formats=take.split(formats),
        id_column=id_column,
        absent=absent,
        invalid=invalid,
        explain=explain or None,
    )
    request = {"formats": ["csv"]} | take.json_object(job, "--job") | fields
    ended = jobs.run(client, timed.with_timeline(client, request, readings))
    warn(*ended["result"]["notes"])
    jobs.save_files(client, ended, output)


def print_ranking(ranking: Ranking) -> None:
    say(f"Risk of {ranking.about.event}, by {ranking.model.name}@{ranking.model.version}")
    later = (ranking.cases[0].horizons or [])[1:] if ranking.cases else []
    risks = ["risk", *(f"by {horizon.at:g} {ranking.horizon_unit}" for horizon in later)]
    rows = (
        (c.rank, _id(c), *_risks(c), f"{c.percentile:.0f}", c.band, _notes(c))
        for c in ranking.cases
    )
    print_table(("rank", "id", *risks, "percentile", "band", "notes"), rows)


def save_map(
    client: Client, embedding: Embedding, path: Path, colour_by: str | None = None
) -> None:
    """Draw the embedded cases among the training rows."""
    import numpy as np
    import polars as pl

    from service.reports.map_plot import map_png

    reference = f"{embedding.model.name}@{embedding.model.version}"
    found = client.call("GET", "models", reference, "map")
    points = pl.DataFrame({"x": found["x"], "y": found["y"]} | found["columns"])
    places = np.reshape([case.map for case in embedding.cases if case.map], (-1, 2))
    save(path, map_png(points, colour_by or next(iter(found["columns"])), places, reference))


def _query(read: list[str] | None, **options: Any) -> Json:
    return dict(setting.partition("=")[::2] for setting in read or ()) | options


def _send(
    client: Client,
    model: str,
    action: str,
    files: list[Path],
    query: Json,
    accept: str = "application/json",
) -> httpx.Response:
    """`files` are the cases, and then any readings."""
    return send_files(client, model, action, [file.read_bytes() for file in files], query, accept)


def _score_file(
    model: str, action: str, files: list[Path], query: Json, output: Path | None, as_json: bool
) -> Json | None:
    """Save the reply as CSV, or print it as JSON, or else return it to be shown as a table."""
    client = connect()
    sent = _send(client, model, action, files, query, "text/csv" if output else "application/json")
    if sent.status_code == 202:  # a silent trial
        warn(sent.json()["detail"])
        return None
    if output:
        save(output, sent.content)
        return None
    reply: Json = sent.json()
    if as_json:
        print_json(reply)
        return None
    warn(*reply["notes"])
    return reply


def _id(case: Case) -> str:
    return f"case {case.index}" if case.id is None else str(case.id)


def _risks(case: RankedCase) -> list[str]:
    return [percent(at.probability) for at in case.horizons or ()] or [percent(case.probability)]


def _labels(case: EmbeddedCase) -> list[str]:
    labels = [(name, found) for name, found in case.labels.items() if found]
    return [f"{name}: {found.value} ({percent(found.probability)})" for name, found in labels]


def _fared(case: EmbeddedCase) -> list[str]:
    return [
        f"{name} {value}: {'' if count.least == count.most else 'at least '}{count.least}"
        f" of {fared.patients} neighbours"
        for name, fared in (case.neighbours.labels if case.neighbours else {}).items()
        if fared
        for value, count in fared.classes.items()
        if count.least
    ]


def _notes(case: Case) -> str:
    notes = [CaseWarning(**warning.model_dump()).sentence for warning in case.warnings]
    if isinstance(case, RankedCase):
        notes = [f"Rule: {rule}." for rule in case.rules] + notes
        if case.explanation and case.explanation.reasons:
            arrows = [
                f"{'↑' if reason.contribution > 0 else '↓'} {reason.label}: {reason.text}"
                f" (against {reason.compared_with})"
                for reason in case.explanation.reasons[:3]
            ]
            notes.append(f"{plain(arrows)}.")
        if case.missing:
            notes.append(f"Missing: {plain(case.missing)}.")
    return " ".join(notes)
