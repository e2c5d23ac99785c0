"""The known word that a slip or an abbreviation stands for."""

from collections.abc import Iterator, Sequence

from core.words.tokens import LONGEST_WORD

SHORTEST_SLIP = 6  # `heart` is no slip for `heat`.
SHORTEST_GUESS = 5  # Most shorter words are one letter away from another.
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
        """The word with two neighbours swapped or, if it is long, with one letter more or less."""
        if not (SHORTEST_GUESS - 1 <= len(word) <= LONGEST_WORD and word.isalpha()):
            return None
        near = [word[:k] + word[k + 1] + word[k] + word[k + 2 :] for k in range(1, len(word) - 1)]
        return self._commonest(near + self._resized(word) if len(word) >= SHORTEST_SLIP else near)

    def guess(self, word: str) -> str | None:
        """The word that differs in one letter, or that starts so. It may well mean another."""
        if not (len(word) <= LONGEST_WORD and word.isalpha()):
            return None
        near = [*self._resized(word), *(self._changed.get(key, "") for key in _shortenings(word))]
        return self._commonest(near * (len(word) >= SHORTEST_GUESS)) or self._starts.get(word)

    def _resized(self, word: str) -> list[str]:
        return [self._shortened.get(word, ""), *(shorter for _, shorter in _shortenings(word))]

    def _commonest(self, words: Sequence[str]) -> str | None:
        return min(self._rank.keys() & words, key=self._rank.__getitem__, default=None)


def _shortenings(word: str) -> Iterator[tuple[int, str]]:
    return ((place, word[:place] + word[place + 1 :]) for place in range(1, len(word)))
