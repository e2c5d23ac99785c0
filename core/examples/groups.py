"""Simulated patients in planted groups, and in single clouds that are easily taken for groups."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit

from core.arrays import Floats, Ints

Random = np.random.Generator
# Each gives the inputs, and each row's group.
Planted = Callable[[Random, int], tuple[Floats, Ints]]
# Each gives the inputs, and each row's log-odds of death.
Cloud = Callable[[Random, int], tuple[Floats, Floats]]


def simulate(name: str, rows: int, seed: int) -> pl.DataFrame:
    """Inputs `x0`, `x1` and so on, the label `died`, and the true `group`, which is 0 in a cloud.

    Groups differ in their rates of death, from 10% to 70%.
    """
    random = np.random.default_rng(seed)
    if name in PLANTED:
        inputs, group = PLANTED[name](random, rows)
        risk = np.linspace(0.1, 0.7, group.max() + 1)[group]
    else:
        inputs, log_odds = CLOUDS[name](random, rows)
        group, risk = np.zeros(rows, dtype=np.int64), expit(log_odds)
    names = [f"x{k}" for k in range(inputs.shape[1])]
    frame = pl.DataFrame(inputs.round(4), schema=names, orient="row").fill_nan(None)
    return frame.with_columns(died=(random.random(rows) < risk).astype(np.int64), group=group)


def _turned(random: Random, points: Floats) -> Floats:
    return np.asarray(points @ np.linalg.qr(random.normal(size=(points.shape[1],) * 2))[0])


def _round(
    random: Random,
    rows: int,
    shares: tuple[float, ...] = (1, 1, 1),
    apart: float = 6.0,
    inputs: int = 10,
    turn: bool = True,
) -> tuple[Floats, Ints]:
    """Every two centres are `apart` standard deviations from each other."""
    group = random.choice(len(shares), rows, p=np.divide(shares, sum(shares)))
    points = random.normal(size=(rows, inputs)) + np.eye(inputs)[group] * apart / np.sqrt(2)
    return _turned(random, points) if turn else points, group


def _one_input(random: Random, rows: int) -> tuple[Floats, Ints]:
    group, points = random.integers(2, size=rows), random.normal(size=(rows, 30))
    points[:, 0] += 6 * group
    return points, group


def _long(random: Random, rows: int) -> tuple[Floats, Ints]:
    """Side by side, and far longer than they are apart."""
    group, points = random.integers(3, size=rows), random.normal(size=(rows, 6))
    points[:, 0] *= 12
    points[:, 1] += 6 * group
    return _turned(random, points), group


def _unequal_spread(random: Random, rows: int) -> tuple[Floats, Ints]:
    group = random.integers(3, size=rows)
    points = random.normal(size=(rows, 8)) * np.array([0.5, 1, 2])[group, None]
    return _turned(random, points + 7 * np.eye(8)[group]), group


def _skewed(random: Random, rows: int) -> tuple[Floats, Ints]:
    points, group = _round(random, rows, apart=7)
    return np.exp(0.4 * points), group


def _with_gaps(random: Random, rows: int) -> tuple[Floats, Ints]:
    points, group = _round(random, rows, apart=7)
    return np.where(random.random(points.shape) < 0.15, np.nan, points), group


def _symptoms(random: Random, rows: int) -> tuple[Floats, Ints]:
    """Each group has five yes/no symptoms of its own."""
    group = random.integers(3, size=rows)
    chances = np.where(np.arange(15) // 5 == group[:, None], 0.9, 0.1)
    return (random.random((rows, 15)) < chances).astype(np.float64), group


def _moons(random: Random, rows: int) -> tuple[Floats, Ints]:
    """Two arcs that interlock, so that no flat cut parts them."""
    group, angle = random.integers(2, size=rows), random.uniform(0, np.pi, rows)
    side = 1 - 2 * group
    arcs = np.column_stack([side * np.cos(angle) + group, side * np.sin(angle) + group / 2])
    return np.hstack([arcs + 0.08 * random.normal(size=(rows, 2)), random.random((rows, 4))]), group


def _noise(random: Random, rows: int, inputs: int = 10) -> tuple[Floats, Floats]:
    return random.normal(size=(rows, inputs)), np.zeros(rows)


def _cut_by_label(random: Random, rows: int) -> tuple[Floats, Floats]:
    points = random.normal(size=(rows, 20))
    return points, 50 * points[:, :3].sum(axis=1)


def _correlated(random: Random, rows: int, inputs: int, correlation: float) -> Floats:
    own, shared = random.normal(size=(rows, inputs)), random.normal(size=(rows, 1))
    return np.asarray(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)


def _one_long(random: Random, rows: int) -> tuple[Floats, Floats]:
    points = _correlated(random, rows, 8, 0.95)
    return points, 2 * points[:, 0]


def _one_skewed(random: Random, rows: int) -> tuple[Floats, Floats]:
    points = _correlated(random, rows, 8, 0.6)
    return np.exp(points * np.linspace(0.5, 2, 8)), 2 * points[:, 7]


def _flat(random: Random, rows: int) -> tuple[Floats, Floats]:
    points = random.uniform(-1, 1, (rows, 3))
    return points, 3 * points[:, 0]


def _yes_no(random: Random, rows: int, correlation: float = 0.0) -> tuple[Floats, Floats]:
    flags = (_correlated(random, rows, 8, correlation) > np.linspace(0, 1, 8)).astype(np.float64)
    return flags, 3 * flags[:, 0] + flags[:, 1] - 2


def _chart(random: Random, rows: int) -> tuple[Floats, Floats]:
    """Flags, a short scale, a dose that is mostly zero, and tests that are left out together."""
    points = _correlated(random, rows, 14, 0.3)
    risk = 2.0 * (points[:, 0] > 0) + points[:, 3] - 1
    points[:, :3] = points[:, :3] > 0
    points[:, 3] = np.clip(np.rint(points[:, 3]), -1, 2)
    points[:, 4] = (points[:, 4] > 0.3) * random.gamma(6, size=rows)
    points[:, 8:] = np.where(random.random((rows, 1)) < 0.4, np.nan, np.exp(points[:, 8:]))
    return points, risk


PLANTED: dict[str, Planted] = {
    "2 round": partial(_round, shares=(1, 1)),
    "3 round": _round,
    "6 round": partial(_round, shares=(1,) * 6),
    "3 round, close": partial(_round, apart=4),
    "3 round, in 3 of 40 inputs": partial(_round, inputs=40, turn=False),
    "2 in 1 of 30 inputs": _one_input,
    "3 of 75%, 20% and 5%": partial(_round, shares=(15, 4, 1), apart=7),
    "3 long": _long,
    "3 of unequal spread": _unequal_spread,
    "3 skewed": _skewed,
    "3 with missing cells": _with_gaps,
    "3 of yes/no inputs": _symptoms,
    "2 interlocked arcs": _moons,
}
CLOUDS: dict[str, Cloud] = {
    "noise": _noise,
    "noise in 200 inputs": partial(_noise, inputs=200),
    "cut by its label": _cut_by_label,
    "long": _one_long,
    "skewed": _one_skewed,
    "flat": _flat,
    "yes/no": _yes_no,
    "yes/no, correlated": partial(_yes_no, correlation=0.5),
    "mixed": _chart,
}
