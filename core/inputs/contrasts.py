"""How one column differs between some patients and the others, in words that show no one value."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats
from core.privacy import FEWEST_ROWS, count_ranges, shared_quantiles

FEW_VALUES = 2  # A number with no more is a flag, whose median says little.
STANDARD_ERRORS = 3.0


class Contrast(NamedTuple):
    strength: float  # from 0 to 1: a difference of shares, or twice the AUROC less 1
    text: str  # to follow the input's name


def of_shares(what: str, inside: Flags, others: Flags) -> Iterator[Contrast]:
    """`what` is true of the flagged patients."""
    if min(len(inside), len(others), inside.sum() + others.sum()) < FEWEST_ROWS:
        return
    strength, pooled = abs(inside.mean() - others.mean()), np.append(inside, others).mean()
    if _is_clear(strength, pooled * (1 - pooled), len(inside), len(others)):
        yield Contrast(float(strength), f"{what} in {_share(inside)}, against {_share(others)}")


def of_levels(inside: Floats, others: Floats, words: Callable[[float], str]) -> Iterator[Contrast]:
    """Of each value that is commoner inside."""
    inside, others = inside[~np.isnan(inside)], others[~np.isnan(others)]
    values, counts = np.unique(inside, return_counts=True)
    for value in values[counts >= FEWEST_ROWS].tolist():
        if len(others) and (inside == value).mean() > (others == value).mean():
            yield from of_shares(words(value), inside == value, others == value)


def of_numbers(inside: Floats, others: Floats, words: Callable[[float], str]) -> Iterator[Contrast]:
    inside, others = inside[~np.isnan(inside)], np.sort(others[~np.isnan(others)])
    medians = [shared_quantiles(side, [0.5]) for side in (inside, others)]
    if not all(map(len, medians)):
        return
    if medians[0] == medians[1] or len(np.unique(np.append(inside, others))) <= FEW_VALUES:
        yield from of_levels(inside, others, words)
        return
    beaten = others.searchsorted(inside) + others.searchsorted(inside, "right")
    strength = abs(beaten.mean() / len(others) - 1)
    if _is_clear(strength, 1 / 3, len(inside), len(others)):
        own, theirs = (words(float(median[0])) for median in medians)
        yield Contrast(float(strength), f"median {own}, against {theirs}")


def _is_clear(difference: float, variance: float, inside: int, others: int) -> bool:
    return bool(difference > STANDARD_ERRORS * np.sqrt(variance * (1 / inside + 1 / others)))


def _share(flags: Flags) -> str:
    count, total = int(flags.sum()), len(flags)
    least, most = count_ranges(np.array([count, total - count]))[0].tolist()
    if least == most:
        return f"{count / total:.0%}"
    if count < FEWEST_ROWS:
        return f"fewer than {FEWEST_ROWS} of {total:,}"
    return f"at least {least:,} of {total:,}"
