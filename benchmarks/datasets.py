"""The public data sets that the benchmarks share. docs/benchmarks/data.md describes the folder."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from core.arrays import Coded
from core.ranking.cohort import Cohort
from core.targets.target import Target

RISK_SETS = ("support2", "mi_complications", "physionet2012", "ist", "thyroid", "diabetes130")
LDR_SETS = ("anuran", "mice_protein", "support2_ldr")
SEEDS = {"small": (0, 1, 2), "full": (0,), "ldr": (0, 1, 2)}
SMALL_ROWS = 1_000
TEST_ROWS = 8_000


@dataclass(frozen=True)
class Dataset:
    """Text cells, null where missing, and the job to run. A risk set has one row per patient."""

    name: str
    frame: pl.DataFrame
    job: dict

    @classmethod
    def load(cls, folder: Path, name: str) -> "Dataset":
        spec = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        raw = (folder / spec["file"]).read_bytes()
        text = (gzip.decompress(raw) if spec["file"].endswith(".gz") else raw).decode(
            spec["encoding"]
        )
        frame = pl.read_csv(text.encode(), separator=spec["separator"], infer_schema=False)
        cells = pl.all().str.strip_chars()
        frame = frame.select(pl.when(~cells.is_in(["", *spec["missing"]])).then(cells))
        job = spec["job"]
        if job["kind"] == "risk":
            frame = frame.drop_nulls(job["outcome"])
            if "group_column" in job:
                frame = frame.unique(job["group_column"], keep="first", maintain_order=True)
        return cls(name, frame, job)

    def coded(self, names: list[str]) -> Coded:
        columns, levels = [], []
        for name in names:
            cells = self.frame[name]
            numbers = cells.cast(pl.Float64, strict=False)
            is_category = (
                name in self.job.get("categorical", ()) or numbers.null_count() > cells.null_count()
            )
            columns.append((cells.rank("dense").cast(pl.Float64) - 1) if is_category else numbers)
            levels.append(cells.drop_nulls().n_unique() if is_category else 0)
        return Coded(np.column_stack([column.to_numpy() for column in columns]), tuple(levels))

    def outcome(self) -> np.ndarray:
        return self.frame[self.job["outcome"]].is_in(self.job["positive"]).to_numpy()

    def cohort(self) -> Cohort:
        inputs, tasks = self.coded(self.job["inputs"]), self.coded(self.job["extra_tasks"])
        return Cohort(inputs, Target.of(self.outcome()), tasks)

    def split(self, size: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Training and test rows: 70% (`full`), at most 1,000 (`small`), or by group (`ldr`)."""
        rows = np.arange(len(self.frame))
        if size == "ldr":
            column = self.job.get("group_column")
            groups = self.frame[column].to_numpy().astype(str) if column else rows
            splitter = GroupShuffleSplit(1, test_size=0.3, random_state=seed)
            train, test = next(splitter.split(rows, groups=groups))
        else:
            count = min(int(0.7 * len(rows)), SMALL_ROWS if size == "small" else len(rows))
            train, test = train_test_split(
                rows, train_size=count, stratify=self.outcome().astype(int), random_state=seed
            )
        return train, test[:TEST_ROWS]
