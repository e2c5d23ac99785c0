"""How often drift and the findings speak up on real data, with and without a planted fault.

python -m benchmarks.alarms DATA_FOLDER [--trials 100] [SET ...]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import RISK_SETS, Dataset
from benchmarks.evidence import stored
from core.evidence.attrition import compare_dropped
from core.inputs.batch import Cases
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.risk import drift
from core.risk.model import RiskModel
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.tables.copies import count_copies
from core.tables.table import Table

MOST_ROWS, BOARD, ASKED, PROCESSES, FEED, STRAY_SHARE = 4000, 40, 12, 3, 2000, 0.03


def alarms(model: RiskModel, *processes: list[Cases]) -> bool:
    """Each process is sent its own requests."""
    sums = []
    for requests in processes:
        counter = drift.Counter(model)
        sums.append(sum(counter.count(cases, model.assess(cases)).counts for cases in requests))
    return drift.compare(model, sums)["status"] in ("shifted", "drifted")


def trial(
    model: RiskModel, table: Table, unseen: Cases, faulty: Cases, seed: int
) -> dict[str, bool]:
    order = np.random.default_rng(seed).permutation(len(unseen))

    def part(start: int, stop: int, cases: Cases = unseen) -> Cases:
        rows = order[start:stop]
        return Cases.of(cases.values[rows], cases.outside[rows])

    # Between two requests, one patient leaves and another arrives.
    board = [part(minute, minute + BOARD) for minute in range(ASKED)]
    feed = min(FEED, len(unseen))
    strays = max(10, round(STRAY_SHARE * feed))
    kept, dropped = part(feed // 5, feed).values, table.take(np.sort(order[: feed // 5]))
    return {
        "40 once": alarms(model, board[:1]),
        "board": alarms(model, board),
        "board, 3 processes": alarms(model, *(board[k::PROCESSES] for k in range(PROCESSES))),
        "300 once": alarms(model, [part(0, 300)]),
        "other unit": alarms(model, [part(0, strays, faulty), part(strays, feed)]),
        "dropped differ": bool(compare_dropped(model.inputs, kept, dropped)["differing_inputs"]),
    }


def measure(dataset: Dataset, trials: int, folder: Path) -> Iterator[tuple[str, str]]:
    job, (train, test) = dataset.job, dataset.split("full", 0)
    spec = RiskSpec(
        outcome=job["outcome"],
        positive=tuple(job["positive"]),
        inputs=tuple(job["inputs"]),
        categorical=tuple(name for name in job["categorical"] if name in job["inputs"]),
    )
    frame = dataset.frame
    table = stored(frame[train[:MOST_ROWS]], folder / "train.parquet")
    model = train_risk_model(table, spec, Progress()).model
    numbers = [item.name for item in model.inputs if item.type == "number"]
    fullest = max(numbers, key=lambda name: (frame[name].n_unique() > 20, frame[name].count()))
    faulty = frame[test].with_columns(pl.col(fullest).cast(pl.Float64) * 10)
    tables = stored(frame[test], folder / "test.parquet"), stored(faulty, folder / "faulty.parquet")
    cases = [CaseReader(model.inputs).from_table(table) for table in tables]
    found = pl.DataFrame([trial(model, tables[0], *cases, seed) for seed in range(trials)])
    yield from ((name, f"{found[name].mean():.0%}") for name in found.columns)

    tenth = frame.sample(fraction=0.1, seed=0)
    for name, rows in (("copies", frame), ("copies found", pl.concat([frame, tenth]))):
        table = stored(rows, folder / "copies.parquet")
        copies = count_copies(CaseReader(model.inputs).from_table(table).values, table)
        yield name, f"{copies}" if rows is frame else f"{copies} of {len(tenth)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=("ktas", *RISK_SETS))
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_intermixed_args()
    for index, name in enumerate(arguments.sets):
        with tempfile.TemporaryDirectory() as folder:
            dataset = Dataset.load(arguments.folder, name)
            found = dict(measure(dataset, arguments.trials, Path(folder)))
        if not index:
            print("| set |", " | ".join(found), "|\n" + "|---" * (len(found) + 1) + "|")
        print(f"| {name} |", " | ".join(found.values()), "|", flush=True)


if __name__ == "__main__":
    main()
