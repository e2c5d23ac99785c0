"""The changes between two versions that could break or mislead the first one's callers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.cells.text import (
    category_key,
    cell_text,
    list_some,
    name_key,
    quote,
    quote_some,
    value_key,
)
from core.inputs.description import recipe_of, split_inputs
from core.inputs.kinds.base import Input
from core.inputs.kinds.series import Series
from core.risk.follow_up import FollowUp
from core.risk.judged import FAR_OFF
from core.risk.model import RiskModel
from core.risk.rules import CodedRule
from core.risk.vitals import ucum_code
from core.risk.wording import Wording
from core.tables.table import Value
from core.timeline.clock import Clock, duration
from core.timeline.recipe import Recipe
from service.mappings.inputs import model_inputs
from service.models.types import Model, actions, ranker, wordings

_WORDS = {"outcome": "The outcome's name", "horizon": "The horizon", "population": "The population"}


@dataclass(frozen=True)
class Change:
    code: str
    message: str


@dataclass(frozen=True)
class _Expected:
    """What a version expects of one input. A model that does not rank has only the wording."""

    wording: Wording
    usual: tuple[float, float, float] | None = None  # a number's 5th, 50th and 95th percentiles
    common: tuple[str, ...] = ()  # categories


def differences(old: Model, new: Model) -> list[Change]:
    lost = [action for action in actions(old) if action not in actions(new)]
    found = {
        "outcome_changed": _outcome(old, new),
        "input_needed": _needed_inputs(old, new),
        "input_changed": _changed_inputs(old, new),
        "timeline_changed": _timeline(old, new),
        "action_dropped": (f"It can no longer {action}." for action in lost),
        "high_band_dropped": _high_band(_risk(old), _risk(new)),
    }
    changes = [Change(code, message) for code, messages in found.items() for message in messages]
    return [*changes, *_rules(_risk(old), _risk(new))]


def _risk(model: Model) -> RiskModel | None:
    return ranker(model) if "rank" in actions(model) else None


def _keys(values: Iterable[Value]) -> set[str]:
    return {category_key(cell_text(value)) for value in values}


def _outcome(old: Model, new: Model) -> Iterator[str]:
    was, now = _risk(old), _risk(new)
    if was and now:
        events = [(name_key(m.outcome.column), _keys(m.outcome.positive)) for m in (was, now)]
        if events[0] != events[1]:
            yield f"The outcome changes from {_event(was)} to {_event(now)}."
        yield from _follow_up(was.outcome.follow_up, now.outcome.follow_up)
        yield from _time_scale(was, now)
        for field, title in _WORDS.items():
            before, after = getattr(was.about, field), getattr(now.about, field)
            if before and name_key(before) != name_key(after or ""):
                ending = f"becomes {quote(after)}" if after else "is no longer stated"
                yield f"{title}, {quote(before)}, {ending}."
    elif not isinstance(old, RiskModel):
        labels = () if isinstance(new, RiskModel) else new.label_sets
        classes = {name_key(label.column): label.classes for label in labels}
        for label in old.label_sets:
            kept = classes.get(name_key(label.column))
            if kept is None:
                yield f"It no longer predicts the label {quote(label.column)}."
            elif _keys(kept) != _keys(label.classes):
                yield (
                    f"The classes of {quote(label.column)} change from"
                    f" {quote_some(label.classes, 8)} to {quote_some(kept, 8)}."
                )


def _follow_up(was: FollowUp | None, now: FollowUp | None) -> Iterator[str]:
    if not (was and now):
        if was or now:
            ways = ["a yes/no outcome", "an outcome by a horizon"][:: -1 if was else 1]
            yield f"It predicts {ways[1]}, where today's predicts {ways[0]}."
        return
    if (was.unit, was.horizons) != (now.unit, now.horizons[: len(was.horizons)]):
        before, after = (", ".join(map(each.words, each.horizons)) for each in (was, now))
        yield f"The horizons change from {before} to {after}."
    if _keys(was.competing) != _keys(now.competing):
        before, after = (quote_some(sorted(_keys(each.competing))) or "none" for each in (was, now))
        yield f"The competing events change from {before} to {after}."


def _time_scale(was: RiskModel, now: RiskModel) -> Iterator[str]:
    """Nothing in one file shows that its hours were taken for days, but the risks then collapse."""
    follow_up = now.outcome.follow_up
    if follow_up and was.outcome.follow_up and was.about.horizon == now.about.horizon:
        before, after = was.scale.median_probability, now.scale.median_probability
        if max(before / after, after / before) > FAR_OFF:
            yield (
                f"The median patient's risk changes from {before:.1%} to {after:.1%}. Check that"
                f" {quote(follow_up.column)} is in {follow_up.unit}."
            )


def _event(model: RiskModel) -> str:
    values = [cell_text(value) for value in model.outcome.positive]
    return f"{quote(model.outcome.column)} being {' or '.join(map(quote, values))}"


def _needed_inputs(old: Model, new: Model) -> Iterator[str]:
    sent = set(map(_place, old.inputs))
    flat, series = split_inputs(new.inputs)
    for inputs, what in ((flat, ""), (series, "readings of ")):
        needed = [item for item in inputs if _place(item) not in sent]
        if names := [item.name for item in needed if _other_place(item) not in sent]:
            yield f"It needs {what}{quote_some(names, 20)}, which callers need not send today."
        if names := [item.name for item in needed if _other_place(item) in sent]:
            ways = ["as a case's own field", "among a case's readings"][:: -1 if what else 1]
            yield f"It needs {quote_some(names, 20)} {ways[0]}, where today it comes {ways[1]}."


def _place(item: Input) -> tuple[bool, str]:
    """Where a case has it: among its readings or its own fields, and under which name."""
    return isinstance(item, Series), name_key(item.name)


def _other_place(item: Input) -> tuple[bool, str]:
    return not isinstance(item, Series), name_key(item.name)


def _timeline(old: Model, new: Model) -> Iterator[str]:
    was, now = recipe_of(old.inputs), recipe_of(new.inputs)
    if not (was and now):
        if now:
            yield f"It needs each case's decision time, {quote(now.decision)}, and its readings."
        elif was:
            yield "It reads no timed readings, and refuses files of them."
        return
    if name_key(was.decision) != name_key(now.decision):
        yield f"The decision's field changes from {quote(was.decision)} to {quote(now.decision)}."
    if (before := _times(was.clock)) != (after := _times(now.clock)):
        yield f"Times change from {before} to {after}."
    if lost := _layout_columns(was) - _layout_columns(now):
        yield f"Files of readings are no longer read by the columns {quote_some(sorted(lost))}."
    windows = {_place(item): item.window for item in split_inputs(old.inputs)[1]}
    longer = [
        f"{quote(item.name)} for {duration(item.window)} in place of {duration(window)}"
        for item in split_inputs(new.inputs)[1]
        if (window := windows.get(_place(item), math.inf)) < item.window
    ]
    if longer:
        yield f"It needs readings from further back: {list_some(longer, 8)}."


def _times(clock: Clock) -> str:
    if clock.unit:
        return f"numbers of {clock.unit}"
    return f"dates, in {clock.zone or f'UTC{clock.offset:+g}'} where they give no zone"


def _layout_columns(recipe: Recipe) -> set[str]:
    return {name_key(name) for item in recipe.layouts for name in vars(item).values() if name}


def _changed_inputs(old: Model, new: Model) -> Iterator[str]:
    before = _expectations(old)
    for key, now in _expectations(new).items():
        if key in before and (how := _how_changed(before[key], now)):
            yield f"The input {quote(now.wording.name)} {how}."


def _expectations(model: Model) -> dict[tuple[bool, str], _Expected]:
    expected = [_Expected(wording) for wording in wordings(model)]
    if risk := _risk(model):
        expected = [
            _Expected(wording, described.usual, tuple(str(wording.value(v)) for v in usual.common))
            for wording, described, usual in zip(
                risk.wordings, model_inputs(risk), risk.ordinary, strict=True
            )
        ]
    return {_place(item.wording.input): item for item in expected}


def _how_changed(old: _Expected, new: _Expected) -> str | None:
    was, now = old.wording.input, new.wording.input
    if isinstance(was, Series) and isinstance(now, Series) and was.holds != now.holds:
        return f"changes from {was.holds} to {now.holds}"
    if was.type != now.type:
        return f"changes from a {was.type} to a {now.type}"
    before, after = _unit(old.wording), _unit(new.wording)
    if before and after and ucum_code(before) != ucum_code(after):
        return f"changes its unit from {quote(before)} to {quote(after)}"
    for code, words in old.wording.meaning.values.items():
        others = new.wording.meaning.values.get(code, words)
        if name_key(words) != name_key(others):
            return f"changes the meaning of {quote(code)} from {quote(words)} to {quote(others)}"
    tokens = set(map(value_key, now.spelling.missing))
    if lost := [token for token in was.spelling.missing if value_key(token) not in tokens]:
        return f"no longer takes {quote_some(lost, 8)} for not measured"
    if not was.ordered:
        shared = any(map(now.codes_meant, was.categories))
        sent = old.common if shared else was.categories
        if lost := [label for label in sent if not now.codes_meant(label)]:
            return f"no longer knows {quote_some(lost, 8)}"
    return _other_scale(old, new) if was.has_unit else None


def _unit(wording: Wording) -> str | None:
    return wording.meaning.unit or wording.input.spelling.unit


def _other_scale(old: _Expected, new: _Expected) -> str | None:
    """Detect a change of unit from the values' ranges, since most jobs declare no units."""
    was, now = old.wording.input, new.wording.input
    if old.usual and new.usual:
        (a, old_median, b), (c, new_median, d) = old.usual, new.usual
        if c <= old_median <= d and a <= new_median <= b:
            return None
    elif not (was.seen and now.seen):
        return None
    else:
        (a, b), (c, d) = was.seen, now.seen
        if a <= d and c <= b:
            return None
    return f"may have another unit or coding: it ran from {a:g} to {b:g}, and now {c:g} to {d:g}"


