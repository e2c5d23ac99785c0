"""One small model of simulated stays, trained from the command line in the shared service."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from tests.core.timeline.stays import simulate
from tests.service.live import unique

RARE_NAME = "note on Mrs Okafor"


@dataclass(frozen=True)
class Icu:
    model: str
    job: dict
    printed: str
    folder: Path  # with stays.csv and readings.csv
    stays: pl.DataFrame
    readings: pl.DataFrame


@pytest.fixture(scope="session")
def icu(service, tmp_path_factory):
    """Tests leave it as it is. The cohort has an SBP of its own, beside the readings'."""
    folder, name = tmp_path_factory.mktemp("icu"), unique("icu")
    stays, readings = simulate(400)
    stays = stays.with_columns(SBP=110 + pl.int_range(pl.len()) % 37)
    rare = pl.DataFrame([("s1", 5, RARE_NAME, "1")], readings.schema, orient="row")
    stays.write_csv(folder / "stays.csv")
    pl.concat([readings, rare]).write_csv(folder / "readings.csv")
    flags = f"--model {name} --outcome died --inputs age,SBP --low-risk-rate 0.15 --red-flags"
    timed = "--readings readings.csv --key id --decision at --unit minutes"
    done = service.command("train", service.upload(stays), *f"{flags} {timed}".split(), cwd=folder)
    job = service.job(service.call("GET", f"/v1/models/{name}")["job"])
    return Icu(name, job, done.stderr + done.stdout, folder, stays, readings)
