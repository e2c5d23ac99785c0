"""What a text adds to a model's accuracy, and to its time to train and to rank one case.

    python -m benchmarks.text DATA [--size full] [--method net] [--seeds 5 6] [--service]

Each job is run with its text and without, in turn, in one process. Times are CPU time.
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import SEEDS, Dataset
from core.cells.options import ReadOptions
from core.formats.state import flatten, restore
from core.ingest.conversion import ingest
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.ranking.metrics import auroc
from core.ranking.registry import METHODS
from core.risk.drift import Counter
from core.risk.model import RiskModel
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.tables.table import Table
from tests.service.live import Service, unique

SETS = ("ktas_text", "nhamcs", "neiss")
TIMED_CASES = 1000


def stored(frame: pl.DataFrame, folder: Path) -> Table:
    frame.write_csv(folder / "source")
    ingested = ingest(folder / "source", folder / "table", ReadOptions(), None)
    return Table.open(folder / "table", ingested.columns)


def case_seconds(model: RiskModel, records: list[dict], explain: bool) -> float:
    """To read, rank and count for drift one case that the process has not met."""
    model = restore(*flatten(model))  # as a server loads it, with no word remembered
    reader, counter = CaseReader(model.inputs), Counter(model)
    model.assess(reader.from_records(records[-1:]), explain)
    start = time.process_time()
    for record in records:
        cases = reader.from_records([record])
        counter.count(cases, model.assess(cases, explain))
    return (time.process_time() - start) / len(records)


def measure(dataset: Dataset, table: Table, spec: RiskSpec, past, new) -> dict[str, float]:
    start = time.process_time()
    model = train_risk_model(table.take(past), spec, Progress()).model
    seconds = time.process_time() - start
    records = dataset.frame[new[:TIMED_CASES]].select(spec.inputs).to_dicts()
    case_seconds(model, records[:2], explain=True)  # compiling is not ranking
    row = {
        "train s": seconds,
        "rank µs": 1e6 * case_seconds(model, records, explain=False),
        "explain µs": 1e6 * case_seconds(model, records[:200], explain=True),
    }
    scores = model.scorer.score(CaseReader(model.inputs).from_table(table.take(new)).values)
    return {"auroc": auroc(dataset.outcome()[new], scores)} | row


def cpu_seconds(service: Service) -> float:
    """Of all its processes, and of those that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in service.processes())


def served(service: Service, dataset: Dataset, past, new) -> dict[str, float]:
    """The service's own CPU time, with the text over without: for a job, and for one request."""
    job = dataset.job | {"dataset": service.upload(dataset.frame[past])}
    plain = job | {"texts": [], "inputs": [n for n in job["inputs"] if n not in job["texts"]]}
    costs = []
    for one in (job, plain):
        start = cpu_seconds(service)
        model = service.train(**one, model=unique("text"))
        training = cpu_seconds(service) - start
        records = dataset.frame[new[:TIMED_CASES]].select(one["inputs"]).to_dicts()
        service.rank(model, records[:1])
        start = cpu_seconds(service)
        for record in records:
            service.rank(model, [record])
        costs.append((training, 1e6 * (cpu_seconds(service) - start) / len(records)))
    (training, ranking), (plain_training, plain_ranking) = costs
    ratios = {"train ratio": training / plain_training, "rank ratio": ranking / plain_ranking}
    return {"train s": training, "rank µs": ranking} | ratios


def through_the_service(datasets: list[Dataset], size: str) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        served(service, datasets[0], np.arange(600), np.arange(200))  # to start its processes
        return [{"set": one.name} | served(service, one, *one.split(size, 0)) for one in datasets]


def show(rows: list[dict]) -> None:
    table = pl.DataFrame(rows).group_by("set", maintain_order=True).mean()
    with pl.Config(tbl_formatting="MARKDOWN", tbl_cols=-1, tbl_width_chars=200, float_precision=4):
        print(pl.concat([table, table.mean().with_columns(set=pl.lit("mean"))]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=("small", "full"), default="small")
    parser.add_argument("--method", choices=METHODS, default="auto")
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", nargs="*", type=int, help="other splits than peers.json's")
    parser.add_argument("--service", action="store_true", help="time jobs and requests instead")
    args = parser.parse_args()
    if args.service:
        show(through_the_service([Dataset.load(args.folder, n) for n in args.sets], args.size))
        return
    peers = {} if args.seeds else json.loads((args.folder / "peers.json").read_text())

    rows = []
    for name in args.sets:
        dataset = Dataset.load(args.folder, name)
        job = {k: tuple(v) if isinstance(v, list) else v for k, v in dataset.job.items()}
        del job["kind"]
        spec = RiskSpec(**job, method=args.method)
        plain = replace(spec, texts=(), inputs=tuple(n for n in spec.inputs if n not in spec.texts))
        with tempfile.TemporaryDirectory() as folder:
            table = stored(dataset.frame, Path(folder))
            if not rows:
                train_risk_model(table.take(np.arange(600)), spec, Progress())  # to compile
            for seed in args.seeds or SEEDS[args.size]:
                split = dataset.split(args.size, seed)
                own, without = (measure(dataset, table, one, *split) for one in (spec, plain))
                ratios = {
                    f"{key.split()[0]} ratio": own[key] / without[key] for key in list(own)[1:]
                }
                recorded = peers.get(f"text-{args.size}", {}).get(name, {})
                rows.append({"set": name, "without": without["auroc"]} | recorded | own | ratios)
    show(rows)


if __name__ == "__main__":
    main()
