"""Whether the report's figures hold on unseen rows of the real sets, and what the report costs.

python -m benchmarks.evidence DATA_FOLDER [--method auto] [--size full] [SET ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import RISK_SETS, Dataset
from core.cells.options import Limits, ReadOptions
from core.ingest.conversion import ingest
from core.inputs.batch import Cases
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.ranking.contract import RiskMethod
from core.risk.bands import HIGH, LOW, UNDETERMINED
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.model import RiskModel
from core.risk.spec import RiskSpec
from core.risk.training import make_method, train_with_method
from core.tables.table import Table

# The low band is asked for half of each set's event rate.
RATE_SHARE = 0.5


class Timed(RiskMethod):
    """Another method, and the seconds that its cross-fitting took."""

    def __init__(self, method: RiskMethod) -> None:
        self.method, self.seconds = method, 0.0

    def fit_scorer(self, cohort, progress):
        return self.method.fit_scorer(cohort, progress)

    def cross_fit(self, cohort, folds, progress):
        start = time.perf_counter()
        fit = self.method.cross_fit(cohort, folds, progress)
        self.seconds += time.perf_counter() - start
        return fit


def stored(frame: pl.DataFrame, path: Path) -> Table:
    frame.write_csv(path.with_suffix(".csv"))
    ingested = ingest(path.with_suffix(".csv"), path, ReadOptions(), Limits())
    return Table.open(path, ingested.columns)


def spelt(figure: dict | None, form: str) -> str:
    if figure is None:
        return "none"
    return f"{figure['estimate']:{form}} ({figure['low']:{form}} to {figure['high']:{form}})"


def one_case_ratio(model: RiskModel, cases: Cases) -> float:
    """The median time of assessing one case, over that of its bare score."""
    seconds = []
    for row in range(min(300, len(cases))):
        one = slice(row, row + 1)
        case = Cases.of(cases.values[one], cases.outside[one])
        start = time.perf_counter()
        model.scorer.score(case.values)
        scored = time.perf_counter()
        model.assess(case)
        seconds.append((scored - start, time.perf_counter() - scored))
    bare, whole = np.median(seconds, axis=0)
    return whole / bare


def measure(dataset: Dataset, method: str, size: str, seed: int, folder: Path) -> dict:
    job, (train, test) = dataset.job, dataset.split(size, seed)
    rate = round(RATE_SHARE * dataset.outcome()[train].mean(), 3)
    spec = RiskSpec(
        outcome=job["outcome"],
        **{key: tuple(job[key]) for key in ("positive", "inputs", "extra_tasks", "categorical")},
        id_column=job.get("id_column"),
        group_column=job.get("group_column"),
        method=method,
        low_risk_rate=rate,
        compare_without_extra_tasks=False,
    )
    used = [spec.outcome, *spec.inputs, *spec.extra_tasks, spec.id_column, spec.group_column]
    frame = dataset.frame.select(name for name in used if name)
    known = stored(frame[train], folder / "train.parquet")
    unseen = stored(frame[test], folder / "test.parquet")

    timed, start = Timed(make_method(spec)), time.perf_counter()
    trained = train_with_method(known, spec, timed, Progress())
    evidence = time.perf_counter() - start - timed.seconds

    model = trained.model
    candidate = Candidate(dataset.name, model, trained.validation)
    evaluated = evaluate([candidate], unseen, EvaluationSpec(), Progress())
    report, seen = evaluated.report, evaluated.validation
    cases = CaseReader(model.inputs).from_table(unseen)
    assessed = model.assess(cases)
    low = assessed.band == LOW
    low_rate = seen.sampling.take(low).proportion(seen.outcome[low]) if low.any() else None
    even = np.linspace(0, 100, len(test))
    return {
        "set": dataset.name,
        "AUROC reported": f"{trained.report['auroc']['estimate']:.3f}",
        "AUROC seen": spelt(report["auroc"], ".3f"),
        "slope": spelt(report["calibration"]["slope"], ".2f"),
        "observed/expected": spelt(report["calibration"]["observed_expected"], ".2f"),
        "promised": f"{rate:.1%}",
        "low band's rate": spelt(low_rate, ".1%"),
        "low": f"{low.mean():.0%}",
        "high": f"{(assessed.band == HIGH).mean():.1%}",
        "undetermined": f"{(assessed.band == UNDETERMINED).mean():.1%}",
        "percentile error": f"{np.abs(np.sort(assessed.percentile) - even).max():.1f}",
        "leaks": str(len(trained.report["leaks"])),
        "overlap": str(report["overlap"][0]["rows"]),
        "training s": f"{timed.seconds:.1f}",
        "evidence / training": f"{evidence / timed.seconds:.2f}",
        "assess / score": f"{one_case_ratio(model, cases):.2f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=RISK_SETS)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--size", choices=("small", "full"), default="full")
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        datasets = [Dataset.load(arguments.folder, name) for name in arguments.sets]
        measure(datasets[0], "net", "small", 0, Path(folder))  # loads the compiled loops
        for index, dataset in enumerate(datasets):
            row = measure(dataset, arguments.method, arguments.size, arguments.seed, Path(folder))
            if index == 0:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
