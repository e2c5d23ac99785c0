"""The claims of Caruana (2000), measured on the public data sets.

python -m benchmarks.caruana DATA_FOLDER [--only kernel|nets|study] [--figures FOLDER]
"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import RISK_SETS, SEEDS, Dataset
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import RiskMethod, plan_folds
from core.ranking.kernel.estimator import KernelRanker
from core.ranking.metrics import rank_sum_error
from core.ranking.net.estimators import NetRanker, Rankprop
from core.ranking.study import StudySpec, run_study
from service.reports.study_plots import draw_study

LAB_SETS = ("support2", "physionet2012")  # their extra tasks are lab values, as the paper's were


@dataclass(frozen=True)
class Entry:
    name: str
    method: RiskMethod
    shuffled: bool = False


# The first of each list is the baseline of the others.
KERNELS = [
    Entry("Soft ranks, λ = 0", KernelRanker(task_weight=0)),
    Entry("Soft ranks, λ = 0.5 (default)", KernelRanker()),
    Entry("The same, tasks shuffled", KernelRanker(), shuffled=True),
    Entry("Untrained weights", KernelRanker(steps=0)),
    Entry("Squared error, λ = 0", KernelRanker(task_weight=0, loss="squared_error")),
    Entry("Smooth ranks, λ = 0", KernelRanker(task_weight=0, loss="smooth_rank")),
]
NETS = [
    Entry("Squared error", NetRanker(task_weight=0, loss="squared_error")),
    Entry("with class weights", NetRanker(task_weight=0, loss="squared_error", balance="weights")),
    Entry("with subsamples", NetRanker(task_weight=0, loss="squared_error", balance="subsample")),
    Entry("Cross-entropy", NetRanker(task_weight=0)),
    Entry("Soft ranks", NetRanker(task_weight=0, loss="soft_rank")),
    Entry("Rankprop", Rankprop(task_weight=0)),
    Entry("with extra tasks", Rankprop()),
]


def error_on_test_rows(entry: Entry, train: Cohort, test: Cohort) -> float:
    if entry.shuffled:
        train = replace(
            train, tasks=train.tasks.take(np.random.default_rng(1).permutation(len(train)))
        )
    fit = entry.method.cross_fit(train, plan_folds(train, 0), Progress())
    return rank_sum_error(test.outcome, fit.scorer.score(test.inputs.values))


def compare(folder: Path, entries: list[Entry]) -> None:
    splits = []
    for name in RISK_SETS:
        dataset = Dataset.load(folder, name)
        cohort = dataset.cohort()
        splits.append([[*map(cohort.take, dataset.split("small", s))] for s in SEEDS["small"]])
    print_header(["Rank-sum error", *RISK_SETS, "Change, lab sets", "Change, all"])
    labs = [RISK_SETS.index(name) for name in LAB_SETS]
    baseline = None
    for entry in entries:
        errors = np.array([[error_on_test_rows(entry, *split) for split in of] for of in splits])
        baseline = errors if baseline is None else baseline
        changes = [change(baseline[labs], errors[labs]), change(baseline, errors)]
        print_row([entry.name, *(f"{mean:.4f}" for mean in errors.mean(axis=1)), *changes])


def change(before: np.ndarray, after: np.ndarray) -> str:
    """The change in the pooled error, with its standard error over the paired splits."""
    shares = (after - before).ravel() / before.mean()
    error = shares.std(ddof=1) / np.sqrt(len(shares))
    return f"{shares.mean():+.1%} ± {error:.1%}" if shares.any() else ""


def study(folder: Path, name: str, figures: Path | None) -> None:
    cohort = Dataset.load(folder, name).cohort()
    start = time.perf_counter()
    result = run_study(cohort, StudySpec(), Progress())
    print(f"\n{name}, {time.perf_counter() - start:.0f} s: {result['conclusion']['text']}")
    print(f"Untrained: {shown(result['untrained'])}")
    print_header(["λ", "Extra tasks", "Shuffled"])
    for point in result["by_task_weight"]:
        print_row([f"{point['task_weight']:g}", shown(point["error"]), shown(point["shuffled"])])
    print_header(["Rows", "λ = 0", "λ = 0.5", "Change", "Verdict", "More patients", "Low", "High"])
    for point in result["by_size"]:
        single, worth = point["single_task"], point["worth"]
        cells = [f"{point['size']:,}", shown(single), shown(point["multitask"])]
        cells += [f"{-point['gain']['estimate'] / single['mean']:+.1%}", worth["verdict"]]
        shares = (worth[key] for key in ("estimate", "low", "high"))
        print_row(cells + ["" if share is None else f"{share:.0%}" for share in shares])
    if figures:
        for file, png in draw_study(result).items():
            (figures / f"{name}-{file}").write_bytes(png)


def shown(error: dict | None) -> str:
    return f"{error['mean']:.4f} ± {error['standard_error']:.4f}" if error else ""


def print_header(names: list[str]) -> None:
    print()
    print_row(names)
    print("|---" * len(names) + "|")


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("kernel", "nets", "study"))
    parser.add_argument("--figures", type=Path, help="a folder for the studies' figures")
    args = parser.parse_args()
    for part, entries in (("kernel", KERNELS), ("nets", NETS)):
        if args.only in (None, part):
            compare(args.folder, entries)
    if args.only in (None, "study"):
        for name in LAB_SETS:
            study(args.folder, name, args.figures)


if __name__ == "__main__":
    main()
