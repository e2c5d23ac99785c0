"""Processor seconds to train `auto`, and AutoGluon with its quickest preset, on 1,000 rows.

python -m benchmarks.autogluon_time DATA_FOLDER PYTHON

AutoGluon pins libraries that we use too, so PYTHON is that of an environment of its own, with
`autogluon.tabular[lightgbm,catboost]`. Both get one core, and neither's imports are counted.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.datasets import RISK_SETS, Dataset
from benchmarks.ranking import peer_frame, train
from core.ranking.metrics import auroc

PEER = """
import json, sys, time
import catboost, lightgbm, pandas
from autogluon.tabular import TabularPredictor
categories = dict.fromkeys(json.loads(sys.argv[1]), "category")
past, new = (pandas.read_csv(name, dtype=categories) for name in ("past.csv", "new.csv"))
start = time.process_time()
model = TabularPredictor("outcome", eval_metric="roc_auc", verbosity=0).fit(past, num_cpus=1)
seconds = time.process_time() - start
print(json.dumps([seconds, model.predict_proba(new)[1].tolist()]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("python")
    args = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    rows = []
    for name in RISK_SETS:
        dataset = Dataset.load(args.folder, name)
        past, new = map(dataset.cohort().take, dataset.split("small", 0))
        if not rows:
            train(past)  # compiling is not training
        start = time.process_time()
        scorer = train(past).scorer
        ours = time.process_time() - start
        with tempfile.TemporaryDirectory() as folder:
            for file, cohort in (("past.csv", past), ("new.csv", new)):
                frame = peer_frame(cohort.inputs).assign(outcome=cohort.outcome.astype(int))
                frame.to_csv(Path(folder, file), index=False)
            categories = json.dumps([str(k) for k in np.flatnonzero(past.inputs.levels)])
            printed = subprocess.check_output([args.python, "-c", PEER, categories], cwd=folder)
        theirs, scores = json.loads(printed.splitlines()[-1])
        areas = (auroc(new.outcome, s) for s in (scorer.score(new.inputs.values), np.array(scores)))
        rows.append((ours, theirs, *areas))
        print(name, *(f"{figure:.3f}" for figure in rows[-1]), flush=True)
    print("mean", *(f"{figure:.3f}" for figure in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
