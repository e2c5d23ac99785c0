"""How often groups are found, rightly and wrongly: python -m benchmarks.groups PART

The parts are `planted`, `clouds`, `neighbours`, and `real`, which needs --folder.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.datasets import LDR_SETS, Dataset
from benchmarks.representations import open_table
from core.examples.groups import CLOUDS, PLANTED, simulate
from core.inputs.cases import CaseReader
from core.ldr.cohort import build_ldr_cohort
from core.ldr.extraction import fit_extractor
from core.ldr.groups.fitting import held_out_patients
from core.ldr.groups.search import divide
from core.ldr.neighbourhoods import nearest
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress

REAL_SETS = (*LDR_SETS, "mi_complications", "physionet2012", "thyroid", "ist")
AGREEMENT = 0.8  # the adjusted Rand index at which the planted groups count as found


def job_for(frame: pl.DataFrame, method: str, seed: int) -> LdrSpec:
    inputs = tuple(frame.drop("died", "group").columns)
    return LdrSpec(inputs=inputs, labels=(LabelSpec("died"),), method=method, seed=seed)


def search(name: str, rows: int, seed: int, method: str) -> tuple[int, bool]:
    """How many groups a job finds, and whether they are the planted ones. It skips stability."""
    frame = simulate(name, rows, seed)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        cohort = build_ldr_cohort(open_table(frame, Path(folder)), job_for(frame, method, seed))
        labels, learners = cohort.rows.labels, cohort.method.learners
        extraction = fit_extractor(cohort.coded, labels, learners, seed, Progress())
        tested = extraction.validation.rows
        _, patients = held_out_patients(cohort.coded, extraction, np.arange(len(tested)))
        members = divide(patients, seed).members
    if len(members) != frame["group"].n_unique():
        return len(members), False
    truth = frame["group"].to_numpy()[tested[np.concatenate(members)]]
    found = np.repeat(np.arange(len(members)), [len(own) for own in members])
    return len(members), adjusted_rand_score(truth, found) >= AGREEMENT


def neighbours(name: str, rows: int, seed: int, method: str) -> dict[str, float]:
    """Each neighbourhood's death rate against that of new cases in it, as a mean absolute error.

    `trained` is what the rates would be if training rows were counted where the model puts them.
    """
    both = simulate(name, rows + 5_000, seed)
    past, new = both[:rows], both[rows:]
    with tempfile.TemporaryDirectory() as folder:
        table = open_table(both, Path(folder))
        model = train_ldr_model(
            table.take(np.arange(rows)), job_for(past, method, seed), Progress()
        )
        model = model.model
        points = model.embed(CaseReader(model.inputs).from_table(table)).coordinates
    stored = model.neighbourhoods
    cell, count = nearest(stored.centres, points), len(stored.centres)

    def rates(cells: np.ndarray, died: pl.Series) -> np.ndarray:
        return np.bincount(cells, died, count) / np.maximum(np.bincount(cells, None, count), 1)

    truth, weights = rates(cell[rows:], new["died"]), np.bincount(cell[rows:], None, count)
    told = {
        "told": stored.ranges[:, 1].mean(axis=1) / stored.totals[:, 0],
        "trained": rates(cell[:rows], past["died"]),
    }
    return {key: np.average(np.abs(own - truth), weights=weights) for key, own in told.items()}


def real(data: Dataset) -> None:
    job = data.job
    labels = job.get("labels") or [{"column": job["outcome"]}]
    spec = LdrSpec(
        inputs=tuple(job["inputs"]),
        labels=tuple(LabelSpec(**label) for label in labels),
        categorical=tuple(job.get("categorical", ())),
        texts=tuple(job.get("texts", ())),
        group_column=job.get("group_column"),
    )
    with tempfile.TemporaryDirectory() as folder:
        table = open_table(data.frame, Path(folder))
        section = train_ldr_model(table, spec, Progress()).report["groups"]
    print(f"{data.name}: {len(section['items'])} groups among {section['patients']:,} patients")
    for item in section["items"]:
        inputs = "; ".join(f"{own['column']}: {own['text']}" for own in item["inputs"][:3])
        print(f"  {item['share']:.0%}, stability {item['stability']:.2f}. {inputs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["planted", "clouds", "neighbours", "real"])
    parser.add_argument("--rows", type=int, default=600)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=REAL_SETS)
    parser.add_argument("--shapes", nargs="+", help="Some of those of core/examples/groups.py.")
    args = parser.parse_args()
    if args.part == "real":
        for name in args.sets:
            real(Dataset.load(args.folder, name))
    elif args.part == "neighbours":
        for name in ("noise in 200 inputs", "cut by its label", "mixed", "3 round"):
            errors = [neighbours(name, args.rows, seed, args.method) for seed in range(args.seeds)]
            print(name, pl.DataFrame(errors).mean().row(0, named=True), flush=True)
    else:
        for name in args.shapes or (PLANTED if args.part == "planted" else CLOUDS):
            runs = [search(name, args.rows, seed, args.method) for seed in range(args.seeds)]
            right, none = sum(found for _, found in runs), sum(not count for count, _ in runs)
            print(
                f"{name}: {right} right, {none} none, {len(runs) - right - none} other", flush=True
            )


if __name__ == "__main__":
    main()
