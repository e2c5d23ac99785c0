"""A text as its words and the marks between them, whatever its letter case, accents or script."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

PAUSE = ","  # stands for every mark that ends a clause
QUESTION = ":"  # and this for those that may come before an answer, as in `fever: no`
LONGEST_WORD = 40
REMEMBERED_WORDS = 20_000
PIECE_LENGTHS = (3, 4)

# Vowel signs and the like, which are parts of words although `\w` leaves them out.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
_IDEOGRAPHS = "\u3400-\u9fff\U00020000-\U0003134f"
# Thai, Lao, Burmese, Khmer and kana, which like ideographs are written without spaces.
_UNSPACED = f"\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3\u3041-\u30fa\u30fc{_IDEOGRAPHS}"
_LETTER = f"[^\\W\\d_{_UNSPACED}]"
_PAUSES = ",;.!()\\[\\]{}/|+&\u2013\u2014\u2022\u3001\u3002\u30fb\u060c\u061b\u0964"
_SIGNS = "\u2190-\u21ff\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff"  # arrows and emoji
_TOKEN = re.compile(
    r"(?:-ve|w/o)\b|\(-\)"
    r"|[a-z]-?[0-9]+(?:\.[0-9]+)?[a-z0-9]*"  # a code, such as I50.9 or C-5
    f"|{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*(?:'t\\b|[0-9]+)?"
    r"|\d+(?:\.\d+)?"
    f"|[{_UNSPACED}]+|[{_SIGNS}]"
    f"|[{_PAUSES}:?=]|^-|-$"
)
_LINE_END = re.compile("[\n\r\t]")
_CODE = re.compile(r"[a-z]-?[0-9]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_IDEOGRAPH = re.compile(f"[{_IDEOGRAPHS}]")
_LETTERS = re.compile(f".[{_MARKS}]*")
# Latin and Greek accents, Hebrew and Arabic vowel points, and what is never seen.
_OPTIONAL = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200c-\u200f]")
_MARKERS = dict.fromkeys(_PAUSES + "-", PAUSE) | dict.fromkeys(":?=", QUESTION)


def fold(text: str) -> str:
    """The same for two spellings that differ in letter case, accents or Unicode form."""
    if text.isascii():
        return text.lower()
    plain = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).replace("\u2019", "'").replace("\u0131", "i")


def tokens(text: str, cues: re.Pattern[str]) -> list[str]:
    """Words, `PAUSE` and `QUESTION`.

    A script without spaces gives each pair of neighbouring letters as a word, once the words that
    `cues` finds are set apart.
    """
    found: list[str] = []
    for chunk in _LINE_END.sub(f" {PAUSE} ", fold(text)).split():
        if chunk.isalpha() and chunk.isascii():  # as most are
            found.append(chunk)
        else:
            found += (_remembered if len(chunk) <= LONGEST_WORD else _of_chunk)(chunk, cues)
    return found


def _of_chunk(chunk: str, cues: re.Pattern[str]) -> tuple[str, ...]:
    """The tokens of what stands between two spaces."""
    found: list[str] = []
    for token in _TOKEN.findall(chunk):
        if token in _MARKERS:
            found.append(_MARKERS[token])
        elif _CODE.match(token):
            found.append(token.replace("-", "").replace(".", ""))
        elif is_unspaced(token):
            for place, run in enumerate(cues.split(token)):
                found += [run] if place % 2 else _letter_pairs(run)
        else:
            found.append(token)
    return tuple(found)


_remembered = lru_cache(REMEMBERED_WORDS)(_of_chunk)


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def pieces(word: str) -> set[str]:
    """The parts that a word may share with its other forms. A space marks its start and its end."""
    if len(word) > LONGEST_WORD:
        return set()
    if is_unspaced(word):
        return set(_IDEOGRAPH.findall(word))
    if has_digit(word):  # Codes of one family start alike.
        return {f" {word[:length]}" for length in range(2, min(len(word), 5) + 1)}
    padded = f" {word} "
    return {padded[k : k + n] for n in PIECE_LENGTHS for k in range(len(padded) - n + 1)}


def _letter_pairs(run: str) -> list[str]:
    letters = _LETTERS.findall(run)
    return [a + b for a, b in pairwise(letters)] or letters
