"""Which words a text denies. A denied word is another word, whose weight is learned like any.

A cue denies one word, and with it only the rest of a phrase that training showed to be one, such
as `chest pain`. So a finding that follows is never denied by mistake, with or without a comma.
"""

import re
from collections.abc import Container, Sequence

from core.words.tokens import PAUSE, QUESTION, fold, is_unspaced, tokens

DENIED = "¬"
LONGEST_PHRASE = 4

Phrases = Container[tuple[str, str]]  # pairs of words, the first of which needs the second


def _cues(*languages: str) -> frozenset[str]:
    return frozenset(fold(" ".join(languages)).split())


BEFORE = _cues(
    "no not non nil never neither without w/o denies deny denying isn't doesn't didn't hasn't",
    "kein keine keinen keiner keinem nicht ohne verneint nein",  # German
    "pas sans aucun aucune",  # French
    "sin niega sem nega não senza nessun nessuna fără",  # Spanish, Portuguese, Italian, Romanian
    "geen niet zonder ingen inget inga inte ikke utan uten uden ei",  # Dutch, Nordic
    "bez brak nie нет не без отрицает немає δεν χωρίς",  # Slavic, Greek
    "tidak tanpa không لا بدون ללא אין",  # Malay, Vietnamese, Arabic, Hebrew
    "没有 沒有 否认 否認 不伴 未见 无 無 ไม่มี ไม่",  # Chinese, Thai
)
AFTER = _cues(
    "absent none yok değil nincs नहीं ندارد 없음 없다",
    "はありません ありません はなし はない なし ない 無し 阴性 陰性",
)
# These come before their finding or after it.
EITHER = _cues("-ve (-) neg negative denied negativ negativo negativa négatif")
_FILLERS = _cues("any for a an the longer very fully de d di")
_OF = _cues("evidence sign signs history hx")  # which with `of` are fillers too
_OR = _cues("or nor oder noch ou ni nem")
_ALL = BEFORE | AFTER | EITHER
_CLOSING = AFTER | EITHER | _cues("no nein нет")  # which may end a clause, as in `fever no`
_BREAKS = frozenset({PAUSE, QUESTION})
_ENDS = _ALL | _BREAKS
_UNSPACED_CUES = re.compile(
    f"({'|'.join(sorted(filter(is_unspaced, _ALL), key=lambda cue: (-len(cue), cue)))})"
)


def split(text: str) -> list[str]:
    return tokens(text, _UNSPACED_CUES)


def is_content(token: str) -> bool:
    return token not in _ENDS


def marked(found: Sequence[str], phrases: Phrases) -> list[str]:
    """The words among some tokens, with `DENIED` before the denied and without the cues used."""
    if _ALL.isdisjoint(found):
        return [token for token in found if token not in _BREAKS]
    padded = [PAUSE, PAUSE, *found, PAUSE, PAUSE]
    words = padded.copy()
    for place, token in enumerate(padded):
        if token in _ALL and (denied := _scope(padded, place, phrases)):
            # The cue and any fillers go, so that all ways to deny a finding read alike.
            for between in range(min(place, *denied), max(place, *denied) + 1):
                words[between] = DENIED + padded[between] if between in denied else PAUSE
    return [word for word in words if word not in _BREAKS]


def spelt(word: str) -> str:
    """A marked word as a person would read it."""
    return word.replace(DENIED, "no ")


def _scope(found: Sequence[str], cue: int, phrases: Phrases) -> list[int]:
    """The places that a cue denies; none where it could mean either neighbour."""
    token, previous, following = found[cue], found[cue - 1], found[cue + 1]
    ahead = [] if token in AFTER else _ahead(found, cue + 1, phrases)
    if following == PAUSE and previous == QUESTION:
        return _phrase(found, cue - 2, -1, phrases)
    # The stop in `chest pain neg. troponin` ends no clause.
    is_last = following == PAUSE and (
        token != "neg" or not any(map(is_content, found[cue : cue + 3]))
    )
    if (is_last and token in _CLOSING) or (token in AFTER and not token.isascii()):
        return _phrase(found, cue - 1, -1, phrases)
    if previous == QUESTION and found[_clause_end(found, cue)] == QUESTION:
        return []  # as in `fever: no cough: yes`
    if token in EITHER and previous not in _BREAKS and following != "for":
        return []
    return [] if ahead and found[ahead[-1] + 1] == "yes" else ahead


def _clause_end(found: Sequence[str], start: int) -> int:
    near = range(start + 1, min(start + 2 + LONGEST_PHRASE, len(found)))
    return next((place for place in near if found[place] in _BREAKS), start)


def _ahead(found: Sequence[str], start: int, phrases: Phrases) -> list[int]:
    """The next phrase, and any that `or` joins to it."""
    denied: list[int] = []
    while True:
        start += found[start] in _FILLERS
        start += 2 * (found[start] in _OF and found[start + 1] == "of")
        phrase = _phrase(found, start, 1, phrases)
        denied += phrase
        if not phrase or found[phrase[-1] + 1] not in _OR:
            return denied
        start = phrase[-1] + 2


def _phrase(found: Sequence[str], start: int, step: int, phrases: Phrases) -> list[int]:
    places = [start] if is_content(found[start]) else []
    while 0 < len(places) < LONGEST_PHRASE:
        first, second = sorted((places[-1], places[-1] + step))
        if (found[first], found[second]) not in phrases:
            break
        places.append(places[-1] + step)
    return places
