"""Training rows on the map, for a person to look at."""

import polars as pl

from core.arrays import Floats, Ints
from core.ldr.cohort import LabelledRows
from core.ldr.labels import UNLABELLED
from core.maps.atlas import Atlas
from core.maps.landmarks import sample_indices

MOST_POINTS = 20_000


def map_points(
    atlas: Atlas, coordinates: Floats, rows: LabelledRows, seed: int, groups: Ints | None = None
) -> pl.DataFrame:
    """Columns `x` and `y`, then each label and any group, null where a row lacks it."""
    shown = sample_indices(len(coordinates), MOST_POINTS, seed)
    points = pl.DataFrame(atlas.place(coordinates[shown]), schema=["x", "y"], orient="row")
    for item, codes in zip(rows.label_sets, rows.labels.codes[shown].T, strict=True):
        name = item.column
        while name in points.columns:
            name += " (label)"
        classes = [None if code == UNLABELLED else item.classes[code] for code in codes.tolist()]
        points = points.with_columns(pl.Series(name, classes, pl.String))
    if groups is not None:
        name = "group"
        while name in points.columns:
            name += " (found)"
        names = [None if group < 0 else f"Group {group + 1}" for group in groups[shown].tolist()]
        points = points.with_columns(pl.Series(name, names, pl.String))
    return points
