"""Reading a large CSV file: `ingest` beside `polars.read_csv`, each run in a fresh process.

python -m benchmarks.ingest [--megabytes 500] [--repeats 3]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from core.ingest.conversion import ingest
from tests.service.live import ADMIN_KEY, Service

BATCH_ROWS = 25_000
WARDS = ["emergency", "elective", "medical", "surgical", "intensive care", "day case"]
DIALECTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "R": {"quote_style": "non_numeric", "null_value": "NA"},
    "German": {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"},
}


def simulate(batch: int) -> pl.DataFrame:
    """An id, a date, 12 whole numbers, 16 decimals (a tenth missing) and 6 categories."""
    random, rows = np.random.default_rng(batch), BATCH_ROWS
    columns: dict[str, Any] = {"visit": np.arange(rows) + batch * rows + 1}
    columns["admitted"] = pl.Series(random.integers(18_000, 20_000, rows)).cast(pl.Date)
    for number in range(12):
        columns[f"count_{number}"] = random.integers(0, 200, rows)
    for number in range(16):
        values = random.normal(50, 20, rows).round(2)
        columns[f"lab_{number}"] = np.where(random.random(rows) < 0.1, np.nan, values)
    for number in range(6):
        columns[f"ward_{number}"] = pl.Series(WARDS).gather(random.integers(0, len(WARDS), rows))
    return pl.DataFrame(columns).fill_nan(None)


def write(path: Path, batches: int, dialect: str = "plain") -> Path:
    with path.open("wb") as file:
        for batch in range(batches):
            simulate(batch).write_csv(file, include_header=batch == 0, **DIALECTS[dialect])
    return path


def run_here(reader: str, path: Path, dialect: str) -> dict[str, float]:
    """Polars is told the dialect, which `ingest` has to work out."""
    told = {
        key: DIALECTS[dialect][key]
        for key in ("separator", "decimal_comma")
        if key in DIALECTS[dialect]
    }
    start = time.perf_counter()
    if reader == "polars":
        rows = len(pl.read_csv(path, null_values=DIALECTS[dialect].get("null_value"), **told))
    else:
        rows = ingest(path, path.with_suffix(".parquet")).rows
    seconds = time.perf_counter() - start
    path.with_suffix(".parquet").unlink(missing_ok=True)
    return {"rows": rows, "seconds": seconds, "megabytes": peak_megabytes(os.getpid())}


def peak_megabytes(process: int) -> float:
    # Not `getrusage`, whose peak a child inherits from its parent.
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run_fresh(reader: str, path: Path, dialect: str) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.ingest", "--once", reader, str(path), dialect]
    result: dict[str, float] = json.loads(subprocess.check_output(command))
    return result


def compare(path: Path, dialect: str, repeats: int) -> float:
    """Print one line of the table, and return the median time of `ingest`."""
    pairs = [
        [run_fresh(name, path, dialect) for name in ("polars", "ingest")] for _ in range(repeats)
    ]
    peer, own = (statistics.median(pair[side]["seconds"] for pair in pairs) for side in (0, 1))
    peaks = [max(pair[side]["megabytes"] for pair in pairs) for side in (0, 1)]
    (rows,) = {run["rows"] for pair in pairs for run in pair}
    print(
        f"| {dialect} | {path.stat().st_size / 1e6:.0f} | {rows:,} | {peer:.2f} | {own:.2f} "
        f"| {own / peer:.1f} | {peaks[0]:.0f} | {peaks[1]:.0f} |",
        flush=True,
    )
    return own


def upload_while_scoring(path: Path) -> None:
    """Send the file to a real service, and rank one case after another meanwhile."""
    cohort = simulate(0).head(1_000).with_columns(died=pl.col("lab_0").fill_null(0) > 70)
    inputs = cohort.columns[6:-1]
    body = {"cases": cohort.select(inputs).head(1).to_dicts()}
    with Service(path.parent / "service") as service, ThreadPoolExecutor(1) as pool:
        model = service.train(
            kind="risk",
            dataset=service.upload(cohort),
            model="bench",
            outcome="died",
            inputs=inputs,
            method="net",
        )

        def rank() -> float:
            start = time.perf_counter()
            service.call("POST", f"/v1/models/{model}/rank", json=body)
            milliseconds = 1e3 * (time.perf_counter() - start)
            time.sleep(0.02)
            return milliseconds

        def upload() -> tuple[int, float]:
            start = time.perf_counter()
            with path.open("rb") as file, service.client(ADMIN_KEY) as client:
                reply = client.post("/v1/datasets", files={"file": file}).raise_for_status()
            return reply.json()["rows"], time.perf_counter() - start

        idle, busy = [rank() for _ in range(220)][20:], []
        sending = pool.submit(upload)
        while not sending.done():
            busy.append(rank())
        rows, seconds = sending.result()
        peak = max(peak_megabytes(process.pid) for process in service.processes())
    print(f"\nUploaded {rows:,} rows in {seconds:.1f} s; the largest process took {peak:.0f} MB.")
    for name, times in (("Idle", idle), ("During the upload", busy)):
        median, slow = np.percentile(times, [50, 99])
        print(
            f"{name}: {len(times)} calls to rank, median {median:.1f} ms, "
            f"99th percentile {slow:.1f} ms, slowest {max(times):.0f} ms."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--once", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.once:
        print(json.dumps(run_here(args.once[0], Path(args.once[1]), args.once[2])))
        return
    tenth = max(1, round(args.megabytes * 1e5 / len(simulate(50).write_csv())))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cohort.csv"
        print("| Dialect | MB | Rows | Polars, s | Ingest, s | Ratio | Polars, MB | Ingest, MB |")
        print("|---|---|---|---|---|---|---|---|")
        for dialect in ("R", "German"):
            compare(write(path, 10 * tenth, dialect), dialect, args.repeats)
        small = compare(write(path, tenth), "plain", args.repeats)
        large = compare(write(path, 10 * tenth), "plain", args.repeats)
        print(f"\nTen times the rows cost {large / small:.1f} times as much.")
        upload_while_scoring(path)


if __name__ == "__main__":
    main()
