"""Whether a dying patient can be called low on the real sets with vital signs, and at what cost.

python -m benchmarks.guards DATA_FOLDER [--splits 5] [SET ...]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import Dataset
from benchmarks.evidence import stored
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.risk.bands import LOW, UNDETERMINED, low_cuts
from core.risk.spec import RiskSpec
from core.risk.training import TrainedRisk, train_risk_model

PULSE, BREATHING = [(0, 35), (190, 260)], [(0, 5), (55, 80)]
SYSTOLIC, MEAN = [(0, 60), (250, 300)], [(0, 35)]
CELSIUS, SATURATION = [(25, 32), (41.5, 44)], [(0, 70)]
# For each set, an accepted rate that gives it a low band, and its vital signs' extreme values.
SETS = {
    "ktas": (
        0.2,
        {"SBP": SYSTOLIC, "HR": PULSE, "RR": BREATHING, "BT": CELSIUS, "Saturation": SATURATION},
    ),
    "support2": (0.1, {"meanbp": MEAN, "hrt": PULSE, "resp": BREATHING, "temp": CELSIUS}),
    "physionet2012": (
        0.07,
        {
            "HR_first6h": PULSE,
            "RespRate_first6h": BREATHING,
            "Temp_first6h": CELSIUS,
            "SysABP_first6h": SYSTOLIC,
            "NISysABP_first6h": SYSTOLIC,
            "MAP_first6h": MEAN,
            "NIMAP_first6h": MEAN,
        },
    ),
    "ist": (0.046, {"RSBP": SYSTOLIC}),
    "mi_complications": (0.08, {"S_AD_KBRIG": SYSTOLIC, "S_AD_ORIT": SYSTOLIC}),
    "nhamcs": (
        0.25,
        {
            "PULSE": PULSE,
            "RESPR": BREATHING,
            "BPSYS": SYSTOLIC,
            "TEMPF": CELSIUS,  # despite its name
            "POPCT": SATURATION,
        },
    ),
}


def unguarded_cut(trained: TrainedRisk, rate: float) -> float:
    """The low band's cut, were it set by score alone."""
    validation = replace(trained.validation, guards=None)
    cuts = low_cuts(validation, validation.determined, trained.model.bands.high_cut)
    return cuts.shown_within(rate).max(initial=-np.inf)


def measure(dataset: Dataset, seed: int, folder: Path) -> dict:
    job, (rate, vitals) = dataset.job, SETS[dataset.name]
    inputs = [name for name in job["inputs"] if name not in job.get("texts", ())]
    inputs += [name for name in vitals if name not in inputs]
    spec = RiskSpec(
        outcome=job["outcome"],
        positive=tuple(job["positive"]),
        inputs=tuple(inputs),
        categorical=tuple(name for name in job["categorical"] if name in inputs),
        low_risk_rate=rate,
    )
    frame, (train, test) = dataset.frame.select(spec.outcome, *inputs), dataset.split("full", seed)
    trained = train_risk_model(stored(frame[train], folder / "train.parquet"), spec, Progress())
    model, cut = trained.model, unguarded_cut(trained, rate)

    def assess(rows: pl.DataFrame):
        return model.assess(CaseReader(model.inputs).from_records(rows.to_dicts()))

    unseen, random = assess(frame[test]), np.random.default_rng(seed)
    low = unseen.band == LOW
    well = frame[test].filter(low)
    dying = [
        assess(well.with_columns(pl.Series(name, random.uniform(*limits, len(well)).round(1))))
        for name, extremes in vitals.items()
        for limits in extremes
    ]
    return {
        "unseen": len(test),
        "undetermined": (unseen.band == UNDETERMINED).sum(),
        "low": low.sum(),
        "low by score": (unseen.score <= cut).sum(),
        "events": dataset.outcome()[test][low].sum(),
        "dying": sum(len(found.band) for found in dying),
        "dying low": sum((found.band == LOW).sum() for found in dying),
        "dying low by score": sum((found.score <= cut).sum() for found in dying),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_intermixed_args()
    for index, name in enumerate(arguments.sets):
        dataset = Dataset.load(arguments.folder, name)
        with tempfile.TemporaryDirectory() as folder:
            splits = [measure(dataset, seed, Path(folder)) for seed in range(arguments.splits)]
        total = {key: sum(split[key] for split in splits) for key in splits[0]}
        row = {
            "set": name,
            "extreme cases": f"{total['dying']:,}",
            "low by score alone": f"{total['dying low by score'] / total['dying']:.0%}",
            "low as served": f"{total['dying low']:,}",
            "undetermined": f"{total['undetermined'] / total['unseen']:.1%}",
            "low band": f"{total['low'] / total['unseen']:.0%}",
            "kept": f"{total['low'] / total['low by score']:.0%}",
            "promised": f"{SETS[name][0]:.1%}",
            "event rate": f"{total['events'] / total['low']:.1%}",
        }
        if index == 0:
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
