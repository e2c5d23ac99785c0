"""What is amiss with cases' readings, as warnings and as what may no longer be said of them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from core.arrays import Floats, Ints
from core.cells.text import quote
from core.inputs.batch import Cases, CaseWarning
from core.inputs.histories import Histories
from core.inputs.kinds.series import Series
from core.timeline.clock import duration
from core.timeline.history import CODE, GOOD, IMPLAUSIBLE, UNREADABLE, UNTIMED, WORD
from core.timeline.summaries import DOUBTED, FAULTY, STALE, Summarised

EARLY = 0.5  # of the shortest record in training
FEW = 0.25  # of the cases that training's share would give a name
BY_CHANCE = 1e-6
NO_DECISION = "It has no decision time, so nothing shows which readings were known."
NO_MARK = "A reading has no value, where training's had one such as 1 or yes, so it is left out."
LATEST_ONLY = "No name has more than one reading, unlike nearly all in training. Send them all."
NO_READINGS = "It has no recent reading that the model knows, where nearly all in training had."


def note_doubts(cases: Cases, histories: Histories, found: Summarised, familiar: Floats) -> None:
    """The series are the last of the cases' inputs. `familiar` has the range of each."""
    first = cases.outside.shape[1] - len(histories.series)
    latest = cases.lead[:, first:]
    for cell in np.flatnonzero((latest < familiar[:, 0]) | (latest > familiar[:, 1])).tolist():
        row, place = divmod(cell, len(histories.series))
        item, value = histories.series[place], latest[row, place]
        code, message, cases.outside[row, first + place] = item.doubt(value, None)
        cases.warn(row, CaseWarning(code, item.name, message))
    for cell in np.flatnonzero(found.amiss).tolist():
        row, place = divmod(cell, len(histories.series))
        name, amiss = histories.series[place].name, found.amiss[row, place]
        if amiss & STALE:
            most = duration(histories.series[place].stale_after)
            message = f"The latest reading is over {most} old, so it counts as missing."
            cases.warn(row, CaseWarning("stale_reading", name, message))
        if amiss & DOUBTED:
            cases.doubted[row, first + place] = True
            cases.invalid[row] |= bool(amiss & FAULTY)
            code, message = _worst_reading(histories, row, place)
            cases.warn(row, CaseWarning(code, name, message))
    _note_timing(cases, histories, found, first)


def most_repeated(series: Sequence[Series], found: Summarised) -> Ints:
    """For each decision, the most readings that any one measurement has in its window."""
    spans = found.spans[:, [not item.always_known for item in series]]
    return np.asarray((spans[..., 1] - spans[..., 0]).max(axis=1, initial=0))


def count_present(series: Sequence[Series], latest: Floats) -> Ints:
    """For each decision, how many of the names have a recent reading."""
    is_event = [item.always_known for item in series]
    return np.asarray(np.count_nonzero(np.where(is_event, latest > 0, ~np.isnan(latest)), axis=1))


def scarce_names(series: Sequence[Series], latest: Floats) -> list[str]:
    """Those that far fewer cases have than training's did, as when a table was left out."""
    if len(latest) < 2:
        return []
    have = np.count_nonzero(~np.isnan(latest), axis=0)
    shares = np.array([min(1 - item.missing_share, 0.99) for item in series])
    scarce = (have < FEW * shares * len(latest)) & (bdtr(have, len(latest), shares) < BY_CHANCE)
    return [item.name for item, is_scarce in zip(series, scarce, strict=True) if is_scarce]


def _worst_reading(histories: Histories, row: int, place: int) -> tuple[str, str]:
    item = histories.series[place]
    ages, values, states = histories.known(row, place)
    state = states.max()
    if state == GOOD:
        (least, most), _ = item.usual_bounds
        k = np.flatnonzero((values < least) | (values > most))[0]
        code, message, _ = item.doubt(values[k], values[k])
        return code, f"{duration(ages[k])} before the decision: {message}"
    value = values[states == state][-1]
    if state == UNTIMED:
        return "invalid_value", "A reading has no time, so it is left out."
    if state == WORD and item.holds == "events":
        return "invalid_value", NO_MARK
    if state in (WORD, UNREADABLE):
        cell = quote(histories.cells[int(value)]) if value < len(histories.cells) else "A value"
        code = "invalid_value" if state == UNREADABLE else "unmeasured_reading"
        wanted = "yes or no" if item.holds == "events" else "a number"
        return code, f"{cell} is not plainly {wanted}, so that reading is left out."
    if state == CODE:
        return "unmeasured_reading", f"{value:g} is taken for a code that means not measured."
    assert state == IMPLAUSIBLE
    return "outside_training", f"{item.doubt(value, value).message} That reading is left out."


def _note_timing(cases: Cases, histories: Histories, found: Summarised, first: int) -> None:
    recipe, at, lengths = histories.series[0].recipe, histories.decisions, found.lengths
    elapsed = lengths
    if recipe.origin is not None:
        elapsed = np.fmax(lengths, (at - recipe.origin) * recipe.clock.hours_per_tick)
    bare = (count_present(histories.series, cases.lead[:, first:]) == 0) & recipe.needs_readings
    late, early = elapsed > recipe.late_after, lengths < EARLY * recipe.shortest
    single = (most_repeated(histories.series, found) == 1) & recipe.needs_history
    for row in np.flatnonzero(np.isnan(at) | bare | late | early | single).tolist():
        if np.isnan(at[row]):
            code, message = "no_decision", NO_DECISION
        elif late[row]:
            code = "late_decision"
            message = (
                f"The decision comes at least {duration(elapsed[row])} into the record, and"
                f" training's came within {duration(recipe.longest)}."
            )
        elif bare[row]:
            code, message = "no_readings", NO_READINGS
        elif not early[row]:
            code, message = "latest_only", LATEST_ONLY
        else:
            code = "early_decision"
            message = (
                f"The readings go back {duration(lengths[row])}, and training's went back at least"
                f" {duration(recipe.shortest)}. Send them all, and check the unit of time."
            )
        cases.untimely[row] = True
        cases.warn(row, CaseWarning(code, recipe.decision, message))
