"""How fast `auto`'s model scores coded cases, beside CatBoost's default model on the same cores.

python -m benchmarks.scoring DATA_FOLDER [--size full]
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.datasets import RISK_SETS, Dataset
from benchmarks.ranking import peer_frame, train, train_peer

BATCH = 10_000


def milliseconds(work, repeats: int) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats))) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("small", "full"), default="small")
    args = parser.parse_args()
    print(f"| Set | One case, ms | CatBoost | {BATCH:,} cases, ms | CatBoost | Ratio |")
    for name in RISK_SETS:
        dataset = Dataset.load(args.folder, name)
        past, new = map(dataset.cohort().take, dataset.split(args.size, 0))
        scorer, peer = train(past).scorer, train_peer("catboost", past)
        times = []
        for count, repeats in ((1, 200), (BATCH, 30)):
            cases = new.inputs.take(np.arange(count) % len(new))
            times.append(milliseconds(partial(scorer.score, cases.values), repeats))
            predict = partial(peer.predict, peer_frame(cases), prediction_type="RawFormulaVal")
            times.append(milliseconds(predict, repeats))
        cells = " | ".join(f"{figure:.2f}" for figure in (*times, times[2] / times[3]))
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
