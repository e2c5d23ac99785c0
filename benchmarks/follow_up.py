"""Risks by a horizon on unseen patients beside Aalen-Johansen's, and what more horizons cost.

python -m benchmarks.follow_up DATA_FOLDER [--size small] [--sets mgus2] [--method rankprop]
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.datasets import Dataset
from benchmarks.timelines_accuracy import stored
from core.evidence.discrimination import Ordering
from core.evidence.intervals import Figure, Sampling
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.risk.follow_up import FollowUp
from core.risk.outcome import label_rows
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from schemas.scoring import CaseOptions
from service.scoring.columns import predict

SETS = ("support2_time", "flchain", "rotterdam", "actg175", "mgus2", "nafld")
REPEATS, ROUNDS = 5, 500


def spec_of(job: dict, method: str) -> RiskSpec:
    def frozen(fields: dict) -> dict:
        return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}

    fields = {k: v for k, v in job.items() if k not in ("kind", "timeline", "follow_up")}
    return RiskSpec(**frozen(fields), follow_up=FollowUp(**frozen(job["follow_up"])), method=method)


def tables(folder: Path, data: Dataset, size: str, scratch: Path) -> list:
    description = json.loads((folder / f"{data.name}.json").read_text(encoding="utf-8"))
    found = []
    for rows, part in zip(data.split(size, 0), ("past.csv", "new.csv"), strict=True):
        data.frame[rows].write_csv(scratch / part)
        found.append(stored(scratch / part, [], scratch))
    if "readings" not in description:
        return found
    readings = stored(folder / description["readings"], description["missing"], scratch)
    return [with_readings(t, [(readings, TimelineSpec(**data.job["timeline"]))]) for t in found]


def cpu_seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def print_agreement(name: str, past, new, spec: RiskSpec) -> None:
    """`z` allows for the sampling of both cohorts, since the past one set the risks' level."""
    trained = train_risk_model(past, spec, Progress())
    model, rows = trained.model, label_rows(new, trained.model.outcome, ())
    found = model.assess(CaseReader(model.inputs).from_table(rows.table))
    scored = found.rank > 0
    scores = np.vstack((found.score, found.later_scores))
    risks = np.vstack((found.probability, found.later_probabilities))[:, scored]
    for horizon, score, risk in zip(spec.follow_up.horizons, scores, risks, strict=True):
        everyone = rows.target.at(horizon)
        target = everyone.take(scored)
        sampling, rate = (
            Sampling(censoring=target.censoring()),
            Figure.mean(target.events, target.weights),
        )
        observed = sampling.proportion(target.events)
        gap = sampling.whole(rate.influence) - Figure.mean(risk).influence
        error = np.sqrt(gap @ gap * (1 + len(target) / len(past)))
        area = Ordering(everyone.events, score, everyone.weights).auroc().estimate
        print(
            f"| {name} | {spec.follow_up.words(horizon)} | {area:.3f} | {risk.mean():.1%}"
            f" | {rate.estimate:.1%} ({observed['low']:.1%} to {observed['high']:.1%})"
            f" | {(risk.mean() - rate.estimate) / error:+.1f} |"
        )


def print_cost(name: str, past, record: dict, spec: RiskSpec) -> None:
    """CPU time at six horizons over that at one."""
    first, *_, last = spec.follow_up.horizons
    jobs = [
        replace(spec, follow_up=replace(spec.follow_up, horizons=horizons))
        for horizons in ((first,), tuple(np.linspace(first, last, 6).tolist()))
    ]
    trainings = [partial(train_risk_model, past, job, Progress()) for job in jobs]
    models = [training().model for training in trainings]
    rankings = [partial(rank, model, CaseReader(model.inputs), record) for model in models]
    print(f"| {name} | {ratio(*trainings, REPEATS):.2f} | {ratio(*rankings, ROUNDS):.2f} |")


def rank(model, reader: CaseReader, record: dict) -> None:
    predict(model, "rank", reader.from_records([record]), CaseOptions())


def ratio(one, several, rounds: int) -> float:
    """The median over pairs of runs, so that both meet the same noise."""
    return median(cpu_seconds(several) / cpu_seconds(one) for _ in range(rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("small", "full"), default="full")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--cost", action="store_true", help="time the horizons instead")
    args = parser.parse_args()
    for name in args.sets:
        data = Dataset.load(args.folder, name)
        with tempfile.TemporaryDirectory() as scratch:
            past, new = tables(args.folder, data, args.size, Path(scratch))
            spec = spec_of(data.job, args.method)
            if args.cost:
                print_cost(name, past, data.frame.select(spec.inputs).row(0, named=True), spec)
            else:
                print_agreement(name, past, new, spec)


if __name__ == "__main__":
    main()
