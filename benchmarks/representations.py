"""`auto` against PCA, LDA and NCA in five dimensions: python -m benchmarks.representations DATA

The figure is the accuracy of five nearest neighbours on the finest label, on unseen groups.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.datasets import LDR_SETS, SEEDS, Dataset
from core.cells.options import Limits, ReadOptions
from core.ingest.conversion import ingest
from core.inputs.cases import CaseReader
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from core.tables.table import Table

DIMENSIONS = 5
METHODS = ("auto", "mlp", "rbf", "linear")
PEERS = {
    "raw": FunctionTransformer,
    "pca": lambda: PCA(DIMENSIONS),
    "lda": lambda: LinearDiscriminantAnalysis(n_components=DIMENSIONS),
    "nca": lambda: NeighborhoodComponentsAnalysis(DIMENSIONS, random_state=0),
}


def open_table(frame: pl.DataFrame, folder: Path) -> Table:
    frame.write_csv(folder / "rows.csv")
    ingested = ingest(folder / "rows.csv", folder / "rows.parquet", ReadOptions(), Limits())
    return Table.open(folder / "rows.parquet", ingested.columns)


def ours(data: Dataset, table: Table, train: np.ndarray, method: str) -> tuple[np.ndarray, float]:
    """Every row's coordinates, and the seconds of the whole job, map and report included."""
    spec = LdrSpec(
        inputs=tuple(data.job["inputs"]),
        labels=tuple(LabelSpec(**label) for label in data.job["labels"]),
        group_column=data.job.get("group_column"),
        method=method,
        dimensions=DIMENSIONS,
    )
    start = time.perf_counter()
    model = train_ldr_model(table.take(train), spec, Progress()).model
    seconds = time.perf_counter() - start
    return model.embed(CaseReader(model.inputs).from_table(table)).coordinates, seconds


def peer(
    data: Dataset, truth: np.ndarray, train: np.ndarray, name: str
) -> tuple[np.ndarray, float]:
    values = data.coded(data.job["inputs"]).values
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), PEERS[name]())
    start = time.perf_counter()
    pipeline.fit(values[train], truth[train])
    return pipeline.transform(values), time.perf_counter() - start


def measure(data: Dataset, names: list[str], seeds: list[int]) -> list[dict]:
    truth = data.frame[data.job["labels"][0]["column"]].to_numpy().astype(str)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        table = open_table(data.frame, Path(folder))
        ours(
            data, table, np.arange(0, len(table), len(table) // 300), "auto"
        )  # Compiles the loops.
        for seed in seeds:
            train, test = data.split("ldr", seed)
            for name in names:
                points, seconds = (
                    ours(data, table, train, name)
                    if name in METHODS
                    else peer(data, truth, train, name)
                )
                neighbours = KNeighborsClassifier(5).fit(points[train], truth[train])
                accuracy = neighbours.score(points[test], truth[test])
                print(f"{data.name} {seed} {name}: {accuracy:.4f} in {seconds:.1f} s", flush=True)
                results.append(
                    {"set": data.name, "method": name, "accuracy": accuracy, "seconds": seconds}
                )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=LDR_SETS)
    parser.add_argument("--methods", nargs="+", default=[*METHODS, *PEERS])
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS["ldr"])
    args = parser.parse_args()
    results = pl.DataFrame(
        row
        for name in args.sets
        for row in measure(Dataset.load(args.folder, name), args.methods, args.seeds)
    )
    with pl.Config(float_precision=4, tbl_cols=-1, tbl_width_chars=120):
        for figure in ("accuracy", "seconds"):
            means = results.pivot("method", index="set", values=figure, aggregate_function="mean")
            print(figure, means.vstack(means.mean().with_columns(set=pl.lit("mean"))), sep="\n")


if __name__ == "__main__":
    main()
