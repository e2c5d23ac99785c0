"""A method's test AUROC and training time on the public risk sets, beside its peers.

python -m benchmarks.ranking DATA_FOLDER [--size full] [--method rankprop] [--peers ebm catboost]

The peers named run here, on the same cores. The others' figures come from the folder's peers.json.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import RISK_SETS, SEEDS, Dataset
from core.arrays import Coded
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import CrossFit, plan_folds
from core.ranking.metrics import auroc
from core.ranking.registry import METHODS


def train(cohort: Cohort, method: str = "auto", **options) -> CrossFit:
    return METHODS[method](**options).cross_fit(cohort, plan_folds(cohort, 0), Progress())


def peer_frame(inputs: Coded):
    """The inputs as the peers take them, with native categories."""
    import pandas as pd

    frame = pd.DataFrame(inputs.values)
    for column in np.flatnonzero(inputs.levels):
        frame[column] = frame[column].fillna(-1).astype(int).astype(str).astype("category")
    return frame


def train_peer(name: str, cohort: Cohort):
    """With its default settings, on every core."""
    if name == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier

        peer = ExplainableBoostingClassifier(n_jobs=-1)
    else:
        from catboost import CatBoostClassifier

        categories = np.flatnonzero(cohort.inputs.levels).tolist()
        peer = CatBoostClassifier(cat_features=categories, verbose=0, allow_writing_files=False)
    return peer.fit(peer_frame(cohort.inputs), cohort.outcome.astype(int))


def measure(
    past: Cohort, new: Cohort, method: str, peers: list[str], **options
) -> dict[str, float]:
    start = time.perf_counter()
    fit = train(past, method, **options)
    row = {"seconds": time.perf_counter() - start}
    row[method] = auroc(new.outcome, fit.scorer.score(new.inputs.values))
    row["out of fold"] = auroc(past.outcome, fit.out_of_fold)
    for name in peers:
        start = time.perf_counter()
        peer = train_peer(name, past)
        row[f"{name} seconds"] = time.perf_counter() - start
        row[f"{name} here"] = auroc(new.outcome, peer.predict_proba(peer_frame(new.inputs))[:, 1])
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("small", "full"), default="small")
    parser.add_argument("--method", choices=METHODS, default="auto")
    parser.add_argument("--options", type=json.loads, default={}, help="the method's, as JSON")
    parser.add_argument("--peers", nargs="*", choices=("ebm", "catboost"), default=[])
    parser.add_argument("--sets", nargs="*", default=RISK_SETS)
    parser.add_argument("--seeds", nargs="*", type=int, help="other splits than peers.json's")
    parser.add_argument("--without-tasks", action="store_true")
    args = parser.parse_args()
    recorded = {} if args.seeds else json.loads((args.folder / "peers.json").read_text())[args.size]

    rows = []
    for name in args.sets:
        dataset = Dataset.load(args.folder, name)
        cohort = dataset.cohort().without_tasks() if args.without_tasks else dataset.cohort()
        if not rows:
            train(cohort.take(np.arange(300)), args.method)  # compiling is not training
        for seed in args.seeds or SEEDS[args.size]:
            past, new = map(cohort.take, dataset.split(args.size, seed))
            row = measure(past, new, args.method, args.peers, **args.options)
            rows.append({"set": name} | row | recorded.get(name, {}))
    table = pl.DataFrame(rows).group_by("set", maintain_order=True).mean()
    with pl.Config(tbl_formatting="MARKDOWN", tbl_cols=-1, tbl_width_chars=200, float_precision=4):
        print(pl.concat([table, table.mean().with_columns(set=pl.lit("mean"))]))


if __name__ == "__main__":
    main()
