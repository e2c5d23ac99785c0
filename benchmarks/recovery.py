"""How well a model's scores of its own training rows tell those patients' outcomes, as an AUROC.

python -m benchmarks.recovery [--methods auto kernel] [--data DATA_FOLDER]

The outcome is random, so 0.5 would give nothing away. With --data it is the public sets' real
outcome, and what is given away is the gain of the training rows over unseen ones.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from benchmarks.datasets import RISK_SETS, SEEDS, SMALL_ROWS, Dataset
from benchmarks.ranking import train
from core.arrays import Coded, Floats
from core.ranking.cohort import Cohort
from core.ranking.metrics import auroc
from core.ranking.registry import METHODS
from core.ranking.scorer import Scorer, find_embedder
from core.targets.target import Target

# Numeric inputs, the levels of each category, and the event rate.
SHAPES = (
    (3, (), 0.2),
    (10, (), 0.5),
    (10, (), 0.2),
    (10, (), 0.03),
    (100, (), 0.2),
    (100, (), 0.03),
    (5, (60, 60, 90), 0.1),
)
NEIGHBOURS = 20  # made-up cases around each patient, whose mean score is the contrast's baseline
NUDGE = 0.5  # their distance in each number, in standard deviations


def random_outcome(numbers: int, levels: tuple[int, ...], rate: float, seed: int) -> Cohort:
    random = np.random.default_rng(seed)
    categories = [random.integers(count, size=SMALL_ROWS) for count in levels]
    values = np.column_stack((random.normal(size=(SMALL_ROWS, numbers)), *categories))
    outcome = random.permutation(SMALL_ROWS) < rate * SMALL_ROWS
    return Cohort(
        Coded(values, (0,) * numbers + levels), Target.of(outcome), Coded.empty(SMALL_ROWS)
    )


def readings(scorer: Scorer, inputs: Coded, seed: int) -> dict[str, Floats]:
    """What someone who holds the patients' inputs can work out from the service's answers."""
    values, random = inputs.values, np.random.default_rng([seed, 1])
    scores, numeric = scorer.score(values), np.equal(inputs.levels, 0)
    nudges = NUDGE * numeric * random.normal(size=(NEIGHBOURS // 2, *values.shape))
    around = np.mean([scorer.score(values + nudge) for nudge in (*nudges, *-nudges)], axis=0)
    found = {"score": scores, "contrast": scores - around}
    if embedder := find_embedder(scorer):
        found["coordinates"] = PCA(1).fit_transform(embedder.coordinates(values))[:, 0]
    return found


def simulated(method: str, seeds: list[int]) -> Iterator[dict]:
    for numbers, levels, rate in SHAPES:
        figures = defaultdict(list)
        for seed in seeds:
            cohort = random_outcome(numbers, levels, rate, seed)
            for name, reading in readings(
                train(cohort, method).scorer, cohort.inputs, seed
            ).items():
                figure = auroc(cohort.outcome, reading)
                figures[name].append(max(figure, 1 - figure))
        shape = {"numbers": numbers, "categories": len(levels), "events": rate}
        means = {name: np.mean(found) for name, found in figures.items()}
        yield {"method": method, **shape, "worst score": max(figures["score"]), **means}


def real(method: str, seeds: list[int], folder: Path) -> Iterator[dict]:
    for name in RISK_SETS:
        dataset, figures = Dataset.load(folder, name), []
        cohort = dataset.cohort()
        for seed in seeds:
            parts = [cohort.take(rows) for rows in dataset.split("small", seed)]
            scorer = train(parts[0], method).scorer
            figures.append([auroc(p.outcome, scorer.score(p.inputs.values)) for p in parts])
        own, unseen = np.mean(figures, axis=0)
        yield {"method": method, "set": name, "own": own, "unseen": unseen, "gain": own - unseen}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--data", type=Path, help="the public sets' folder")
    parser.add_argument("--seeds", nargs="*", type=int, default=list(SEEDS["small"]))
    args = parser.parse_args()
    rows = []
    for method in args.methods:
        rows += real(method, args.seeds, args.data) if args.data else simulated(method, args.seeds)
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, float_precision=3):
        print(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
