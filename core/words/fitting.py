"""The vocabulary of some texts. It owes nothing to the outcome, and keeps nothing that is rare."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from core.arrays import Floats, Ints
from core.privacy import FEWEST_ROWS
from core.words import negation
from core.words.tokens import LONGEST_WORD, PAUSE, pieces
from core.words.vocabulary import Vocabulary, is_listing, neighbours

MOST_WORDS, MOST_PAIRS, MOST_STEMS = 3000, 1200, 6000
WORD_WEIGHT = 2.0  # of a word or a pair, where one piece has 1
BOUND_SHARE = 0.5  # of one word's uses, which must be beside the other for the two to be a phrase
LAST_SHARE = 0.1  # A word that ends a clause more often than this can be a finding by itself.

Term = TypeVar("Term", bound=Hashable)


def fit_vocabulary(texts: Sequence[Sequence[str]], patients: Ints) -> Vocabulary:
    """`texts` are tokens, and `patients` says whose each is."""
    owners = np.unique(patients, return_inverse=True)[1]
    phrases = _phrases(texts, owners)
    bound = frozenset(phrases)
    written, had = _had((negation.marked(text, bound) for text in texts), owners)
    counts = _counts(had)
    is_short = np.array([len(word) <= LONGEST_WORD for word in written], dtype=bool)
    kept = _commonest(written, counts * is_short, MOST_WORDS)
    words = tuple(written[k] for k in kept)

    reader = Vocabulary(words, (), (), phrases, np.ones(len(words))).reader
    pairs, had_pair = _had((neighbours(reader.of_tokens(text)) for text in texts), owners)
    pair_counts = _counts(had_pair)
    for k in np.flatnonzero(pair_counts >= FEWEST_ROWS):
        pair_counts[k] *= not is_listing(pairs[k])
    paired = _commonest(pairs, pair_counts, MOST_PAIRS)

    stems, stem_counts = _stems(written, had)
    stemmed = _commonest(stems, stem_counts, MOST_STEMS)

    def rarity(having: Ints) -> Floats:
        return np.asarray(1 + np.log(had.shape[0] / having))

    weights = np.r_[
        WORD_WEIGHT * rarity(np.r_[counts[kept], pair_counts[paired]]),
        np.sqrt([len(stems[k]) for k in stemmed]) * rarity(stem_counts[stemmed]),
    ]
    return Vocabulary(
        words, tuple(pairs[k] for k in paired), tuple(stems[k] for k in stemmed), phrases, weights
    )


def _had(texts: Iterable[Iterable[Term]], owners: Ints) -> tuple[list[Term], csr_array]:
    """The distinct terms, and (patients, terms): how often each patient had each."""
    lists = [list(text) for text in texts]
    places = {term: place for place, term in enumerate(dict.fromkeys(chain.from_iterable(lists)))}
    columns = np.fromiter(map(places.__getitem__, chain.from_iterable(lists)), dtype=np.int64)
    rows = np.repeat(owners, list(map(len, lists)))
    shape = owners.max(initial=0) + 1, len(places)
    return list(places), csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape)


def _counts(had: csr_array) -> Ints:
    """How many patients had each term."""
    return np.bincount(had.indices, minlength=had.shape[1])


def _commonest(terms: Sequence[str] | Sequence[tuple[str, ...]], counts: Ints, most: int) -> Ints:
    """Ties go by spelling, so that the order tells nothing of the rows."""
    common = np.flatnonzero(counts >= FEWEST_ROWS).tolist()
    return np.array(sorted(common, key=lambda k: (-counts[k], terms[k]))[:most], dtype=np.int64)


def _phrases(texts: Sequence[Sequence[str]], owners: Ints) -> tuple[tuple[str, str], ...]:
    """Pairs such as `chest pain`: the first word seldom ends a clause, and the two keep company."""
    pairs, had = _had((pairwise((*text, PAUSE)) for text in texts), owners)
    uses, last = Counter[str](), Counter[str]()
    times = had.sum(axis=0).tolist()
    for (first, second), count in zip(pairs, times, strict=True):
        uses[first] += count
        last[first] += 0 if negation.is_content(second) else count
    return tuple(
        (first, second)
        for k in _commonest(pairs, _counts(had), len(pairs))
        for first, second in [pairs[k]]
        if negation.is_content(first)
        and negation.is_content(second)
        and last[first] <= LAST_SHARE * uses[first]
        and times[k] >= BOUND_SHARE * min(uses[first], uses[second])
    )


def _stems(words: Sequence[str], had: csr_array) -> tuple[list[tuple[str, ...]], Ints]:
    """The groups of pieces that occur in the same words, and how many patients count for each.

    Those who had the commonest of its words do not count if that word is rare, or its pieces
    could spell it out.
    """
    holders: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        for piece in pieces(word) if word[0] != negation.DENIED else ():
            holders.setdefault(piece, []).append(place)
    counts, groups = _counts(had).tolist(), dict[tuple[int, ...], list[str]]()
    for piece, places in holders.items():
        if sum(map(counts.__getitem__, places)) >= FEWEST_ROWS:
            groups.setdefault(tuple(places), []).append(piece)
    rows = np.fromiter(chain.from_iterable(groups), dtype=np.int64)
    columns = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    holding = csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)), (len(words), len(groups))
    )
    most = np.array([max(map(counts.__getitem__, group)) for group in groups], dtype=np.int64)
    patients = _counts(had @ holding) - most * (most < FEWEST_ROWS)
    return [tuple(sorted(group)) for group in groups.values()], patients
