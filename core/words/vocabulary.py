"""The terms that a model knows, and the reading of a text as a bag of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import pairwise, product
from operator import or_

from core.arrays import Floats
from core.formats.state import storable
from core.words import negation
from core.words.bags import bit
from core.words.negation import DENIED
from core.words.spelling import Speller
from core.words.tokens import REMEMBERED_WORDS, has_digit, pieces

EDGE = ""  # in a pair, the start or the end of the text
NEAR_EDGE = 3  # words. The chief complaint comes first, and a conclusion last.
ENOUGH_PIECES = 1 / 3  # of a stem's, for a word to have that stem
CODES_SHARE = 0.9  # of the words, that have a digit where the texts are lists of codes


@storable("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The terms are the words, then the pairs, then the stems. Ten patients or more had each."""

    words: tuple[str, ...]  # the commonest first; a denied one is marked
    pairs: tuple[tuple[str, str], ...]  # neighbours, once unknown words are left out
    stems: tuple[tuple[str, ...], ...]  # each is pieces that occurred in the same words
    phrases: tuple[tuple[str, str], ...]  # pairs that a negation does not part
    weights: Floats  # of each term: greater for the rarer

    def __post_init__(self) -> None:
        if self.weights.shape != (len(self.words) + len(self.pairs) + len(self.stems),):
            raise ValueError("a vocabulary's weights do not match its terms")

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def wordings(self) -> tuple[tuple[str, ...], ...]:
        """The words of each term that is no stem."""
        return (*((word,) for word in self.words), *self.pairs)

    @cached_property
    def lists_codes(self) -> bool:
        return sum(map(has_digit, self.words)) >= CODES_SHARE * len(self.words)

    def tells(self, word: str) -> bool:
        """A number is an age or a dose, unless the texts are lists of codes."""
        return self.lists_codes or not word[0].isdigit()

    def telling(self, words: Sequence["Word"]) -> list["Word"]:
        """The distinct words that ought to be known."""
        distinct = {word.written: word for word in words}
        return [word for text, word in distinct.items() if self.tells(text)] or [*distinct.values()]

    @cached_property
    def reader(self) -> "Reader":
        return Reader(self)


@dataclass(frozen=True, slots=True)
class Word:
    written: str  # folded, and marked if denied
    known: str | None = field(compare=False)  # the word of the vocabulary that it is read as
    is_sure: bool = field(compare=False)  # whether it is that word or a plain slip for it
    bag: int = field(compare=False)  # that word and its stems, or else the stems that it has


class Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        words, pairs, stems = vocabulary.words, vocabulary.pairs, vocabulary.stems
        self._words = {word: bit(term) for term, word in enumerate(words)}
        self._pairs = {pair: bit(term) for term, pair in enumerate(pairs, len(words))}
        terms = list(enumerate(stems, len(words) + len(pairs)))
        self._stems = {piece: term for term, stem in terms for piece in stem}
        self._needed = {term: ENOUGH_PIECES * len(stem) for term, stem in terms}
        self._phrases = frozenset(vocabulary.phrases)
        self._speller = Speller(words)
        self._denied_speller = Speller([word[1:] for word in words if word[0] == DENIED])
        self.word = lru_cache(REMEMBERED_WORDS)(self._word)

    def read(self, text: str) -> list[Word]:
        return self.of_tokens(negation.split(text))

    def of_tokens(self, tokens: Sequence[str]) -> list[Word]:
        return list(map(self.word, negation.marked(tokens, self._phrases)))

    def bag(self, words: Sequence[Word]) -> int:
        pairs = filter(None, map(self._pairs.get, neighbours(words)))
        return reduce(or_, pairs, reduce(or_, [word.bag for word in words], 0))

    def bags_without(self, words: Sequence[Word], left_out: Sequence[Word]) -> Iterator[int]:
        """The bag as it is without each of `left_out`, and without the pairs that it is in."""
        distinct = set(words)
        pairs = [(pair, self._pairs[pair]) for pair in {*neighbours(words)} & self._pairs.keys()]
        for gone in left_out:
            bag = sum(own for pair, own in pairs if gone.known not in pair)
            for word in distinct - {gone}:
                bag |= word.bag
            yield bag

    def _word(self, written: str) -> Word:
        known, is_sure = self._respell(written)
        if known is None:
            return Word(written, None, False, self._stems_of(written))
        return Word(written, known, is_sure, self._words[known] | self._stems_of(known))

    def _respell(self, written: str) -> tuple[str | None, bool]:
        if written in self._words:
            return written, True
        mark = DENIED * (written[0] == DENIED)
        speller, plain = self._denied_speller if mark else self._speller, written[len(mark) :]
        if plain in self._words:  # It is spelt right, and training seldom saw it denied.
            return None, False
        if slip := speller.slip(plain):
            return mark + slip, True
        guess = speller.guess(plain)
        return guess and mark + guess, False

    def _stems_of(self, word: str) -> int:
        """A denied word has none, or it would count as the finding itself."""
        if word[0] == DENIED or not self._stems:
            return 0
        had = list(filter(None, map(self._stems.get, pieces(word))))  # No stem is term 0.
        return sum(bit(term) for term in set(had) if had.count(term) >= self._needed[term])


def neighbours(words: Sequence[Word]) -> list[tuple[str, str]]:
    known = [word.known for word in words if word.known]
    first, last = known[:NEAR_EDGE], known[-NEAR_EDGE:]
    return [*pairwise(known), *product([EDGE], first), *product(last, [EDGE])]


def is_listing(pair: tuple[str, str]) -> bool:
    """Whether it says only in which order some codes were listed."""
    return all(word == EDGE or has_digit(word) for word in pair)
