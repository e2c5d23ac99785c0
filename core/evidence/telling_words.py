"""Target leakage in a text: words, such as `admitted`, that were written once the end was known."""

import numpy as np
from scipy.special import bdtrc

from core.arrays import Flags, Floats
from core.evidence.giveaways import TELLING_AUROC
from core.words import bags
from core.words.negation import spelt
from core.words.vocabulary import Vocabulary

PURITY = 0.95  # of the rows with a word, the share that have the outcome that it tells
RATIO = 20.0  # how many times commoner it is with that outcome than with the other
# The share of that outcome's rows that must have it. Many an honest word rules out a rare event.
COVERAGE = {True: 0.1, False: 0.25}
BY_CHANCE = 1e-6
# A rarer word tells too, if nearly all of enough rows with it have the event, far beyond chance.
RARE_PURITY, RARE_ROWS, RARE_CHANCE = 0.97, 20, 1e-12


def telling_words(vocabulary: Vocabulary, packed: Floats, outcome: Flags) -> list[str]:
    """Words, and pairs of words that are not telling alone. The commonest come first."""
    terms = vocabulary.wordings
    matrix = bags.matrix(packed, vocabulary.weights)
    events, others = (
        np.bincount(matrix[np.flatnonzero(side)].indices, minlength=len(terms))[: len(terms)]
        for side in (outcome, ~outcome)
    )
    rows, telling = events + others, np.zeros(len(terms), dtype=bool)
    for side, had in ((True, events), (False, others)):
        count = int((outcome == side).sum())
        share, other_share = had / max(count, 1), (rows - had) / max(len(outcome) - count, 1)
        pure = (had >= PURITY * rows) & (share >= np.maximum(RATIO * other_share, COVERAGE[side]))
        separates = share - other_share >= 2 * TELLING_AUROC - 1
        telling |= (pure | separates) & (bdtrc(had - 1, rows, count / len(outcome)) < BY_CHANCE)
    certain = (events >= RARE_PURITY * rows) & (rows >= RARE_ROWS)
    telling |= certain & (bdtrc(events - 1, rows, outcome.mean()) < RARE_CHANCE)
    found = [terms[k] for k in np.argsort(-rows, kind="stable") if telling[k]]
    alone = {term[0] for term in found if len(term) == 1}
    kept = [term for term in found if len(term) == 1 or alone.isdisjoint(term)]
    return list(dict.fromkeys(spelt(" ".join(term).strip()) for term in kept))
