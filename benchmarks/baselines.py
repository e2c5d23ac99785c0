"""`auto` beside the scores in use, and on ktas the comparison beside pROC's and dcurves'.

python -m benchmarks.baselines DATA_FOLDER [--sets ktas nhamcs icu48]

The peers are those of the tests: .ci/install-programs and .ci/install-validators install them.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.datasets import Dataset
from benchmarks.timelines_accuracy import stored
from core.progress import Progress
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.spec import Baseline, RiskSpec
from core.risk.training import train_risk_model
from core.tables.table import Table
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from tests.service.baselines.peers import beside_dcurves, beside_proc

BASELINES = {
    "ktas": (Baseline("KTAS_RN", "lower"),),
    "nhamcs": (Baseline("IMMEDR1", "lower"),),
    "icu48": (Baseline("SAPS-I", "higher"), Baseline("SOFA", "higher")),
}
LISTS = ("positive", "inputs", "extra_tasks", "categorical", "texts")


def measure(folder: Path, name: str, scratch: Path) -> None:
    about = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
    data = Dataset.load(folder, name)
    lists = {field: tuple(data.job.get(field, ())) for field in LISTS}
    spec = RiskSpec(outcome=data.job["outcome"], baselines=BASELINES[name], **lists)

    def table(rows: np.ndarray, part: str) -> Table:
        data.frame[rows].write_csv(scratch / part)
        return stored(scratch / part, [], scratch)

    whole = table(np.arange(len(data.frame)), "whole.csv")
    if "readings" in about:
        readings = stored(folder / about["readings"], about["missing"], scratch)
        whole = with_readings(whole, [(readings, TimelineSpec(**data.job["timeline"]))])
    print(f"\n{name}")
    for finding in train_risk_model(whole, spec, Progress()).report["findings"]:
        if finding["topic"] == "baseline":
            print("-", finding["text"], flush=True)
    if name != "ktas":
        return
    past, new = data.split("full", 0)
    trained = train_risk_model(table(past, "past.csv"), spec, Progress())
    candidates = [Candidate(name, trained.model, trained.validation)]
    had_event = data.outcome()[new]
    for rows in (new, new[~had_event | (had_event.cumsum() <= 10)]):
        judging = EvaluationSpec(baselines=spec.baselines)
        judged = evaluate(candidates, table(rows, f"new{len(rows)}.csv"), judging, Progress())
        print(f"The largest gap to the peers, on {len(rows)} unseen rows with", end=" ")
        print(judged.validation.outcome.sum(), "events:")
        for figure, pairs in (
            beside_proc(judged) | {"net benefit": beside_dcurves(judged)[0]}
        ).items():
            print(f"- {figure}: {np.ptp(pairs, axis=1).max():.1g} in {len(pairs)} figures")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=BASELINES)
    args = parser.parse_args()
    for name in args.sets:
        with tempfile.TemporaryDirectory() as scratch:
            measure(args.folder, name, Path(scratch))


if __name__ == "__main__":
    main()
