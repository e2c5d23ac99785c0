"""Which readings are whose."""

from collections.abc import Sequence

from core.cells.text import category_key, quote, quote_some
from core.errors import InputError


def comparable_keys(own: Sequence[str], theirs: Sequence[str]) -> list[list[str]]:
    """The keys of a cohort and of its readings, spelt so that one patient's are equal."""
    sides = [
        [text if text.isdecimal() and text.isascii() else category_key(text) for text in some]
        for some in (own, theirs)
    ]
    # A spreadsheet drops the zeros that lead an id, often from one of the two files alone.
    bare = [[text.lstrip("0") or text[:1] for text in side] for side in sides]
    is_safe = all(len(set(a)) == len(set(b)) for a, b in zip(sides, bare, strict=True))
    return bare if is_safe else sides


def unmatched_keys(key: str, own: Sequence[str], theirs: Sequence[str]) -> InputError:
    ours, others = (quote_some(sorted(set(filter(None, some))), 2) for some in (own, theirs))
    return InputError(
        "unmatched_keys",
        f"No {quote(key)} of the readings, such as {others}, is in the cohort, which has"
        f" {ours}. Check `key`, and that both files are of the same patients.",
    )
