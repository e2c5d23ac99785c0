"""One set of images, and the two stages of the paper on it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist

from core.arrays import Coded
from core.examples.fractals import FIELD_NAMES, SPACINGS, fractal_table
from core.inputs.encoder import Encoder
from core.ldr.extraction import fit_extractor
from core.ldr.labels import Labels
from core.ldr.learner import Learner
from core.maps.mds import Dissimilarities, scale
from core.progress import Progress
from core.transfer.classifier import fit_classifier


@dataclass(frozen=True)
class Result:
    figures: dict[str, float]
    points: pl.DataFrame  # all 126 images on the map


class Problem:
    """Four variants of each class train, and the three between them test."""

    def __init__(self, spacing: str, seed: int) -> None:
        self.seed = seed
        self.frame = fractal_table(SPACINGS[spacing], seed)
        self.fields = Coded(self.frame.select(FIELD_NAMES).to_numpy(), (0,) * len(FIELD_NAMES))
        self.train = np.flatnonzero(self.frame["split"] == "train")
        self.test = np.flatnonzero(self.frame["split"] == "test")

    def codes(self, column: str) -> np.ndarray:
        return self.frame[column].rank("dense").to_numpy().astype(np.int64) - 1

    def labels(self, weights: dict[str, float]) -> Labels:
        """Of the training rows. Validation holds out whole variants, as the test does."""
        codes = np.column_stack([self.codes(column) for column in weights])
        shares = np.array(list(weights.values())) / sum(weights.values())
        sizes = tuple(int(size) for size in codes.max(axis=0) + 1)
        return Labels(codes, sizes, shares, self.codes("variant")).take(self.train)

    def raw(self, metric: bool = False) -> Result:
        encoder = Encoder.fit(self.fields.take(self.train))
        return self.judge(encoder.transform(self.fields.values).astype(np.float64), metric)

    def extract(self, learners: dict[str, Learner], weights: dict[str, float]) -> Result:
        labels = self.labels(weights)
        fitted = fit_extractor(
            self.fields.take(self.train), labels, learners, self.seed, Progress()
        )
        extractor = fitted.extractor
        # The net's own outputs: calibration would mute one that validation showed to overfit.
        features = extractor.encoder.transform(self.fields.values)
        outputs = extractor.networks[0].forward(features)[1][:, : labels.sizes[0]]
        wrong = outputs.argmax(axis=1) != self.codes(next(iter(weights)))
        result = self.judge(extractor.coordinates(self.fields.values))
        own = {"own train": wrong[self.train].mean(), "own test": wrong[self.test].mean()}
        return Result(result.figures | own, result.points)

    def judge(self, coordinates: np.ndarray, metric: bool = False) -> Result:
        """The second stage's error on the dichotomy, and what the map shows."""
        labels = self.labels({"dichotomy": 1})
        classifier = fit_classifier(coordinates[self.train], labels, self.seed)
        predicted = classifier.probabilities(coordinates[self.test]).argmax(axis=1)
        places = scale(coordinates, metric=metric)
        pairs = Dissimilarities(coordinates, metric=metric)
        grid = np.column_stack([self.codes("row"), self.codes("column")])
        figures = {
            "dichotomy": np.mean(predicted != self.codes("dichotomy")[self.test]),
            "stress": pairs.stress(places),
            "dcorr": pairs.correlation(places),
            "grid": np.corrcoef(pdist(grid), pdist(places))[0, 1],
            **{f"by {name}": self._explained(coordinates, name) for name in ("row", "column")},
        }
        shown = self.frame.select("class", "row", "column", "variant")
        return Result(figures, shown.with_columns(x=places[:, 0], y=places[:, 1]))

    def _explained(self, coordinates: np.ndarray, column: str) -> float:
        """The share of the representation's variance that lies between a label's classes."""
        codes = self.codes(column)
        means = np.array([coordinates[codes == code].mean(axis=0) for code in np.unique(codes)])
        return means[codes].var(axis=0).sum() / coordinates.var(axis=0).sum()
