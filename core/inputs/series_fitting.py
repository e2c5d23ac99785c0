"""Each name among a cohort's readings as a kind of series, with windows that suit it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.categories import count_texts, label_texts
from core.cells.columns import Spelling
from core.cells.sentinels import find_sentinels
from core.cells.text import MissingTokens, category_key, number_label
from core.inputs.kinds.base import ANY, Range
from core.inputs.kinds.category import with_categories
from core.inputs.kinds.number import NumberInput
from core.inputs.kinds.ordered import implausible, with_ranges
from core.inputs.kinds.series import HAPPENED, CategorySeries, EventSeries, NumberSeries, Series
from core.inputs.notations import SpellingHints
from core.privacy import FEWEST_ROWS, shared_quantiles
from core.timeline.readings import NUMBER
from core.timeline.recipe import Recipe
from core.timeline.sample import NameSample
from core.timeline.windows import windows_for

NUMERIC_SHARE = 0.5  # of a name's values, for the others to be words in place of a number
COMMON_SHARE = 0.5  # of a name's values that common categories must hold, or else it is free text
MOST_FLAGGED = 24  # categories of one name, whose ever having occurred is a summary
REPEATED_SHARE = 0.1  # of a name's patients, for it to have extremes and a trend
OF_REPEATS = ("lowest", "highest", "mean", "recent", "change", "spread")


@dataclass(frozen=True)
class Declared:
    """What a job says of its columns, which holds for readings of the same names."""

    categorical: Collection[str] = ()
    plausible: Mapping[str, Range] | None = None
    words: Mapping[str, Mapping[str, str]] | None = None
    texts: Collection[str] = ()  # of the cohort's own columns alone
    group_column: str | None = None  # by which the patients who had a word are counted

    @property
    def names(self) -> list[str]:
        return [*self.categorical, *(self.plausible or ()), *(self.words or ())]


def fit_series(sample: NameSample, recipe: Recipe, declared: Declared) -> Series | None:
    """None for a name that holds free text."""
    name, frame = sample.name, sample.frame
    # A laboratory's <5 is 5, since no one can be asked about each of hundreds of names.
    spelling = replace(sample.spelling, censored=sample.spelling.censored or "limit")
    words = tuple((declared.words or {}).get(name, {}).items())
    shared: dict[str, Any] = {"recipe": recipe, "spelling": spelling, "names": words}
    texts = _texts(sample, spelling)
    given = frame.filter(pl.col("number").is_not_nan() | pl.col("cell").is_in(list(texts)))
    if _are_events(given, len(frame), texts) and name not in declared.categorical:
        has_values = 2 * len(given) > len(frame)
        timing = windows_for(given if has_values else frame, sample, recipe, is_event=True)
        shared |= {**timing, "low": 0.0, "high": 1.0, "has_values": has_values}
        shared["had_blanks"] = len(given) < len(frame)
        summaries = () if sample.timeless else ("count", "age")
        return EventSeries(name, **shared, summaries=summaries)
    if not len(given):
        return None
    shared |= windows_for(given, sample, recipe, is_event=False)
    numbers = _numbers(given, texts, spelling)
    if np.isfinite(numbers).mean() >= NUMERIC_SHARE and name not in declared.categorical:
        plausible = (declared.plausible or {}).get(name)
        return _number_series(NumberSeries(name, **shared), given, numbers, texts, plausible)
    return _category_series(CategorySeries(name, **shared), given, texts)


def _texts(sample: NameSample, spelling: Spelling) -> dict[int, str]:
    """By its code, each text that is not a token for missing."""
    missing = MissingTokens(spelling.missing, spelling.keep)
    codes = sample.frame["cell"].unique().to_list()
    return {k: sample.cells[k] for k in codes if k != NUMBER and sample.cells[k] not in missing}


def _are_events(given: pl.DataFrame, readings: int, texts: Mapping[int, str]) -> bool:
    if len(given) < max(1, min(FEWEST_ROWS, 0.01 * readings)):
        return True
    are_ones = (given["number"].drop_nans() == 1).all()
    return are_ones and all(category_key(text) in HAPPENED for text in texts.values())


def _numbers(given: pl.DataFrame, texts: Mapping[int, str], spelling: Spelling) -> Floats:
    """Infinite where a value is no number."""
    numbers = given["number"].to_numpy().copy()
    if len(others := np.flatnonzero(np.isnan(numbers))):
        cells = [texts[code] for code in given["cell"].gather(others).to_list()]
        hints = SpellingHints(decimal=spelling.decimal)
        numbers[others] = NumberInput("", spelling=spelling).coder().code(cells, hints)
    return numbers


def _number_series(
    item: NumberSeries,
    given: pl.DataFrame,
    numbers: Floats,
    texts: Mapping[int, str],
    plausible: Range | None,
) -> NumberSeries:
    found = np.sort(numbers[np.isfinite(numbers)])
    codes = find_sentinels(found)
    if plausible:  # which says what is a value
        codes = tuple(code for code in codes if not plausible[0] <= code <= plausible[1])
    found = found[~np.isin(found, codes) & ~implausible(found, plausible or ANY)]
    missing = (*item.spelling.missing, *(number_label(code) for code in codes if code < 0))
    unread = given.filter(np.isinf(numbers))
    keys = unread["cell"].replace_strict(
        {code: category_key(text) for code, text in texts.items()},
        default="",
        return_dtype=pl.String,
    )
    low, median, high = shared_quantiles(found, (0.25, 0.5, 0.75)).tolist() or (0.0, 0.0, 0.0)
    per_patient = given["owner"].value_counts()["count"].to_numpy()
    is_repeated = bool((per_patient > 1).mean() >= REPEATED_SHARE)
    item = replace(
        item,
        spelling=replace(item.spelling, missing=missing),
        plausible=plausible or ANY,
        summaries=() if item.timeless else (*OF_REPEATS * is_repeated, "count", "age"),
        centre=median,
        spread=(high - low) / 1.349 or 1.0,
        doubtful_codes=tuple(code for code in codes if code > 0),
        words=tuple(_common(keys, unread["owner"])),
    )
    return with_ranges(item, found)


def _category_series(
    item: CategorySeries, given: pl.DataFrame, texts: Mapping[int, str]
) -> CategorySeries | None:
    numbers = given.filter(pl.col("cell") == NUMBER)["number"].unique().to_list()
    written = given.select(
        pl.coalesce(
            pl.col("cell").replace_strict(texts, default=None, return_dtype=pl.String),
            pl.col("number").replace_strict(
                {n: number_label(n) for n in numbers}, default=None, return_dtype=pl.String
            ),
        )
    ).to_series()
    labels = written.replace(label_texts(count_texts(written)))
    common = _common(labels, given["owner"])
    if labels.is_in(common).sum() < COMMON_SHARE * len(labels):
        return None
    item = with_categories(item, common)
    codes = [item.categories.index(label) for label in common]
    flags = tuple(f"had:{code}" for code in sorted(codes[:MOST_FLAGGED]))
    summaries = () if item.timeless else (*flags, "count", "age")
    return replace(item, centre=float(codes[0]), summaries=summaries)


def _common(texts: pl.Series, owners: pl.Series) -> list[str]:
    """Those that enough patients had to be kept in a model, commonest first."""
    pairs = pl.DataFrame({"text": texts, "owner": owners}).unique()
    return [
        text for text, patients in count_texts(pairs["text"]).items() if patients >= FEWEST_ROWS
    ]
