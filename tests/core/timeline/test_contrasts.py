"""Each kind of series says how some patients' readings differ from the others'."""

import numpy as np

from core.inputs.kinds.date import DateInput
from core.inputs.kinds.series import CategorySeries, EventSeries, NumberSeries

TIMED = {"recipe": None, "window": 24.0, "half_life": 6.0, "stale_after": 12.0}


def said(item, inside, others):
    return max(item.contrasts(np.column_stack(inside), np.column_stack(others))).text


def test_readings_are_told_by_the_summary_that_differs_most():
    pulse = NumberSeries("pulse", summaries=("count", "change"), **TIMED)
    latest, ones = np.arange(60.0, 100), np.ones(40)
    text = said(pulse, [latest, ones, 30 * ones], [latest, ones, -2 * ones + np.arange(40) % 3])
    assert text == "change of its readings, median 30, against -1"


def test_events_categories_and_dates_have_their_own_words():
    often, seldom = (np.arange(40) < 30) * 1.0, (np.arange(40) < 2) * 1.0
    drug = EventSeries("insulin", **TIMED)
    assert said(drug, [often], [seldom]) == "recorded in 75%, against fewer than 10 of 40"
    rhythm = CategorySeries("rhythm", categories=("fibrillation", "sinus"), **TIMED)
    text = said(rhythm, [seldom], [often])
    assert text == "latest reading, fibrillation in at least 31 of 40, against 25%"
    days = np.arange(40.0) // 10
    text = said(DateInput("seen"), [days + 365], [days])
    assert text == "median 1971-01-03, against 1970-01-03"
