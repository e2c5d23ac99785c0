"""One epoch of the net beside scikit-learn's MLP of the same shape, on one core.

python -m benchmarks.net_epoch
"""

import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from core.ranking.net.heads import Head
from core.ranking.net.trainer import Recipe, Trainer

ROWS, INPUTS, HIDDEN, BATCH = 14_199, 30, 64, 128
EPOCHS, ROUNDS = 10, 5


def compare(outputs: int, precision: type) -> tuple[float, float]:
    """The least milliseconds an epoch over several rounds: ours, and scikit-learn's."""
    random = np.random.default_rng(0)
    features = random.normal(size=(ROWS, INPUTS)).astype(precision)
    labels = features @ random.normal(size=(INPUTS, outputs)) > 6
    heads = [Head("binary", column.astype(np.float64)) for column in labels.T]
    trainer = Trainer(features, heads, Recipe(((HIDDEN, "relu"),), BATCH), seed=0)
    trainer.epoch()
    peer = MLPClassifier((HIDDEN,), batch_size=BATCH, max_iter=EPOCHS, n_iter_no_change=EPOCHS)
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(EPOCHS):
            trainer.epoch()
        middle = time.perf_counter()
        peer.fit(features, labels.squeeze())
        seconds.append((middle - start, time.perf_counter() - middle))
    return tuple(np.min(seconds, axis=0) / EPOCHS * 1000)


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Outputs | scikit-learn's input | Ours, ms | scikit-learn, ms | Ratio |")
    with threadpool_limits(1):
        for outputs in (1, 34):
            for precision in (np.float64, np.float32):
                ours, theirs = compare(outputs, precision)
                cells = f"{ours:.1f} | {theirs:.1f} | {theirs / ours:.1f}"
                print(f"| {outputs} | {precision.__name__} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
