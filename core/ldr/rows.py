"""The labels and held-out predictions of a representation or classifier, one row a patient."""

import numpy as np
import polars as pl

from core.arrays import Floats, Ints
from core.ldr.cohort import LabelledRows
from core.ldr.networks import class_spans


def predicted_rows(
    rows: LabelledRows, tested: Ints, fold: Ints, probabilities: Floats
) -> pl.DataFrame:
    """`fold`, from 0 or else negative, and `probabilities` are those of the `tested` rows."""

    def of_all(cells: pl.Series) -> pl.Series:
        return cells.clear(len(rows.labels)).scatter(tested, cells)

    order = np.argsort(tested)
    tested, fold, probabilities = tested[order], fold[order], probabilities[order]
    folds = pl.Series(fold + 1).scatter(np.flatnonzero(fold < 0), None)
    columns = {"index": pl.Series(rows.table.rows), "fold": of_all(folds)}
    spans = class_spans(rows.labels.sizes)
    for item, codes, span in zip(rows.label_sets, rows.labels.codes.T, spans, strict=True):
        classes, own = pl.Series([*item.classes, None]), probabilities[:, span]
        prefix = f"labels.{item.column}"
        columns[f"{prefix}.outcome"] = classes.gather(codes % len(classes))  # -1 is unlabelled
        columns[f"{prefix}.value"] = of_all(classes.gather(own.argmax(axis=1)))
        columns[f"{prefix}.probability"] = of_all(pl.Series(own.max(axis=1)))
    return pl.DataFrame(columns)
