"""What keeps a case out of the low band whatever its score, and what makes it high."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.evidence.ordinary import Ordinary, typical_row
from core.formats.state import storable
from core.inputs.batch import Cases
from core.risk.rules import CodedRule


@storable("rule_rows")
@dataclass(frozen=True)
class RuleRows:
    rule: CodedRule
    fires: Flags
    could_fire: Flags  # with an ordinary value in place of a gap, or on an earlier reading


@storable("guards")
@dataclass(frozen=True)
class Guards:
    """What is needed to give some rows their bands at any cuts, without their inputs."""

    lifts: Floats  # how much higher their gaps could make them score; infinite if never low
    rules: tuple[RuleRows, ...]


def could_fire(rule: CodedRule, ordinary: Sequence[Ordinary], gaps: Flags) -> Flags:
    return gaps[:, rule.input] & rule.catches(_candidates(ordinary[rule.input])).any()


def fired_earlier(rule: CodedRule, cases: Cases) -> Flags:
    """The cases with any reading in the window that the rule would catch, were it the latest."""
    caught = cases.had(lambda inputs, values: (inputs == rule.input) & rule.catches(values))
    return caught[:, rule.input]


def worst_scores(
    score: Callable[[Floats], Floats], ordinary: Sequence[Ordinary], values: Floats, gaps: Flags
) -> Floats:
    """For each case, the highest score that ordinary values in its `gaps` give it.

    Each gap takes each of its common values in turn, the other gaps being typical; then all take
    their worst at once.
    """
    typical, owners = typical_row(ordinary)
    filled = np.where(gaps[:, owners], typical, values)
    worst, highest = filled.copy(), np.full(len(values), -np.inf)
    for index in np.flatnonzero(gaps.any(axis=0)).tolist():
        rows, candidates = np.flatnonzero(gaps[:, index]), _candidates(ordinary[index])
        if not len(candidates):  # Training shows no ordinary value, so none can be ruled out.
            highest[rows] = np.inf
            continue
        varied = np.repeat(filled[rows], len(candidates), axis=0)
        ordinary[index].put(varied, index, np.tile(candidates, len(rows)))
        scores = score(varied).reshape(len(rows), -1)
        highest[rows] = np.maximum(highest[rows], scores.max(axis=1))
        columns = np.array([index, *ordinary[index].places])
        chosen = varied[np.arange(len(rows)) * len(candidates) + scores.argmax(axis=1)]
        worst[np.ix_(rows, columns)] = chosen[:, columns]
    several = np.flatnonzero(gaps.sum(axis=1) > 1)
    if len(several):
        highest[several] = np.maximum(highest[several], score(worst[several]))
    return highest


def _candidates(item: Ordinary) -> Floats:
    return item.common if np.isnan(item.typical) else np.union1d(item.common, item.typical)
