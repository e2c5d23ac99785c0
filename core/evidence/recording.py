"""Informative missingness: risk that depends on whether an input was recorded at all.

What is recorded is a habit of the site, so such a model may not carry over to another.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtri

from core.arrays import Coded, Flags, Floats, Ints
from core.privacy import FEWEST_ROWS

SAMPLE_ROWS = 2000
FEWEST_BLANKS = 3 * FEWEST_ROWS
TOGETHER = 0.8  # the Jaccard index of two inputs' missing rows at which they are one panel
NOTABLE_ODDS = 1.25
FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Reliance:
    inputs: list[int]  # that are blank together
    rows: int
    blank: float  # the mean risk of those rows
    recorded: float  # their mean risk when the gaps are filled with other patients' values


def reliance_on_gaps(
    risk: Callable[[Floats], Floats], coded: Coded, outcome: Flags | Floats
) -> list[Reliance]:
    """The groups of inputs whose absence shifts the predicted risk, the largest shift first.

    The observed outcomes must confirm each shift, so that none is an accident of one fit.
    """
    values, owners = coded.values, coded.owners
    random, missing = np.random.default_rng(0), np.isnan(coded.lead.values)
    panels, found = list(_panels(missing)), []
    for inputs in panels:
        blank = np.flatnonzero(missing[:, inputs[0]])
        donors = np.flatnonzero(~missing[:, inputs[0]])
        rows = random.permutation(blank)[:SAMPLE_ROWS]
        given, filled = values[rows], values[rows]
        columns = np.flatnonzero(np.isin(owners, inputs))
        borrowed = values[np.ix_(random.choice(donors, len(rows)), columns)]
        filled[:, columns] = np.where(
            missing[rows][:, owners[columns]], borrowed, given[:, columns]
        )
        as_given, as_filled = float(risk(given).mean()), risk(filled)
        recorded = float(as_filled.mean())
        shift = logit(as_given) - logit(recorded)
        surprise = (outcome[blank].mean() - recorded) * np.sign(shift)
        variance = recorded * (1 - recorded) * (1 / len(blank) + 1 / len(donors))
        by_chance = -ndtri(FALSE_ALARMS / len(panels) / 2) * np.sqrt(variance)
        if abs(shift) >= np.log(NOTABLE_ODDS) and surprise > by_chance:
            found.append(Reliance(inputs.tolist(), len(blank), as_given, recorded))
    return sorted(found, key=lambda item: -abs(item.blank - item.recorded) * item.rows)


def _panels(missing: Flags) -> Iterator[Ints]:
    """Groups of inputs that are missing together, like the tests of one laboratory panel."""
    counts = missing.sum(axis=0)
    left = np.flatnonzero(np.minimum(counts, len(missing) - counts) >= FEWEST_BLANKS)
    while len(left):
        both = missing[missing[:, left[0]]][:, left].sum(axis=0)
        together = both >= TOGETHER * (counts[left] + counts[left[0]] - both)
        yield left[together]
        left = left[~together]
