"""Non-metric MDS against scikit-learn's, and a large cohort's memory: python -m benchmarks.mds

All points are simulated.
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import MDS

from benchmarks.representations import open_table
from core.inputs.cases import CaseReader
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.maps.mds import scale
from core.progress import Progress

POINTS = 1_000
CASES = 100_000
INPUTS = 30


def shapes() -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    clusters = 2 * random.normal(size=(10, 5))[random.integers(10, size=POINTS)]
    return {
        "ten clusters in 5D": clusters + random.normal(size=(POINTS, 5)),
        "a Gaussian in 5D": random.normal(size=(POINTS, 5)),
        "a bent 3D sheet in 18D": np.tanh(
            random.normal(size=(POINTS, 3)) * [1, 0.7, 0.4] @ random.normal(size=(3, 18))
        ),
    }


def stress(points: np.ndarray, places: np.ndarray) -> float:
    """Kruskal's stress-1, by neither contestant's own code."""
    distances = pdist(places)
    disparities = IsotonicRegression().fit_transform(pdist(points), distances)
    return float(np.linalg.norm(distances - disparities) / np.linalg.norm(distances))


def against_scikit_learn() -> None:
    scale(shapes()["a Gaussian in 5D"][:50])  # Compiles the loop.
    print("points | our seconds | theirs | ratio | our stress | theirs | their iterations")
    for name, points in shapes().items():
        start = time.perf_counter()
        places = scale(points)
        middle = time.perf_counter()
        # One run from the classical solution: its fastest way, and our own start.
        peer = MDS(metric_mds=False, n_init=1, init="classical_mds").fit(points)
        ours, theirs = middle - start, time.perf_counter() - middle
        print(
            f"{name} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.0f} |"
            f" {stress(points, places):.5f} | {stress(points, peer.embedding_):.5f} |"
            f" {peer.n_iter_}",
            flush=True,
        )


def large_cohort() -> None:
    random = np.random.default_rng(0)
    fine = random.integers(12, size=CASES)
    values = 0.5 * random.normal(size=(12, INPUTS))[fine] + random.normal(size=(CASES, INPUTS))
    frame = pl.DataFrame(values.round(4))
    spec = LdrSpec(inputs=tuple(frame.columns), labels=(LabelSpec("fine"), LabelSpec("coarse")))
    with tempfile.TemporaryDirectory() as folder:
        table = open_table(frame.with_columns(fine=fine, coarse=fine // 4), Path(folder))
        start = time.perf_counter()
        model = train_ldr_model(table, spec, Progress()).model
        training = time.perf_counter() - start
        cases = CaseReader(model.inputs).from_table(table)
    start = time.perf_counter()
    model.embed(cases)
    embedding = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes.
    print(
        f"{CASES:,} cases of {INPUTS} inputs: `auto` trains in {training:.1f} s, embeds and maps"
        f" them in {embedding:.1f} s, and the process peaks at {peak:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    large_cohort()
    against_scikit_learn()
