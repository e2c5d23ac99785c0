"""The words of a case's text that moved its score, as a reason quotes them."""

from collections.abc import Callable, Sequence

import numpy as np

from core.arrays import Floats
from core.cells.text import as_written, list_some
from core.inputs.batch import Cases
from core.inputs.description import coded
from core.inputs.kinds.base import Input
from core.inputs.kinds.text import TextInput
from core.inputs.texts import text_inputs
from core.words import bags
from core.words.negation import DENIED, spelt
from core.words.tokens import LONGEST_WORD, is_unspaced
from core.words.vocabulary import Word

MOST_TRIED = 48  # of a long note's words, the rarest
MOST_QUOTED, MOST_UNKNOWN = 4, 3
LEAST_SHARE = 0.15  # of the weightiest word's effect, for another to be quoted
AVERAGE_TEXT = "an average text"


class Quoter:
    def __init__(self, inputs: Sequence[Input], score: Callable[[Floats], Floats]) -> None:
        self._texts, self._score = text_inputs(inputs), score
        self._columns = {text.input: text for text in coded(inputs, np.empty((0, 0))).texts}

    def quote(self, cases: Cases, row: int, index: int, direction: float) -> tuple[str, str] | None:
        """The text as it was sent, and its words that moved the score in this direction.

        None if the input is no text, or is blank.
        """
        if index not in self._texts or np.isnan(cases.values[row, index]):
            return None
        item, text = self._texts[index], as_written(cases.cells[index][row])
        words = item.vocabulary.reader.read(text)
        effects = self._effects(item, index, cases.values[row], words)
        leading = sorted(effects, key=lambda word: -direction * effects[word])[:MOST_QUOTED]
        least = LEAST_SHARE * direction * effects[leading[0]] if leading else 0.0
        quoted = leading[:1] + [word for word in leading[1:] if direction * effects[word] > least]
        phrases = ", ".join(f"“{phrase}”" for phrase in _phrases(words, quoted))
        doubtful = [word for word in item.vocabulary.telling(words) if not word.is_sure]
        if not doubtful:
            return text, phrases
        listed = f"not known to the model: {list_some(doubtful, MOST_UNKNOWN, _doubted)}"
        return text, f"{phrases} ({listed})" if phrases else listed

    def _effects(
        self, item: TextInput, index: int, values: Floats, words: list[Word]
    ) -> dict[Word, float]:
        """How much lower the case would score without each word."""
        reader, columns = item.vocabulary.reader, self._columns[index]
        tried = [word for word in dict.fromkeys(words) if word.known]
        tried = sorted(tried, key=lambda word: -(word.bag & -word.bag))[:MOST_TRIED]
        packed = bags.pack(
            [reader.bag(words), *reader.bags_without(words, tried)], len(item.vocabulary)
        )
        varied = np.tile(values, (len(packed), 1))
        varied[:, columns.topics.start : columns.terms.stop] = item.further(packed)
        scores = self._score(varied)
        return dict(zip(tried, (scores[0] - scores[1:]).tolist(), strict=True))


def _doubted(word: Word) -> str:
    written = f"“{spelt(word.written)[:LONGEST_WORD]}”"
    return f"{written} read as “{spelt(word.known)}”" if word.known else written


def _phrases(words: Sequence[Word], quoted: Sequence[Word]) -> list[str]:
    """The quoted words, joined where they stand together, and the weightiest first."""
    places = {words.index(word) for word in quoted}
    denied = {k for k, word in enumerate(words) if word.written[0] == DENIED}
    for _ in range(2):  # Half of a denied phrase would mislead.
        places |= {k + step for k in places & denied for step in (-1, 1)} & denied
    runs: list[list[int]] = []
    for k in sorted(places):
        if k - 1 in places and (k in denied) == (k - 1 in denied):
            runs[-1].append(k)
        else:
            runs.append([k])
    runs.sort(key=lambda run: min(quoted.index(words[k]) for k in run if words[k] in quoted))
    return [_joined([words[k].written for k in run]) for run in runs]


def _joined(words: Sequence[str]) -> str:
    text = spelt(words[0])
    for word in (word.lstrip(DENIED) for word in words[1:]):
        if is_unspaced(word):  # Its words are pairs of letters, which overlap.
            shared = max(k for k in range(len(word)) if text.endswith(word[:k]))
            text += word[shared:]
        else:
            text += f" {word}"
    return text
