"""The speed of timelines, each figure beside a peer's in the same run.

python -m benchmarks.timelines_speed DATA [features] [training] [case] [scale]  (Linux)
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from core.cells.options import ReadOptions
from core.formats.state import flatten, restore
from core.ingest.conversion import ingest
from core.inputs.description import code_table
from core.inputs.fitting import fit_inputs
from core.inputs.series_fitting import Declared
from core.progress import Progress
from core.risk.cohort import build_cohort
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.tables.table import Table
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings

PARTS = ("features", "training", "case", "scale")
TIMELINE = {"key": "id", "decision": "at_48h", "time": "time", "name": "name", "value": "value"}
INPUTS, OUTCOME = ("Age", "Gender", "Height", "ICUType", "Weight"), "In-hospital_death"
SPEC = RiskSpec(outcome=OUTCOME, inputs=INPUTS, categorical=("Gender", "ICUType"), id_column="id")
DECISION, COPIES, CASE_READINGS = 2880, 10, 500


def store(source: Path, target: Path) -> None:
    columns = ingest(source, target, ReadOptions(missing=("-1",)), None).columns
    target.with_suffix(".json").write_text(json.dumps(flatten(tuple(columns))[0]))


def cohort(folder: Path) -> Table:
    """Opened anew, so that nothing is at hand from an earlier round."""
    stays, readings = (
        Table.open(folder / name, restore(json.loads((folder / f"{name}.json").read_text()), {}))
        for name in ("stays", "readings")
    )
    return with_readings(stays, [(readings, TimelineSpec(**TIMELINE, unit="minutes"))])


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def features(folder: Path) -> None:
    """From the same stored Parquet file."""
    inputs, value = fit_inputs(cohort(folder), (), Declared()).inputs, pl.col("value")
    summaries = {name: getattr(value, name)() for name in ("last", "min", "max", "mean", "count")}
    known = pl.scan_parquet(folder / "readings").filter(pl.col("time") <= DECISION)
    works = {
        "A polars group-by of five summaries": known.group_by("id", "name")
        .agg(**summaries)
        .collect,
        "Features by a model's recipe": lambda: code_table(inputs, cohort(folder)),
        "The same, after fitting the recipe": lambda: fit_inputs(cohort(folder), (), Declared()),
    }
    times = np.median([[seconds(work) for work in works.values()] for _ in range(7)], axis=0)
    for name, own in zip(works, times, strict=True):
        print(f"| {name} | {own:.2f} s | {own / times[0]:.2f} |", flush=True)


def training(folder: Path) -> None:
    from catboost import CatBoostClassifier

    train_risk_model(cohort(folder).take(np.arange(300)), SPEC, Progress())  # to compile
    ours = seconds(lambda: train_risk_model(cohort(folder), SPEC, Progress()))
    built = build_cohort(cohort(folder), SPEC).cohort
    peer = CatBoostClassifier(verbose=0, allow_writing_files=False)
    theirs = seconds(lambda: peer.fit(built.inputs.values, built.outcome))
    print(f"| The whole job | {ours:.1f} s | CatBoost, {theirs:.1f} s | {ours / theirs:.2f} |")


def case(data: Path, scratch: Path) -> None:
    """Through a service, in turn with a case of a flat model that reads the same latest values."""
    from benchmarks.serving import latencies, request
    from tests.service.live import Service

    stays = pl.read_csv(data / "icu_stays.csv.gz", null_values="-1").head(2000)
    readings = pl.read_csv(data / "icu_readings.csv.gz", schema_overrides={"value": pl.Float64})
    readings = readings.filter(pl.col("id").is_in(stays["id"].implode()))
    latest = readings.filter(pl.col("name") != "Weight", pl.col("value") != -1).pivot(
        "name", index="id", values="value", aggregate_function="last"
    )
    flat = stays.join(latest, on="id", how="left")
    long = readings.filter(pl.len().over("id") >= CASE_READINGS)
    own = long.filter(pl.col("id") == long["id"][0]).tail(CASE_READINGS)
    row = flat.filter(pl.col("id") == own["id"][0]).row(0, named=True)
    timed = {name: row[name] for name in (*INPUTS, "at_48h")}
    timed["readings"] = own.drop("id").to_dicts()
    names = [*INPUTS, *latest.columns[1:]]
    with Service(scratch / "service") as service:
        job = {"kind": "risk", "outcome": OUTCOME, "dataset": service.upload(flat)}
        service.train(**job, model="flat", inputs=names)
        timeline = TIMELINE | {"unit": "minutes", "dataset": service.upload(readings)}
        service.train(**job, model="timed", inputs=INPUTS, timeline=timeline)
        key, port = service.key("score"), int(service.url.rsplit(":", 1)[1])
        cases = {"flat": {name: row[name] for name in names}, "timed": timed}
        asks = [request(f"/v1/models/{m}/rank", {"cases": [c]}, key) for m, c in cases.items()]
        plain, ours = np.median(latencies(port, asks, 3000).reshape(-1, 2)[200:], axis=0)
    print(f"| One patient | {ours:.2f} ms | A flat case, {plain:.2f} ms | {ours / plain:.2f} |")


def tenfold(data: Path, larger: Path) -> None:
    """Ten copies of every stay, each with its own ids and its values moved by a few percent."""
    random = np.random.default_rng(0)
    larger.mkdir()
    for name, jittered in (("stays", "Weight"), ("readings", "value")):
        frame = pl.read_csv(
            data / f"icu_{name}.csv.gz", null_values="-1", schema_overrides={jittered: pl.Float64}
        )
        with (larger / "source").open("wb") as file:
            for copy in range(COPIES):
                noise = random.normal(1, 0.02, len(frame))
                frame.with_columns(
                    pl.col("id") + copy * 10**6, (pl.col(jittered) * noise).round_sig_figs(3)
                ).write_csv(file, include_header=not copy)
        store(larger / "source", larger / name)


def scale(data: Path, folder: Path) -> None:
    tenfold(data, larger := folder / "larger")
    command = [sys.executable, "-m", "benchmarks.timelines_speed", "--train"]
    few, many = (json.loads(subprocess.check_output([*command, f])) for f in (folder, larger))
    cells = (f"{cpu:.0f} CPU-s, {peak:.2f} GB" for cpu, peak in (many, few))
    print("| Ten times the readings |", " | ".join(cells), f"| {many[0] / few[0]:.1f} |")


def train_alone(folder: Path) -> None:
    """In a process of its own, whose peak memory is then the job's."""
    started = time.process_time()
    train_risk_model(cohort(folder), SPEC, Progress())
    took = time.process_time() - started
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(json.dumps([took, peak * 1024 / 1e9]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--train", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.train:
        return train_alone(given.data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table in ("stays", "readings"):
            store(given.data / f"icu_{table}.csv.gz", folder / table)
        parts = {
            "features": lambda: features(folder),
            "training": lambda: training(folder),
            "case": lambda: case(given.data, folder),
            "scale": lambda: scale(given.data, folder),
        }
        for part in given.parts or PARTS:
            parts[part]()
    return None


if __name__ == "__main__":
    main()
