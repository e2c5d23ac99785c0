"""Typed words, or a list of codes.

Its value says how well its words are known, which guards and drift watch, and no score reads.
Its further columns are a few topics, which every method can take, and then its bag of terms.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import UNSEEN, Floats, Floats32, TextColumns
from core.cells.text import MissingTokens, as_written, quote
from core.formats.state import storable
from core.inputs.contrasts import Contrast, of_shares
from core.inputs.kinds.base import ANY, INVALID, Coder, Doubt, Input, Range
from core.inputs.notations import SpellingHints
from core.words import bags
from core.words.negation import spelt
from core.words.vocabulary import Vocabulary, Word

LONGEST_TEXT = 10_000  # characters
ALL_KNOWN, SOME_UNKNOWN, MANY_UNKNOWN = 0.0, 1.0, 2.0  # and `UNSEEN`, where most are unknown
IN_WORDS = {
    ALL_KNOWN: "all words known",
    SOME_UNKNOWN: "a few words unknown",
    MANY_UNKNOWN: "more words unknown than is usual",
    UNSEEN: "most words unknown",
}


@storable("text_input")
@dataclass(frozen=True, kw_only=True)
class TextInput(Input):
    vocabulary: Vocabulary
    topics: Floats32  # (terms, topics): the main axes of the training texts
    tolerated: int  # the most unknown words that a case may have and be called low

    type = "text"
    ordered = False
    reads_words = True
    unseen_code = UNSEEN

    @property
    def levels(self) -> int:
        return len(IN_WORDS) - 1

    @cached_property
    def summaries(self) -> tuple[str, ...]:
        return ("topic",) * len(self.topics.T) + ("terms",) * bags.width(len(self.vocabulary))

    @property
    def familiar(self) -> Range:
        return ANY

    @property
    def credible(self) -> Range:
        return ANY

    def coder(self) -> "TextCoder":
        return TextCoder(self)

    def doubt(self, coded: float, cell: object) -> Doubt:
        return Doubt("unknown_words", "Most of its words are unknown to the model.", is_far=False)

    def value(self, coded: float) -> str:
        return IN_WORDS[coded]

    def codes_meant(self, cell: object) -> list[float]:
        return []

    def columns(self, index: int, first: int) -> TextColumns:
        """Where its further columns lie, if they start at `first`."""
        middle, end = first + self.topics.shape[1], first + len(self.summaries)
        return TextColumns(index, slice(first, middle), slice(middle, end), self.vocabulary.weights)

    def familiarity(self, words: Sequence[Word]) -> float:
        """The input's value. A text without a word is missing."""
        counted = self.vocabulary.telling(words)
        doubtful = [word for word in counted if not word.is_sure]
        if not doubtful:
            return ALL_KNOWN if counted else math.nan
        if 2 * sum(word.known is None for word in doubtful) > len(counted):
            return UNSEEN
        return SOME_UNKNOWN if len(doubtful) <= self.tolerated else MANY_UNKNOWN

    def further(self, packed: Floats) -> Floats:
        """The further columns of some bags of terms."""
        topics = bags.project(packed, self.vocabulary.weights, self.topics)
        return np.concatenate((topics, packed), axis=1)

    def _value_contrasts(self, inside: Floats, others: Floats) -> Iterator[Contrast]:
        """Of the word that is most often had here and not by the others."""
        if not (len(inside) and len(others) and (words := self.vocabulary.words)):
            return
        own, theirs = (
            bags.matrix(side[:, 1 + self.topics.shape[1] :], self.vocabulary.weights) > 0
            for side in (inside, others)
        )
        word = int((own.mean(axis=0) - theirs.mean(axis=0))[: len(words)].argmax())
        had = (side[:, [word]].toarray().ravel() for side in (own, theirs))
        yield from of_shares(quote(spelt(words[word])), *had)


class TextCoder(Coder):
    """Only tells which cells are texts, as 0. `core.inputs.texts` then reads their words."""

    def __init__(self, item: TextInput) -> None:
        super().__init__(item, None, ())

    def code(self, cells: Sequence[Any], hints: SpellingHints) -> Sequence[float | None]:
        return [INVALID if isinstance(cell, list | dict) else self._code(cell) for cell in cells]

    def recoding(self, labels: Sequence[tuple[str, str]]) -> dict[str, str]:
        return {}

    def fault(self, cell: object, marker: float) -> str:
        return too_long(len(cell)) if isinstance(cell, str) else super().fault(cell, marker)

    def _code(self, cell: str) -> float:
        return state_of(cell, self._missing)

    def _of_reading(self, reading: float, cell: str) -> float:
        return 0.0

    def _of_word(self, cell: str, code: str | None) -> float:
        return 0.0


def state_of(cell: object, missing: MissingTokens) -> float:
    text = as_written(cell)
    if len(text) > LONGEST_TEXT:
        return INVALID
    return math.nan if text in missing else 0.0


def too_long(length: int) -> str:
    return f"The text has {length:,} characters, and the limit is {LONGEST_TEXT:,}."
