"""How the same columns were read differently in two files."""

from collections.abc import Iterable, Iterator

from core.cells.text import MissingTokens, quote, quote_some, without_tokens
from core.ingest.earlier import EarlierColumn
from core.reading.survey import INFINITE

MOST_NAMED = 20

_TYPES = {"number": "numbers", "date": "dates", "category": "categories", "text": "categories"}
_MARKS = {".": "point", ",": "comma"}
_LIMITS = {"limit": "the limit", "half": "half the limit", None: "not read"}


def unlike_readings(pairs: Iterable[tuple[EarlierColumn, EarlierColumn]]) -> list[str]:
    """A sentence for each way in which columns changed. Each pair is the old, then the new."""
    names: dict[str, list[str]] = {}
    for old, new in pairs:
        for change in _changes(old, new):
            names.setdefault(change, []).append(new.name)
    return [f"In {quote_some(some, MOST_NAMED)}, {change}." for change, some in names.items()]


def _changes(old: EarlierColumn, new: EarlierColumn) -> Iterator[str]:
    was, now = old.spelling, new.spelling
    if old.type and new.type and _TYPES[old.type] != _TYPES[new.type]:
        yield f"{_TYPES[old.type]} are now {_TYPES[new.type]}"
    # A kept 999 is a value whether or not it is listed. A kept `NA` is not.
    kept, keeps = ([t for t in s.keep if t in MissingTokens()] for s in (was, now))
    if lost := _only(was.missing, now.missing) + _only(keeps, kept):
        yield f"{quote_some(dict.fromkeys(lost), 8)} no longer means missing"
    if gained := _only(now.missing, was.missing) + _only(kept, keeps):
        yield f"{quote_some(dict.fromkeys(gained), 8)} now means missing"
    # ISO dates need no order, so they contradict none.
    if was.date_order and now.date_order and was.date_order != now.date_order:
        yield f"dates were {was.date_order} and are now {now.date_order}"
    before, after = _MARKS[was.decimal or "."], _MARKS[now.decimal or "."]
    if before != after and old.type == new.type == "number":
        yield f"the decimal mark was a {before} and is now a {after}"
    if was.unit != now.unit:
        yield f"the unit beside the numbers was {_unit(was.unit)} and is now {_unit(now.unit)}"
    if was.censored != now.censored:
        yield f"a cell such as <5 was {_LIMITS[was.censored]} and is now {_LIMITS[now.censored]}"


def _only(tokens: Iterable[str], others: Iterable[str]) -> list[str]:
    """The tokens not among `others`. `Inf` is ignored, as it is missing whether listed or not."""
    return [token for token in without_tokens(tokens, others) if not INFINITE.fullmatch(token)]


def _unit(unit: str | None) -> str:
    return quote(unit) if unit else "none"
