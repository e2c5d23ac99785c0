"""Simulated rows from a 3 × 2 grid of classes, hidden among noisy inputs."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from core.cells.options import Limits, ReadOptions
from core.ingest.conversion import ingest
from core.inputs.cases import CaseReader
from core.ldr.labels import Labels
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from core.tables.table import Table

INPUTS = tuple(f"f{k}" for k in range(8))
LABELS = (LabelSpec("cell"), LabelSpec("row"), LabelSpec("side"))


def grid(rows=240, seed=0, noise=0.15):
    random = np.random.default_rng(seed)
    row, side = random.integers(3, size=rows), random.integers(2, size=rows)
    hidden = np.column_stack([row, side]) + noise * random.normal(size=(rows, 2))
    mixing = np.linalg.qr(np.random.default_rng(99).normal(size=(8, 8)))[0]
    inputs = np.hstack([hidden, random.normal(size=(rows, 6))]) @ mixing
    return pl.DataFrame(inputs.round(5), schema=INPUTS).with_columns(
        id=pl.Series([f"s{seed}-{k}" for k in range(rows)]),
        cell=pl.Series([f"r{r}s{s}" for r, s in zip(row, side, strict=True)]),
        row=pl.Series([f"r{r}" for r in row]),
        side=pl.Series(["left", "right"]).gather(side),
        odd=pl.Series((row + side) % 2),
        third=pl.Series([f"t{k}" for k in (row + side) % 3]),
    )


def arrays(frame, columns=("cell", "row", "side"), weights=None):
    codes = np.column_stack([frame[name].rank("dense").to_numpy() for name in columns]) - 1
    weights = np.array(weights or [1.0] * len(columns))
    sizes = tuple(int(size) for size in codes.max(axis=0) + 1)
    labels = Labels(codes.astype(np.int64), sizes, weights / weights.sum())
    return frame.select(INPUTS).to_numpy(order="c"), labels


def table_of(frame, folder):
    folder = Path(tempfile.mkdtemp(dir=folder))
    frame.write_csv(folder / "rows.csv")
    ingested = ingest(folder / "rows.csv", folder / "rows.parquet", ReadOptions(), Limits())
    return Table.open(folder / "rows.parquet", ingested.columns)


def spec_of(**changes):
    return LdrSpec(**{"inputs": INPUTS, "labels": LABELS, "dimensions": 2} | changes)


def train(frame, folder, **changes):
    return train_ldr_model(table_of(frame, folder), spec_of(**changes), Progress())


def cases_of(model, frame, options=None):
    return CaseReader(model.inputs, model.id_column).from_records(frame.to_dicts(), options)
