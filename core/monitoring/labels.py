"""Outcomes that come one by one, and so may each be spelt another way."""

from core.cells.categories import SIDES, plain_pair
from core.cells.text import MissingTokens, category_key, cell_text, quote
from core.errors import InputError
from core.risk.outcome import UNKNOWN, Outcome, listed

_MISSING = MissingTokens(UNKNOWN)


class OutcomeLabels:
    """Spells each outcome as training did. Nothing is guessed, since 1 is not always the event."""

    def __init__(self, trained: Outcome) -> None:
        self._trained = trained
        self._known = [*map(cell_text, trained.positive), *(trained.others or ())]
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
