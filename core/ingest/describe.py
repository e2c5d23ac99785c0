"""A stored column's type, profile and open question, judged from all of its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from core.cells.categories import count_texts, label_texts
from core.cells.columns import Column, Profile
from core.cells.dates import date_label, read_date
from core.cells.numerals import is_censored, missing_numbers, read_number
from core.cells.options import ColumnType
from core.cells.sentinels import find_sentinels
from core.cells.text import counted, number_label, quote, quote_some
from core.errors import InputError
from core.ingest.spreads import Spreads
from core.reading.survey import INFINITE, Storage, Survey

MOST_CATEGORIES = 1_000
SCALE_POINTS = 12  # a column with no more whole numbers than this may be a scale, such as 1, 2, 3+
JUDGED = 5_000  # the distinct texts that a column is judged by
TOP = 10
SERIAL_DATES = 32_874, 51_136  # how spreadsheets count the days from 1990 to 2040

_CODE = re.compile(r"[A-Za-z]{1,4}[-_]?[0-9][\w.-]*|[0-9]+[A-Z][0-9]*")  # diagnosis V57, bed 11F
_LONG_CODE = re.compile(r"[A-Z]{0,3}[0-9]{5,}[A-Z]?")
_WITH_UNIT = re.compile(r"([$€£]?) ?[-+]?[0-9][0-9.,' ]*?(?: ?([^\W\d_][^\s]*|[%‰€$£°+]\w?))?")
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def describe_measures(
    spreads: Spreads, rows: int, survey: Survey, storage: Storage, notes: list[str]
) -> Column:
    """A column that is stored as numbers or dates. What was guessed is added to `notes`."""
    missing, ordered = spreads.missing(survey.name), spreads.ordered(survey.name)
    quantiles = tuple(np.quantile(ordered, np.linspace(0, 1, 5)).tolist() if len(ordered) else ())
    profile = Profile(missing / rows, quantiles)
    column = Column(survey.name, storage.kind, missing, survey.spelling, profile)
    if storage.kind == "date":
        labels = tuple(date_label(round(moment, -6)) for moment in map(int, quantiles))
        column = replace(column, profile=replace(profile, quantiles=labels))
        return _dates(column, survey, storage.convention, notes)
    if quantiles and SERIAL_DATES[0] <= quantiles[0] < quantiles[-1] <= SERIAL_DATES[1]:
        notes.append(f"Read {quote(column.name)} as numbers; they may be a spreadsheet's dates.")
    if codes := survey.decimal_code if survey.options.type is None else ():
        notes.append(
            f"Read {quote(column.name)} as numbers, though it has {quote_some(codes)}."
            " If these are codes, list it under `categorical`, which keeps them as written."
        )
    if sentinels := find_sentinels(ordered, missing_numbers(survey.options.keep)):
        others = ordered[~np.isin(ordered, sentinels)]
        question = _sentinel_question(column.name, sentinels, others[0], others[-1])
        column = replace(column, unsettled=question, sentinels=sentinels)
        notes.append(question)
    return _numbers(replace(column, verbatim=survey.verbatim), survey, storage.convention, notes)


def describe_texts(values: pl.Series, survey: Survey, notes: list[str]) -> Column:
    """A column that is stored as it was written."""
    missing = values.null_count()
    column = Column(survey.name, "text", missing, survey.spelling, Profile(missing / len(values)))
    column = _texts(column, values, survey, notes)
    if column.unsettled:
        notes.append(column.unsettled)
    return column


def _numbers(column: Column, survey: Survey, mark: str | None, notes: list[str]) -> Column:
    name, marks = quote(column.name), survey.marks | ({mark} if mark else set())
    apart = [cell for written, cell in survey.two_ways.items() if written != mark]
    thousands = survey.grouped or bool(apart)
    if len(marks) > 1:
        notes.append(f"{name} has both decimal points and decimal commas; read each as written.")
    elif apart:
        whole = re.sub("[.,]", "", apart[0])
        notes.append(f"{name} sets thousands apart: read {quote(apart[0])} as {quote(whole)}.")
    elif thousands or marks == {","}:
        notes.append(f"{name} has {'thousands separators' if thousands else 'decimal commas'}.")
    decimal = mark or (min(marks) if len(marks) == 1 else None)
    spelling = replace(
        column.spelling,
        missing=(*column.spelling.missing, *sorted(filter(INFINITE.fullmatch, survey.tokens))),
        decimal=decimal if thousands or decimal == "," else None,
        thousands=thousands,
    )
    guessed = bool(survey.two_ways) and mark != survey.options.decimal
    return replace(column, spelling=spelling, guessed=guessed)


def _dates(column: Column, survey: Survey, order: str | None, notes: list[str]) -> Column:
    name = quote(column.name)
    if len(survey.orders or ()) > 1:  # every date, such as 01/01/2024, is the same either way
        order = None
    if order and not survey.options.date_order:
        notes.append(f"{name} has dates with the {_ORDERS[order]}.")
    if survey.short_years:
        first, *_, last = (str(label)[:4] for label in column.profile.quantiles)
        notes.append(f"{name} has two-digit years; its dates were read as {first} to {last}.")
    if survey.zoned:
        notes.append(f"{name} has times with a zone, converted to UTC.")
    guessed = bool(survey.two_dates) and not survey.options.date_order
    return replace(column, spelling=replace(column.spelling, date_order=order), guessed=guessed)


def _texts(column: Column, values: pl.Series, survey: Survey, notes: list[str]) -> Column:
    name, declared = quote(column.name), survey.options.type
    if survey.numbers and not survey.is_codes:
        cell = next(iter(survey.two_ways.values()))
        question = (
            f"Column {name} has cells such as {_cited(values, [cell])}, in which the mark could "
            'be a decimal one or set thousands apart. Reread with `decimal` as "." or ",".'
        )
        return replace(column, type="number", unsettled=question)
    if survey.dates and not survey.numbers:
        return replace(column, type="date", unsettled=_date_question(values, survey))

    present = values.drop_nulls()
    many = present.gather_every(1 + len(present) // 100_000).n_unique() > JUDGED
    if many and declared != "category":  # judged by a sample, with words even if they are rare
        words = present.filter(present.cast(pl.Float64, strict=False).is_null())
        present = pl.concat([present.head(JUDGED), words.tail(JUDGED // 10)])
    counts = count_texts(present)
    if survey.numbers:
        notes.append(
            f"Kept {name} as written, since {quote(survey.code or '')} looks like a code. "
            "If it is a quantity, reread with its `type` as number."
        )
    elif declared in (None, "number", "date") and (
        unsettled := _as_unsettled(column, values, counts, survey)
    ):
        if declared and not survey.options.inherited.type:
            raise InputError("unsettled_column", unsettled.unsettled or "")
        return unsettled

    labels = label_texts(counts)
    totals = Counter[str]()
    for text, count in counts.items():
        totals[labels[text]] += count
    others = [label for label in totals if not read_number(label)]
    if declared is None and others and len(totals) - len(others) > max(1, len(others) // 10):
        notes.append(f"Kept {name} as written: it has numbers, but also {quote_some(others, 3)}.")
    most = 30 if survey.numbers else max(50, min(MOST_CATEGORIES, len(present) // 2))
    if declared == "text" or (declared is None and (many or len(totals) > most)):
        return column
    variants = tuple((text, label) for text, label in labels.items() if text != label)
    if variants:
        merged = ", ".join(f"{quote(text)} as {quote(label)}" for text, label in variants[:3])
        notes.append(f"{name} spells some categories in several ways; read {merged}.")
    profile = replace(column.profile, distinct=len(totals), top=tuple(totals.most_common(TOP)))
    return replace(column, type="category", profile=profile, variants=variants)


def _sentinel_question(name: str, sentinels: tuple[float, ...], low: float, high: float) -> str:
    codes = " and ".join(map(number_label, sentinels))
    them = "it" if len(sentinels) == 1 else "each"
    return (
        f"Column {quote(name)} has cells of {codes}, apart from its other values of {low:.6g} to "
        f"{high:.6g}. Reread with {them} among the column's `missing` tokens if it means not "
        "measured, or under its `keep` if it is a real value."
    )


def _date_question(values: pl.Series, survey: Survey) -> str:
    name = quote(survey.name)
    if survey.orders:
        orders = " or ".join(sorted(survey.orders))
        return (
            f"Column {name} has dates such as {quote(survey.two_dates or '')}, whose day and month "
            f"cannot be told apart. Reread with `date_order` as {orders}."
        )
    order = survey.options.date_order
    misfits: dict[str, str] = {}  # by an order, the first cell that rules it out
    for text in values.drop_nulls().unique(maintain_order=True):
        readings = read_date(text)
        for wanted in [order] if order else ["dmy", "mdy"]:
            if not readings.keys() & {"", wanted}:
                misfits.setdefault(wanted, text)
    cells = _cited(values, dict.fromkeys(misfits.values()))
    if order:
        return (
            f"Column {name} has dates that are not {order}: {cells}. Correct them or `date_order`."
        )
    return f"Column {name} has dates in different orders: {cells}. Correct the file."


def _as_unsettled(
    column: Column, values: pl.Series, counts: dict[str, int], survey: Survey
) -> Column | None:
    """The column marked unsettled, if it is numbers or dates with other text among them."""
    declared, spelling = survey.options.type, survey.spelling
    numbers = {text: count for text, count in counts.items() if read_number(text, spelling)}
    dates = {text: count for text, count in counts.items() if read_date(text)}
    if declared is None:  # 20240131 is a number
        dates = {text: count for text, count in dates.items() if not text[:8].isdecimal()}
    kind: ColumnType = declared or ("date" if len(dates) > len(numbers) else "number")
    fitting = dates if kind == "date" else numbers
    words = {text: count for text, count in counts.items() if text not in fitting}
    unit = _shared_unit(words) if kind == "number" else None
    if not words or not (declared or _are_strays(words, fitting, unit, kind)):
        return None

    fixes = ["those that mean no value among its `missing` tokens"]
    if kind == "number" and any(map(is_censored, words)):
        fixes.insert(0, "its `censored` as limit (<5 is 5) or half (<5 is 2.5)")
    if unit:
        fixes.insert(0, f"its `unit` as {quote(unit)}")
    count = int(values.is_in(list(words)).sum())
    least = "at least " if sum(counts.values()) != len(values) - values.null_count() else ""
    others = least + counted(count, "other cell")
    question = (
        f"Column {quote(column.name)} holds {kind}s, but also {others}: "
        f"{_cited(values, words)}. Correct the file, or reread with {', or '.join(fixes)}, "
        "or its `type` as category."
    )
    profile = replace(column.profile, top=tuple(words.items())[: 5 * TOP])
    return replace(column, type=kind, profile=profile, unsettled=question)


def _are_strays(
    words: dict[str, int], fitting: dict[str, int], unit: str | None, kind: ColumnType
) -> bool:
    """Whether `words` are stray text in a column of numbers or dates, and not its categories."""
    near = {text: n for text, n in words.items() if unit or is_censored(text)}
    values, cells = fitting | near, sum(words.values()) + sum(fitting.values())
    if not fitting and (not unit or len(values) <= SCALE_POINTS <= cells // 2 or len(values) < 4):
        return False  # bands such as <30 and >30, or a few doses
    if kind == "number":
        codes = sum(bool(_CODE.fullmatch(text)) for text in words)
        if codes >= 3 and 2 * codes > len(words) and not unit:
            return False
        if all(map(_LONG_CODE.fullmatch, words)) and all(map(str.isdecimal, fitting)):
            return False
        scale = len(values) <= SCALE_POINTS and all(len(text) <= 2 for text in fitting)
        if scale and cells >= 3 * (len(words) + len(fitting)):
            # A common word is a point of the scale, such as 3+. A rare one is a typing error.
            common = sum(words.values()) >= max(5, 0.02 * cells)
            return not common and len(fitting) > len(words)
    others = len(words) - len(near)
    return 2 * sum(values.values()) > cells or len(values) > max(others, 1)


def _shared_unit(words: Iterable[str]) -> str | None:
    """The unit, if every one of `words` is a number with the same unit."""
    units = set()
    for text in words:
        match = _WITH_UNIT.fullmatch(text) if len(text) < 50 else None
        units.add(match and (match[1] or match[2]))
    return units.pop() if len(units) == 1 else None


def _cited(values: pl.Series, texts: Iterable[str]) -> str:
    """The first few texts, each with the first row that has it."""
    shown = list(islice(texts, 6))
    cited = [f"{quote(text)} (row {(values.index_of(text) or 0) + 1})" for text in shown[:5]]
    return ", ".join(cited) + (" and more" if len(shown) > 5 else "")
