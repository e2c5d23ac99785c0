"""Outcomes that come one by one, and so may each be spelt another way."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from core.cells.categories import SIDES, plain_pair
from core.cells.text import MissingTokens, category_key, cell_text, name_key, quote
from core.errors import InputError
from core.risk.follow_up import DAYS, MOST_YEARS, Unit
from core.risk.outcome import UNKNOWN, Outcome, listed

_DAY = timedelta(days=1)
_MISSING = MissingTokens(UNKNOWN)


class OutcomeLabels:
    """Spells each outcome as training did. Nothing is guessed, since 1 is not always the event."""

    def __init__(self, trained: Outcome) -> None:
        self._trained = trained
        ends = trained.positive + (trained.follow_up.competing if trained.follow_up else ())
        self._known = list(dict.fromkeys([*(trained.others or ()), *map(cell_text, ends)]))
        self._labels = {category_key(label): label for label in self._known}
        pair = plain_pair(self._known)
        if pair:
            by_side = [self._labels.get(word, word) for word in pair]
            self._labels = {word: by_side[side] for word, side in SIDES.items()}
        self._takes_any = trained.others is None and not pair  # Training's were not kept.

    def find(self, value: str, whose: str = "A case") -> str | None:
        """None for a value which says that the outcome is not known yet."""
        if (label := self._labels.get(category_key(value))) is not None:
            return label
        if value in _MISSING:
            return None
        if self._takes_any and value.isprintable():
            return value
        raise InputError(
            "unknown_outcome",
            f"{whose} has the outcome {quote(value)}. The model knows {listed(self._known)}, of"
            f" which the event is {listed(self._trained.positive)}. Send one of those, or null"
            " while it is not known.",
        )


def outcome_key(outcome: Outcome) -> str:
    """Equal for versions that can be judged on the same outcomes."""
    return name_key(outcome.column) + (" with time" if outcome.follow_up else "")


def stated_time(text: str, unit: Unit, whose: str) -> str | None:
    """The end of follow-up as it is stored: a number with its unit, or a date or time."""
    if text in _MISSING:
        return None
    with suppress(ValueError):
        if 0 <= float(text) * DAYS[unit] <= MOST_YEARS * DAYS["years"]:
            return f"{float(text)} {unit}"
    with suppress(ValueError):
        if text[4:5] == "-" and datetime.fromisoformat(text).year in range(1900, 9999):
            return text.replace(" ", "T")
    raise InputError(
        "invalid_value",
        f"{whose} has the time {quote(text)}. Send the {unit} from the first decision to the event"
        " or the last contact, or its date, such as 2027-01-31.",
    )


def follow_up_time(stated: str, unit: Unit, first: datetime, decided: datetime) -> float:
    """From the decision that is judged. A stated number counts from the patient's `first`."""
    number, _, stated_unit = stated.partition(" ")
    if stated_unit:
        # Whole steps, since a register that counts in days knows no hours.
        step = _DAY / 24 if unit == "hours" else _DAY
        elapsed = (decided - first) // step * (step / _DAY) / DAYS[unit]
        return float(number) * (DAYS[stated_unit] / DAYS[unit]) - elapsed
    end = datetime.fromisoformat(stated)
    if "T" not in stated:
        return (end.date() - decided.date()).days / DAYS[unit]
    return (end.replace(tzinfo=end.tzinfo or UTC) - decided) / _DAY / DAYS[unit]
