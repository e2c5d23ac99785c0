"""`wardrank demo`: the main job from end to end, on a service of its own."""

import os
import secrets
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from schemas.scoring import Embedding, Ranking
from service.cli import jobs
from service.cli.client import connect
from service.cli.operation import LISTENING
from service.cli.output import estimate, print_table, save, say
from service.cli.red_flags import job_with_red_flags
from service.cli.scoring import print_ranking, save_map
from service.cli.training import print_trained
from service.errors import SetupError
from service.mappings.pneumonia import MAPPING as PNEUMONIA_MAPPING
from service.mappings.wards import MAPPING as WARDS_MAPPING
from service.settings import SharedSettings
from wardrank import Client, Json

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()

LOW_RISK_RATE = 0.03
WARD_LOW_RISK_RATE = 0.02
FLAT_PATIENTS = 2000  # enough to try the console with, and quick to learn from


class Demo(StrEnum):
    wards = "wards"
    pneumonia = "pneumonia"
    fractals = "fractals"
    files = "files"


@app.command()
def demo(
    which: Annotated[
        Demo,
        typer.Argument(
            help="Ranking from timed readings or from a flat table, a representation,"
            " or only the manual's files."
        ),
    ] = Demo.wards,
    plot: Annotated[Path, typer.Option(help="Where `fractals` saves its map.")] = Path(
        "fractals.png"
    ),
) -> None:
    """Start a service, train on simulated data, and show the result."""
    if which == Demo.files:
        _save_files()
        return
    folder = SharedSettings().data_dir / "demo"
    with _own_service(folder) as client:
        if which == Demo.wards:
            _wards(client)
            _add_flat_model(client)
        elif which == Demo.pneumonia:
            _pneumonia(client)
        else:
            _fractals(client, plot)
    command = f"WARDRANK_DATA_DIR={shlex.quote(str(folder))} {shlex.quote(sys.argv[0])} serve"
    say("", "To see it in the console, run this and open the link that it prints:", f"  {command}")


def _wards(client: Client) -> None:
    from core.examples.stays import simulate_stays, simulate_ward, stays_job

    past = simulate_stays()
    request: Json = stays_job() | {"model": "wards", "low_risk_rate": WARD_LOW_RISK_RATE}
    request["dataset"] = _upload(client, "simulated ward stays", past.stays)
    request["timeline"]["dataset"] = _upload(client, "simulated readings", past.readings)
    say("Readings up to each stay's morning round are inputs. Later ones teach, as extra tasks.")
    model = _train(client, job_with_red_flags(client, request))
    _print_worth(client.call("GET", "models", model, "report"))
    say("")
    _map(client, model, WARDS_MAPPING)

    today = simulate_ward(date.today())
    files = {
        "cases": today.stays.write_csv().encode(),
        "readings": today.readings.write_csv().encode(),
    }
    say("", "This morning's round on a simulated ward:")
    _rank(client, model, files=files)


def _print_worth(report: Json) -> None:
    rivals = {item["name"]: item for item in report["comparisons"]}
    rows = {
        "without the future to teach it": rivals["without_extra_tasks"],
        "without the history: sent the latest readings alone": report["timeline"]["latest_alone"],
        "a logistic regression on the same features": rivals["logistic"],
    }
    say("", "What the future and the history were worth, on simulated stays held out of training:")
    print_table(
        ("", "AUROC", "the model's lead"),
        [
            ("the model", f"{report['auroc']['estimate']:.3f}", None),
            *(
                (title, f"{rival['auroc']['estimate']:.3f}", estimate(rival["auroc_difference"]))
                for title, rival in rows.items()
            ),
        ],
    )


def _add_flat_model(client: Client) -> None:
    from core.examples.pneumonia import simulate_cohort

    say("", "Here is also a small model of one flat table, which the console can rank from a form.")
    job = jobs.run(client, _pneumonia_job(client, simulate_cohort(FLAT_PATIENTS)))
    _map(client, "{name}@{version}".format(**job["model"]), PNEUMONIA_MAPPING)


def _pneumonia(client: Client) -> None:
    from core.examples.pneumonia import simulate_cohort, simulate_waiting_room

    request = _pneumonia_job(client, simulate_cohort())
    inputs, tasks = len(request["inputs"]), len(request["extra_tasks"])
    say(f"Training on {inputs} bedside inputs, with {tasks} later lab tests as extra tasks.")
    model = _train(client, request)
    _map(client, model, PNEUMONIA_MAPPING)
    say("", "A simulated waiting room:")
    _rank(client, model, json={"cases": simulate_waiting_room().to_dicts()})


def _pneumonia_job(client: Client, cohort: "pl.DataFrame") -> Json:
    from core.examples.pneumonia import pneumonia_job

    dataset = _upload(client, "simulated pneumonia cohort", cohort)
    request: Json = pneumonia_job() | {"low_risk_rate": LOW_RISK_RATE, "subgroups": ["sex"]}
    return job_with_red_flags(client, request | {"dataset": dataset, "model": "pneumonia"})


def _map(client: Client, model: str, mapping: Json) -> None:
    client.call("PUT", "models", model, "fhir-mapping", json=mapping)
    name = model.partition("@")[0]
    say(f"Mapped {model} to FHIR, so that it is also the CDS Hooks service /cds-services/{name}.")


def _rank(client: Client, model: str, **cases: Any) -> None:
    query = {"order": "rank", "explain": True}
    print_ranking(Ranking(**client.call("POST", "models", model, "rank", params=query, **cases)))


def _save_files() -> None:
    from core.examples.pneumonia import simulate_cohort, simulate_waiting_room
    from core.examples.stays import simulate_stays, simulate_ward

    exports = {
        ("stays.csv", "readings.csv"): simulate_stays(),
        ("today.csv", "today-readings.csv"): simulate_ward(date.today()),
        ("next-year.csv", "next-year-readings.csv"): simulate_stays(1500, 2, date(2025, 1, 1)),
    }
    tables = {"past.csv": simulate_cohort(FLAT_PATIENTS), "waiting.csv": simulate_waiting_room()}
    for (stays, readings), export in exports.items():
        tables |= {stays: export.stays, readings: export.readings}
    if taken := [name for name in tables if Path(name).exists()]:
        raise SetupError(f"{taken[0]} is here already. Run this in an empty folder.")
    for name, table in tables.items():
        save(Path(name), table.write_csv().encode())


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
            yield connect(greeting.split()[-1], key)
        finally:
            service.terminate()
            service.communicate()