def _high_band(old: RiskModel | None, new: RiskModel | None) -> Iterator[str]:
    """Retraining or recalibrating can leave every probability under `high_risk_probability`."""
    if old and new and old.bands.high_cut < new.bands.high_cut == math.inf:
        risk = new.bands.settings.high_risk_probability
        cause = f", since no probability reaches {100 * risk:g}%" if risk else ""
        yield f"No case can be high by its score any more{cause}."


def _rules(old: RiskModel | None, new: RiskModel | None) -> Iterator[Change]:
    """Rules that are dropped or weakened, compared by the values they catch and not by name."""
    if old is None:
        return
    for rule in old.bands.rules:
        wording = old.wordings[rule.input]
        successors = [
            (other, new.wordings[other.input])
            for other in (new.bands.rules if new else ())
            if new and name_key(new.inputs[other.input].name) == name_key(wording.input.name)
        ]
        below = max((other.below for other, _ in successors), default=-math.inf)
        above = min((other.above for other, _ in successors), default=math.inf)
        listed = _keys(value for other in successors for value in _listed(*other))
        lost = [
            value
            for value in _listed(rule, wording)
            if not _keys([value]) <= listed and (isinstance(value, str) or below <= value <= above)
        ]
        if not successors:
            yield Change("rule_dropped", f"The rule {quote(rule.title)} is dropped.")
        elif lost or below < rule.below or above > rule.above:
            uncaught = [quote(cell_text(value)) for value in lost]
            uncaught += [_span(below, rule.below)] if below < rule.below else []
            uncaught += [_span(rule.above, above)] if above > rule.above else []
            yield Change(
                "rule_weakened",
                f"The rule {quote(rule.title)} is weakened: it no longer makes a case high whose"
                f" {quote(wording.input.name)} is {' or '.join(uncaught)}.",
            )


def _listed(rule: CodedRule, wording: Wording) -> list[float | str]:
    return [value for value in map(wording.value, rule.codes) if value is not None]


def _span(low: float, high: float) -> str:
    if math.isinf(low):
        return f"below {high:g}"
    return f"above {low:g}" if math.isinf(high) else f"between {low:g} and {high:g}"
