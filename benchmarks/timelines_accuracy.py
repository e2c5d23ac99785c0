"""What the summaries of timed readings add to their latest values, and what the future teaches.

python -m benchmarks.timelines_accuracy DATA_FOLDER [--size full] [--sets icu6 sepsis]

The control keeps the future's tasks but gives each row another row's, which should remove the gain.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import SEEDS, Dataset
from benchmarks.ranking import train
from core.cells.options import ReadOptions
from core.ingest.conversion import ingest
from core.inputs.description import code_table
from core.ranking.metrics import auroc
from core.risk.cohort import build_cohort
from core.risk.spec import RiskSpec
from core.tables.table import Table
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings

SETS = ("icu6", "icu48", "sepsis")
VARIANTS = ("Latest values", "Summaries", "With the future", "Future shuffled")


def stored(source: Path, missing: list[str], scratch: Path) -> Table:
    target = scratch / f"{source.name}.parquet"
    columns = ingest(source, target, ReadOptions(missing=tuple(missing)), None).columns
    return Table.open(target, columns)


def measure(past: Table, new: Table, truth: np.ndarray, job: dict, seed: int) -> dict[str, float]:
    """Each variant's test AUROC. Names, windows and tasks are chosen from `past` alone."""
    spec = RiskSpec(
        outcome=job["outcome"],
        positive=tuple(job["positive"]),
        inputs=tuple(job["inputs"]),
        categorical=tuple(job.get("categorical", ())),
    )
    built = build_cohort(past, spec)
    cohort, cases = built.cohort, code_table(built.inputs, new)
    plain = cohort.without_tasks()
    trials = [(replace(plain, inputs=plain.inputs.lead), cases.lead), (plain, cases)]
    if cohort.tasks.levels:
        shuffled = cohort.tasks.take(np.random.default_rng(seed).permutation(len(cohort)))
        trials += [(cohort, cases), (replace(cohort, tasks=shuffled), cases)]
    return {
        variant: auroc(truth, train(learned).scorer.score(tested.values))
        for variant, (learned, tested) in zip(VARIANTS, trials, strict=False)
    }


def measure_set(folder: Path, name: str, size: str, scratch: Path) -> list[dict[str, float]]:
    spec = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
    data, timeline = Dataset.load(folder, name), TimelineSpec(**spec["job"]["timeline"])
    readings = stored(folder / spec["readings"], spec["missing"], scratch)

    def table(rows: np.ndarray, part: str) -> Table:
        data.frame[rows].write_csv(scratch / part)
        return with_readings(stored(scratch / part, [], scratch), [(readings, timeline)])

    figures = []
    for seed in SEEDS[size]:
        past, new = data.split(size, seed)
        tables = table(past, f"past{seed}.csv"), table(new, f"new{seed}.csv")
        figures.append(measure(*tables, data.outcome()[new], data.job, seed))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("small", "full"), default="small")
    parser.add_argument("--sets", nargs="+", default=SETS)
    args = parser.parse_args()
    print("| Set |", " | ".join(VARIANTS), "|\n" + "|---" * (len(VARIANTS) + 1) + "|")
    for name in args.sets:
        with tempfile.TemporaryDirectory() as scratch:
            splits = measure_set(args.folder, name, args.size, Path(scratch))
        cells = (
            f"{np.mean([split[variant] for split in splits]):.4f}" if variant in splits[0] else ""
            for variant in VARIANTS
        )
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
