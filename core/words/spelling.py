"""The known word that a slip or an abbreviation stands for."""

from collections.abc import Iterator, Sequence

from core.words.tokens import LONGEST_WORD

SHORTEST_SLIP = 5  # Most shorter words are one letter away from another.
SHORTEST_ABBREVIATION = 3


class Speller:
    """The first letter must be right: `afebrile` is no slip for `febrile`."""

    def __init__(self, words: Sequence[str]) -> None:
        """The commonest `words` come first, and win a tie."""
        self._rank = {word: rank for rank, word in enumerate(words) if word.isalpha()}
        self._shortened: dict[str, str] = {}
        self._changed: dict[tuple[int, str], str] = {}
        self._starts: dict[str, str] = {}
        for word in self._rank:
            for place, shorter in _shortenings(word):
                self._shortened.setdefault(shorter, word)
                self._changed.setdefault((place, shorter), word)
            for length in range(SHORTEST_ABBREVIATION, len(word)):
                self._starts.setdefault(word[:length], word)

    def slip(self, word: str) -> str | None:
        """The word that has one letter more or less than this, or two neighbours swapped."""
        if not (SHORTEST_SLIP - 1 <= len(word) <= LONGEST_WORD and word.isalpha()):
            return None
        near = [word[:k] + word[k + 1] + word[k] + word[k + 2 :] for k in range(1, len(word) - 1)]
        if len(word) >= SHORTEST_SLIP:
            near += [self._shortened.get(word, ""), *(other for _, other in _shortenings(word))]
        return self._commonest(near)

    def guess(self, word: str) -> str | None:
        """The word that differs in one letter, or that starts so. It may well mean another."""
        if not (len(word) <= LONGEST_WORD and word.isalpha()):
            return None
        keys = _shortenings(word) if len(word) >= SHORTEST_SLIP else ()
        changed = self._commonest([self._changed.get(key, "") for key in keys])
        return changed or self._starts.get(word)

    def _commonest(self, words: Sequence[str]) -> str | None:
        return min(self._rank.keys() & words, key=self._rank.__getitem__, default=None)


def _shortenings(word: str) -> Iterator[tuple[int, str]]:
    return ((place, word[:place] + word[place + 1 :]) for place in range(1, len(word)))
