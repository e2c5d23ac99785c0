"""Intrator and Edelman's testbed: simulated images of quaternion Julia sets.

Two parameters of the fractal make a grid of 3 × 6 classes. A third varies within each class, and
classifiers must generalise along it. The paper gives no values, so these are our own.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl

from core.arrays import Floats, Ints, Json
from core.compiled import compiled

ROWS, COLUMNS, VARIANTS = 3, 6, 7
PIXELS = 256
FIELDS = 28  # along each side
FIELD_SIZE = 9
FIELD_SIGMA = 0.6
FIELD_NAMES = tuple(f"field_{y}_{x}" for y in range(FIELDS) for x in range(FIELDS))

# Fractint's defaults for `quatjul`, but for zj: at 0, only cj² + ck² would matter.
C1, CJ, CK = -0.745, 0.113, 0.05
ZJ = 0.2
HALF_WIDTH, HALF_HEIGHT = 2.0, 1.5
ITERATIONS = 150
ESCAPE = 64.0


@dataclass(frozen=True)
class Spacing:
    between: float  # the step in c1 and in cj from one class to the next
    within: float  # the step in ck from one variant to the next


# Fixed by the error on the raw fields alone: the paper has 0.28 on moderate and 0.35 on difficult.
SPACINGS = {
    "easy": Spacing(0.007, 0.01),
    "moderate": Spacing(0.005, 0.01),
    "difficult": Spacing(0.004, 0.01),
}


def fractal_table(spacing: Spacing = SPACINGS["moderate"], seed: int = 0) -> pl.DataFrame:
    """A row per image: its labels, its `split` (train or test), and its 784 fields.

    Seed 0 centres the grid on Fractint's defaults; others move it a little, for a fresh problem.
    """
    shift = np.random.default_rng(seed).uniform(-0.01, 0.01, 3) * (seed != 0)
    cells = list(itertools.product(range(ROWS), range(COLUMNS), range(VARIANTS)))
    fields = []
    for row, column, variant in cells:
        c1 = C1 + shift[0] + (column - (COLUMNS - 1) / 2) * spacing.between
        cj = CJ + shift[1] + (row - (ROWS - 1) / 2) * spacing.between
        ck = CK + shift[2] + (variant - (VARIANTS - 1) / 2) * spacing.within
        fields.append(receptive_fields(equalise(julia_image(c1, cj, ck))))
    labels = pl.DataFrame(
        {
            "image": f"r{row + 1}c{column + 1}-{variant + 1}",
            "class": f"r{row + 1}c{column + 1}",
            "row": f"r{row + 1}",
            "column": f"c{column + 1}",
            "dichotomy": "AB"[(row + column) % 2],  # a checkerboard
            "variant": variant + 1,
            "split": "test" if variant % 2 else "train",
        }
        for row, column, variant in cells
    )
    return labels.hstack(pl.DataFrame(np.round(fields, 5), schema=FIELD_NAMES))


def fractal_jobs() -> tuple[Json, Json]:
    """The paper's two stages, less the names of data set and models: an extractor, a transfer."""
    shared = {"id_column": "image", "group_column": "variant"}
    test_rows = [{"column": "split", "in": ["test"]}]
    labels = [{"column": "class"}, {"column": "row"}, {"column": "column"}]
    return (
        {"kind": "ldr", "inputs": list(FIELD_NAMES), "labels": labels, "exclude": test_rows}
        | shared,
        {"kind": "transfer", "label": "dichotomy", "holdout": test_rows} | shared,
    )


@compiled()
def julia_image(c1: float, cj: float, ck: float) -> Ints:
    """For each pixel, how many steps of q -> q² + c it takes q = (x, y, zj, 0) to escape."""
    image = np.empty((PIXELS, PIXELS), dtype=np.int64)
    for y in range(PIXELS):
        for x in range(PIXELS):
            real = HALF_WIDTH * (2 * x / (PIXELS - 1) - 1)
            i, j, k = HALF_HEIGHT * (1 - 2 * y / (PIXELS - 1)), ZJ, 0.0
            steps = 0
            while steps < ITERATIONS and real * real + i * i + j * j + k * k <= ESCAPE:
                twice = 2 * real
                real = real * real - i * i - j * j - k * k + c1
                i, j, k = twice * i, twice * j + cj, twice * k + ck
                steps += 1
            image[y, x] = steps
    return image


def equalise(image: Ints) -> Floats:
    """Histogram equalisation: each pixel becomes the share of pixels no brighter than it."""
    return np.asarray(np.cumsum(np.bincount(image.ravel()))[image] / image.size)


def receptive_fields(image: Floats) -> Floats:
    """The responses of 28 × 28 Laplacian-of-Gaussian fields that tile the image."""
    offsets = np.arange(FIELD_SIZE) - FIELD_SIZE // 2
    squared = offsets[:, None] ** 2 + offsets**2
    gaussian = np.exp(-squared / (2 * FIELD_SIGMA**2))
    kernel = gaussian / gaussian.sum() * (squared - 2 * FIELD_SIGMA**2) / FIELD_SIGMA**4
    kernel -= kernel.mean()  # A uniform patch gives no response.
    margin = (PIXELS - FIELDS * FIELD_SIZE) // 2
    tiles = image[margin:-margin, margin:-margin].reshape(FIELDS, FIELD_SIZE, FIELDS, FIELD_SIZE)
    return np.asarray(np.einsum("yaxb,ab->yx", tiles, kernel).ravel())
