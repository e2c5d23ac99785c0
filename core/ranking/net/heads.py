"""The tasks that share a net's hidden layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from core.arrays import Coded, Floats, Floats32
from core.ranking.net import loops
from core.ranking.net.product import padded

MOST_CLASSES = 16  # of one extra task; rarer ones are pooled
LINKS = {"number": loops.IDENTITY, "binary": loops.LOGISTIC, "category": loops.SOFTMAX}


@dataclass(frozen=True)
class Head:
    """One task: half squared error for a number, otherwise cross-entropy."""

    kind: Literal["number", "binary", "category"]
    targets: Floats | Floats32  # numbers, chances or class codes; NaN (or a code < 0) is masked
    weight: float = 1.0
    levels: int = 1  # the classes of a category
    event_weight: float = 1.0  # how much more a row counts if its target is 1


def task_heads(tasks: Coded, weight: float) -> list[Head]:
    """A head for each extra task that varies. Being missing is never itself a target."""
    heads = []
    for column, levels in zip(tasks.values.T, tasks.levels, strict=True):
        known = column >= 0 if levels else ~np.isnan(column)
        _, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        targets = np.full(len(column), np.nan, dtype=np.float32)
        if len(counts) == 2:
            targets[known] = codes
            heads.append(Head("binary", targets, weight))
        elif len(counts) > 2 and levels:
            place = np.argsort(np.argsort(-counts, kind="stable"))
            targets[known] = np.minimum(place, MOST_CLASSES - 1)[codes]
            heads.append(Head("category", targets, weight, min(len(counts), MOST_CLASSES)))
        elif len(counts) > 2:
            normal = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())[codes]
            targets[known] = (normal - normal.mean()) / normal.std()
            heads.append(Head("number", targets, weight))
    return heads


def build_objective(heads: Sequence[Head]) -> loops.Objective:
    """Lay the heads side by side, a category as one output for each class."""
    sizes = [head.levels for head in heads]
    ends = np.cumsum(sizes)
    spans = np.column_stack((ends - sizes, ends))
    targets = np.empty((len(heads[0].targets), ends[-1]), dtype=np.float32)
    for head, (start, end) in zip(heads, spans, strict=True):
        column = head.targets[:, None]
        if head.kind == "category":
            column = np.where(column >= 0, column == np.arange(head.levels), np.nan)
        targets[:, start:end] = column
    links = np.zeros(padded(ends[-1]), dtype=np.int32)
    links[: ends[-1]] = np.repeat([LINKS[head.kind] for head in heads], sizes)
    weights = np.repeat([head.weight for head in heads], sizes)
    boosts = weights * np.repeat([head.event_weight - 1 for head in heads], sizes)
    softmaxes = spans[[head.kind == "category" for head in heads]]
    return loops.Objective(
        targets, links, weights.astype(np.float32), boosts.astype(np.float32), softmaxes
    )


def resting_outputs(objective: loops.Objective) -> Floats:
    """The constant outputs that fit best. Starting there spares the hidden layer the work."""
    known = (~np.isnan(objective.targets)).sum(axis=0)
    total = np.nansum(objective.targets, axis=0).astype(np.float64)
    links = objective.links[: len(known)]
    outputs = total / np.maximum(known, 1)
    chances = links != loops.IDENTITY
    against = np.where(links == loops.LOGISTIC, known - total, known)
    outputs[chances] = np.log((total[chances] + 0.5) / (against[chances] + 0.5))
    return np.asarray(outputs)
