"""Which texts are one category, and which category a new cell means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from core.cells.text import category_key, number_label, value_key

# Each way of writing no and yes, as `category_key` has it.
NO_YES = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
SIDES = {word: side for pair in NO_YES for side, word in enumerate(pair)}

_DECIMAL = re.compile(r"[+-]?[0-9]*\.[0-9]+")
_SEX = re.compile("sex|gender|male|wom[ae]n", re.IGNORECASE)


def plain_pair(texts: Iterable[str]) -> tuple[str, str] | None:
    """The words for no and yes, if the texts are one or both of a pair and nothing else."""
    keys = set(map(category_key, texts))
    return next((pair for pair in NO_YES if keys and keys <= set(pair)), None)


def yes_no_words(column: str) -> dict[str, int]:
    """Each word's side, 1 for yes. In a column about sex, F is female."""
    return {w: side for w, side in SIDES.items() if w != "f" or not _SEX.search(column)}


def synonyms(texts: Collection[str], column: str) -> dict[str, str]:
    """For each way of writing yes or no, the one of `texts` that has the same meaning."""
    own = {category_key(text): text for text in texts}
    words = yes_no_words(column)
    pair = plain_pair(texts)
    if pair is None:
        # With a third category, digits and single letters are ambiguous: keep only whole words.
        pair = next((pair for pair in NO_YES[1:3] if own.keys() >= set(pair)), None)
        words = {word: side for word, side in words.items() if word.isalpha() and len(word) > 1}
    elif not own.keys() <= words.keys() or own.keys() == {"1"}:  # 1 alone may be half of 1/2
        return {}
    return {word: own[pair[side]] for word, side in words.items() if pair and pair[side] in own}


def aliases(
    codes: Collection[str], names: Iterable[tuple[str, str]], column: str
) -> dict[str, str]:
    """Other texts that stand for a code, by `category_key`: its value label, or a yes or no."""
    named = [(category_key(words), code) for code, words in names]
    uses = Counter(key for key, _ in named)
    by_name = {key: code for key, code in named if uses[key] == 1}
    # The names come first, since 0 may be the code for yes.
    said = {w: by_name[name] for w, name in synonyms(by_name, column).items() if w.isalpha()}
    return (said or synonyms(codes, column)) | by_name


def has_decimals(labels: Iterable[str]) -> bool:
    return any(map(_DECIMAL.fullmatch, labels))


class Categories:
    """Finds the label that a text stands for."""

    def __init__(self, labels: Sequence[str], by_value: bool, numbers: bool) -> None:
        """`by_value` lets 2.50 match 2.5; `numbers` says that every label is a number."""
        self._by_value = by_value
        self._places = {category_key(label): place for place, label in enumerate(labels)}
        # A number in JSON or a workbook has lost its zeros. It means the one label that fits.
        values = {
            place: number_label(float(label)) if numbers or has_decimals([label]) else label
            for place, label in enumerate(labels)
        }
        uses = Counter(values.values())
        self._shortest = {value: place for place, value in values.items() if uses[value] == 1}
        if by_value:
            self._shortest |= {value_key(label): place for place, label in enumerate(labels)}

    def find(self, text: str) -> int | None:
        key = category_key(text)
        if key in self._places:
            return self._places[key]
        return self._shortest.get(value_key(text) if self._by_value else key)


def count_texts(values: pl.Series) -> dict[str, int]:
    """How often each text occurs, commonest first and then in the order of the alphabet."""
    counts = values.drop_nulls().alias("text").value_counts(name="count")
    return dict(counts.sort("count", "text", descending=[True, False]).iter_rows())


def label_texts(commonest_first: Collection[str]) -> dict[str, str]:
    """Each text's label: the commonest spelling of its category.

    Whole numbers that an export wrote as 1.0 or 1.00 are `1`. Among other decimals, zeros may be
    part of a code, so 250.10 is not 250.1.
    """
    decimals = list(filter(_DECIMAL.fullmatch, commonest_first))
    values = set(map(float, decimals))
    are_whole = len(values) == len(decimals) and all(value.is_integer() for value in values)
    by_key: dict[str, str] = {}
    labels = {}
    for text in commonest_first:
        key = value_key(text) if are_whole else category_key(text)
        is_whole = are_whole and key.lstrip("-").isdecimal()
        labels[text] = by_key.setdefault(
            key, key if is_whole else unicodedata.normalize("NFC", text)
        )
    return labels
