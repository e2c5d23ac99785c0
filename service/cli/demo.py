"""`wardrank demo`: the main job from end to end, on a service of its own."""

import os
import secrets
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schemas.scoring import Embedding, Ranking
from service.cli import jobs
from service.cli.client import Client, Json
from service.cli.operation import LISTENING
from service.cli.output import say
from service.cli.red_flags import job_with_red_flags
from service.cli.scoring import print_ranking, save_map
from service.cli.training import print_trained
from service.errors import SetupError
from service.mappings.pneumonia import MAPPING
from service.settings import SharedSettings

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()

LOW_RISK_RATE = 0.03


class Demo(StrEnum):
    pneumonia = "pneumonia"
    fractals = "fractals"


@app.command()
def demo(
    which: Annotated[Demo, typer.Argument(help="Ranking, or a representation.")] = Demo.pneumonia,
    plot: Annotated[Path, typer.Option(help="Where `fractals` saves its map.")] = Path(
        "fractals.png"
    ),
) -> None:
    """Start a service, train on simulated data, and show the result."""
    folder = SharedSettings().data_dir / "demo"
    with _own_service(folder) as client:
        if which == Demo.pneumonia:
            _pneumonia(client)
        else:
            _fractals(client, plot)
    command = f"WARDRANK_DATA_DIR={shlex.quote(str(folder))} {shlex.quote(sys.argv[0])} serve"
    say("", "To see it in the console, run this and open the link that it prints:", f"  {command}")


def _pneumonia(client: Client) -> None:
    from core.examples.pneumonia import pneumonia_job, simulate_cohort, simulate_waiting_room

    dataset = _upload(client, "simulated pneumonia cohort", simulate_cohort())
    request: Json = pneumonia_job() | {"low_risk_rate": LOW_RISK_RATE, "subgroups": ["sex"]}
    inputs, tasks = len(request["inputs"]), len(request["extra_tasks"])
    say(f"Training on {inputs} bedside inputs, with {tasks} later lab tests as extra tasks.")
    request |= {"dataset": dataset, "model": "pneumonia"}
    model = _train(client, job_with_red_flags(client, request))
    client.call("PUT", "models", model, "fhir-mapping", json=MAPPING)
    say("Mapped it to FHIR, so that it is also the CDS Hooks service /cds-services/pneumonia.")
    cases = {"cases": simulate_waiting_room().to_dicts()}
    query = {"order": "rank", "explain": True}
    say("", "A simulated waiting room:")
    print_ranking(Ranking(**client.call("POST", "models", model, "rank", params=query, json=cases)))


def _fractals(client: Client, plot: Path) -> None:
    from core.examples.fractals import fractal_jobs, fractal_table

    images = fractal_table()
    dataset = _upload(client, "generated Julia sets", images)
    extractor, transfer = fractal_jobs()
    base = _train(client, extractor | {"dataset": dataset, "model": "fractals"})
    _train(client, transfer | {"dataset": dataset, "model": "dichotomy", "base": base})
    unseen = {"cases": images.filter(split="test").to_dicts()}
    save_map(client, Embedding(**client.call("POST", "models", base, "embed", json=unseen)), plot)


def _upload(client: Client, name: str, table: "pl.DataFrame") -> str:
    files = {"file": (name, table.write_csv().encode())}
    dataset = client.call("POST", "datasets", files=files)
    say(f"Uploaded the {name}: {dataset['rows']:,} rows.")
    return str(dataset["id"])


def _train(client: Client, request: Json) -> str:
    job = jobs.run(client, request)
    print_trained(job)
    return "{name}@{version}".format(**job["model"])


@contextmanager
def _own_service(folder: Path) -> Iterator[Client]:
    """Run a service on a free port, ignoring the operator's settings and so their data."""
    key = secrets.token_urlsafe()
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("WARDRANK_")}
    environment |= {"WARDRANK_DATA_DIR": str(folder), "WARDRANK_ADMIN_KEY": key}
    for private in (folder.parent, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    log = folder / "demo.log"
    command = [sys.executable, "-P", "-m", "service.cli.main", "serve", "--port=0", "--workers=1"]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with (
        log.open("w") as log_file,
        subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=log_file,
            text=True,
            process_group=0,
        ) as service,
    ):
        try:
            assert service.stdout is not None
            greeting = service.stdout.readline()
            if not greeting.startswith(LISTENING):
                raise SetupError(f"The demo's service did not start; see {log}.")
            yield Client(greeting.split()[-1], key)
        finally:
            service.terminate()
            service.communicate()
