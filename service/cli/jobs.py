"""`wardrank jobs`, and running a job from any command."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from service.cli.client import connect
from service.cli.output import AsJson, errors, print_items, print_json, save, say, warn
from wardrank import Client, Json

app = typer.Typer()
jobs = typer.Typer(invoke_without_command=True)
app.add_typer(jobs, name="jobs")

JobId = Annotated[str, typer.Argument(help="A job's id.")]
Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder for the job's files.")]
_FIELDS = ("id", "kind", "state", "progress", "model", "created_at")


@jobs.callback()
def list_jobs(
    context: typer.Context,
    limit: Annotated[int, typer.Option(min=1, help="How many of the newest.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List the jobs, or work on one."""
    if context.invoked_subcommand is None:
        print_items(islice(connect().items("jobs"), limit), _FIELDS, as_json)


@jobs.command()
def show(id: JobId, as_json: AsJson = False) -> None:
    """Show a job."""
    _show(connect().call("GET", "jobs", id), as_json)


@jobs.command()
def wait(id: JobId, as_json: AsJson = False) -> None:
    """Follow a job to its end."""
    client = connect()
    _show(follow(client, client.call("GET", "jobs", id)), as_json)


@jobs.command()
def cancel(id: JobId, as_json: AsJson = False) -> None:
    """Stop a job."""
    _show(connect().call("POST", "jobs", id, "cancel"), as_json)


@jobs.command()
def delete(id: JobId) -> None:
    """Delete a job that has ended, with its files. A version that it trained stays."""
    connect().call("DELETE", "jobs", id)
    say(f"Deleted {id}.")


@jobs.command()
def download(id: JobId, output: Folder = Path()) -> None:
    """Save a job's files."""
    client = connect()
    save_files(client, client.call("GET", "jobs", id), output)


def submit(client: Client, request: Json) -> Json:
    job = client.start_job(request)
    warn(*(f"Caution: {caution}" for caution in job["cautions"]))
    return job


def run(client: Client, request: Json) -> Json:
    return follow(client, submit(client, request))


def follow(client: Client, job: Json) -> Json:
    """Show a progress bar, and return the job if it succeeds."""
    label = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label)
    try:
        with Progress(*columns, console=errors) as bar:
            task = bar.add_task(job["state"], total=1)

            def update(progress: float, stage: str) -> None:
                bar.update(task, completed=progress, description=stage)

            return client.wait(job, update)
    except KeyboardInterrupt:
        warn(f"The job goes on. Stop it with: wardrank jobs cancel {job['id']}")
        raise


def save_files(client: Client, job: Json, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in job["files"]:
        save(folder / Path(name).name, client.job_file(job, name))


def _show(job: Json, as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    print_items([job], _FIELDS, as_json=False)
    if job["error"]:
        say(job["error"]["detail"])
