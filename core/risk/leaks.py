"""Reasons to suspect that a model looks better in validation than it will be in use."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from core.arrays import Flags, Floats, Json
from core.cells.text import list_some
from core.evidence.giveaways import telling_gaps, telling_values
from core.evidence.telling_words import telling_words
from core.inputs.description import coded
from core.inputs.kinds.base import Input
from core.inputs.texts import text_inputs
from core.risk.cohort import RiskCohort
from core.risk.spec import RiskSpec
from core.tables.patients import PATIENT_ID, name_words
from core.targets.target import EVENT, Target

Leak = tuple[str, str | None, str]  # code, column, message

SAMPLE_ROWS, SAMPLE_EVENTS = 10_000, 300  # a giveaway shows in a sample
NEARLY_ALL = 0.9  # Where so many have the event in the end, any strong input marks the rest.
ANY_ID = re.compile(r"(.* )?(id|mrn|nbr|key)")
AFTER_THE_END = (
    "Check that no decision comes after the outcome, and that times say when each was known."
)
WRITTEN_LATE = "Train on the text as it stood at the decision, without what was added later."
LATE = "If it is not known when the decision is made, move it to the extra tasks or drop it."


def suspected_leaks(built: RiskCohort, spec: RiskSpec) -> list[Json]:
    identifiers = (spec.id_column, spec.group_column)
    values, target = built.cohort.inputs.values, built.cohort.target
    return leaking_inputs(built.inputs, values, target, identifiers, spec.time_column)


def leaking_inputs(
    inputs: Sequence[Input],
    values: Floats,
    target: Target,
    identifiers: Collection[str | None],
    time_column: str | None = None,
) -> list[Json]:
    """A column may give away the outcome at the horizon, or that the event ever came."""
    leaks = _leaks(inputs, values, target.events, target.known, identifiers, time_column)
    if ((ever := target.ends == EVENT) != target.events).any() and ever.mean() < NEARLY_ALL:
        leaks += _leaks(inputs, values, ever, np.ones_like(ever), identifiers, time_column)
    return _as_json(dict.fromkeys(leaks))


def _leaks(
    inputs: Sequence[Input],
    values: Floats,
    events: Flags,
    known: Flags,
    identifiers: Collection[str | None],
    time_column: str | None,
) -> list[Leak]:
    wanted = max(SAMPLE_ROWS, int(SAMPLE_EVENTS / events.mean()))
    rows = np.random.default_rng(0).permutation(len(events))[:wanted]
    outcome, known = events[rows], known[rows]

    leaks: list[Leak] = []
    for item, column in zip(inputs, values.T[: len(inputs)], strict=True):
        name = item.name
        if telling_values(column[rows], not item.ordered, outcome, known):
            text = f"The input “{name}” nearly gives away the outcome by itself. {LATE}"
            leaks.append(("telling_input", name, text))
        if telling_gaps(column[rows], outcome, known):
            text = f"Whether “{name}” is missing nearly gives away the outcome. {LATE}"
            leaks.append(("telling_missingness", name, text))
        if item.moves_on or name == time_column:
            text = (
                f"The input “{name}” is a date, and new cases will be later than any in training."
            )
            leaks.append(("date_as_input", name, text))
        elif name in identifiers or _is_identifier(item, column):
            text = f"The input “{name}” looks like an identifier, which says nothing of new cases."
            leaks.append(("id_as_input", name, text))
    texts = text_inputs(inputs)
    for columns in coded(inputs, values).texts:
        name, vocabulary = texts[columns.input].name, texts[columns.input].vocabulary
        if words := telling_words(vocabulary, values[rows, columns.terms], outcome):
            listed = list_some(words, 5, "“{}”".format)
            text = f"In “{name}”, the outcome is nearly given away by {listed}. {WRITTEN_LATE}"
            leaks.append(("telling_word", name, text))
    named = {name for _, name, _ in leaks} | {item.name for item in texts.values()}
    for (index, _), column in zip(
        coded(inputs, values).further, values.T[len(inputs) :], strict=True
    ):
        if (name := inputs[index].name) not in named and telling_values(
            column[rows], False, outcome, known
        ):
            named.add(name)
            text = f"The readings of “{name}” nearly give away the outcome. {AFTER_THE_END}"
            leaks.append(("telling_input", name, text))
    return leaks


def _as_json(leaks: Iterable[Leak]) -> list[Json]:
    return [{"code": code, "column": column, "message": text} for code, column, text in leaks]


def _is_identifier(item: Input, column: Floats) -> bool:
    """Whole numbers or names that hardly repeat, or that seldom do and are called an id."""
    measured = column[~np.isnan(column)]
    if len(measured) < 50 or (measured != measured.round()).any():
        return False
    distinct = len(np.unique(measured)) / len(measured)
    words = name_words(item.name)
    if ANY_ID.fullmatch(words) or PATIENT_ID.fullmatch(words):
        return distinct > 0.2
    if not item.ordered:
        return distinct > 0.5
    # A cost in whole pounds may not repeat either, but it is neither dense nor in order.
    dense = np.ptp(measured) < 5 * len(measured)
    return distinct > 0.99 and bool(dense or (np.diff(measured) > 0).all())
