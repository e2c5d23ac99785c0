"""Whether a model in use needs attention. Each alarm is a sentence with no patient's data in it.

Each test has a chance of a false alarm in a year, however often it looks. They add up to 4.5%.
An alarm that is already open needs less evidence to stay so, or it would come and go.
"""

import math
from collections.abc import Collection
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import logit, ndtri

from core.arrays import Floats, Ints
from core.cells.text import list_some
from core.evidence.discrimination import Ordering
from core.evidence.intervals import TAIL, Interval
from core.inputs.batch import Cases
from core.monitoring.patients import Judged, had_event
from core.monitoring.sequential import log_evidence, longest_credible_gap, shifted
from core.risk import drift
from core.risk.follow_up import DAYS
from core.risk.model import RiskModel
from core.risk.outcome import has_enough
from core.timeline.clock import duration

FALSE_ALARMS = {
    "drift": 0.01,
    "too_many": 0.01,
    "too_few": 0.005,
    "ranking": 0.005,
    "low_band": 0.01,
    "quiet": 0.005,
}
STAYS_OPEN = 0.05  # the chance in one look
YEAR, MONTHS = timedelta(days=365), 12

DRIFT_PATIENTS, DRIFT_WINDOW = 300, timedelta(days=28)  # the latest, at most
# No model is calibrated exactly. Less is tolerated of the worse fault, which is to understate risk.
LEAST_ODDS, MOST_ODDS = 0.8, 1.15  # of the event, over those predicted
FURTHER_ODDS = (1.2, 1.6, 2.5)  # the changes that the tests are most sensitive to
RANKING_MONTHS = 3
QUIET_HISTORY, FEWEST_DAYS, FEWEST_GAPS = timedelta(weeks=8), 14, 13


def latest_patients(patients: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Those on whom drift is judged."""
    return patients.filter(pl.col("at") >= now - DRIFT_WINDOW).tail(DRIFT_PATIENTS)


def drift_alarm(model: RiskModel, latest: Cases, span: timedelta, is_open: bool) -> str | None:
    """`latest` are the last patients, who came within `span` of each other."""
    if len(latest) < drift.FEWEST_PATIENTS:
        return None
    # Only a new patient makes a new look.
    looks = len(latest) * (YEAR / max(span, timedelta(hours=1)))
    error = STAYS_OPEN if is_open else FALSE_ALARMS["drift"] / looks
    counts = drift.Counter(model).count(latest, model.assess(latest)).counts
    found = drift.compare(model, [counts], error)
    statuses = ("shifted", "drifted") if is_open else ("drifted",)
    dates = {item.name for item in model.inputs if item.moves_on}
    labels = [
        entry["label"]
        for entry in found["inputs"]
        if entry["status"] in statuses and entry["column"] not in dates
    ]
    if not labels and found["score"] and found["score"]["status"] in statuses:
        labels = ["the score"]
    if not labels:
        return None
    return (
        f"The last {len(latest)} patients are unlike training's in {list_some(labels, 10)}. Check"
        " the units, the coding and what is missing; `wardrank models drift` has the details."
    )


def outcome_alarms(
    model: RiskModel,
    patients: pl.DataFrame,
    judged: Judged | None,
    validated: Interval,
    now: datetime,
    open_kinds: Collection[str],
) -> dict[str, str | None]:
    """`decay` and `low_band`, from the last year. `judged` is None until a month has matured.

    Too many events can be shown before then, since those still to come can only add to them.
    """
    this_month = MONTHS * now.year + now.month - 1
    at = patients["at"].dt
    months = (MONTHS * at.year().cast(pl.Int64) + at.month() - 1).to_numpy()
    matured = patients["matured"].to_numpy()
    is_recent = months > months[matured].max(initial=0)
    counts = (matured | is_recent) & (months > this_month - _months_back(model))
    events, known = had_event(patients, model.outcome), np.zeros(len(patients), dtype=bool)
    if judged:
        known[judged.places] = judged.validation.target.known

    def passed(test: str, kind: str, rows: np.ndarray, limit: Floats, sign: int) -> str | None:
        """Since which month there have been too many events, or too few."""
        odds = [ratio**sign for ratio in FURTHER_ODDS]
        rows = rows & counts
        recent = int(is_recent[rows].sum())
        evidence, start = log_evidence(events[rows], limit[rows], months[rows], odds, recent)
        error = STAYS_OPEN if kind in open_kinds else FALSE_ALARMS[test] / MONTHS
        year, month = divmod(start, MONTHS)
        return f"{year}-{month + 1:02}" if evidence >= -math.log(error) else None

    # An outcome that is not known is counted in whichever way speaks against an alarm.
    probability, decay = patients["probability"].to_numpy(), []
    has_one = ~np.isnan(probability)
    if since := passed("too_many", "decay", has_one, shifted(probability, MOST_ODDS), 1):
        decay.append(f"Since {since} there have been more events than the model predicts.")
    floor = shifted(probability, LEAST_ODDS)
    if since := passed("too_few", "decay", has_one & known, floor, -1):
        decay.append(
            f"Since {since} there have been fewer events than the model predicts, which acting on"
            " its scores can also cause."
        )
    error = STAYS_OPEN if "decay" in open_kinds else FALSE_ALARMS["ranking"] / MONTHS
    if judged and (
        area := _fallen_auroc(judged, months[judged.places], this_month, validated, error)
    ):
        decay.append(f"Its AUROC has fallen to {area:.2f}, from {validated['estimate']:.2f}.")
    low_band, rate = None, model.bands.settings.low_risk_rate
    is_low, limit = (patients["band"] == "low").to_numpy(), np.full(len(patients), rate or 0.0)
    if rate and (since := passed("low_band", "low_band", is_low, limit, 1)):
        low_band = (
            f"Since {since} more than {100 * rate:g}% of those called low have had the event."
        )
    return {"decay": " ".join(decay) or None, "low_band": low_band}


def quiet_alarm(ages: Floats, most_hours: float | None) -> str | None:
    """`ages` are the hours since each request that brought a new decision, in rising order."""
    if not len(ages):
        return None
    if most_hours is None:
        gaps, days = np.diff(ages), (ages[-1] - ages[0]) / 24
        if len(gaps) < FEWEST_GAPS or days < FEWEST_DAYS:
            return None
        gaps_a_year = len(gaps) * YEAR.days / days
        most_hours = longest_credible_gap(gaps, FALSE_ALARMS["quiet"] / gaps_a_year)
    if ages[0] <= most_hours:
        return None
    return f"There has been no new decision for {duration(float(ages[0]))}. Check the feed."


def _months_back(model: RiskModel) -> float:
    """A year, and the time that an outcome takes."""
    follow_up = model.outcome.follow_up
    horizon = follow_up.horizons[0] * DAYS[follow_up.unit] / DAYS["months"] if follow_up else 0
    return MONTHS + 1 + horizon


def _fallen_auroc(
    judged: Judged, months: Ints, this_month: int, validated: Interval, error: float
) -> float | None:
    """That of the last few whole months, if it is below all that validation found credible."""
    last = np.unique(months[months < this_month])[-RANKING_MONTHS:]
    # The undetermined are left out: their scores were never vouched for, and drift shows why.
    rows = np.flatnonzero(np.isin(months, last) & judged.validation.determined)
    if not len(rows) or not has_enough(judged.validation.target.take(rows)):
        return None
    validation, sampling = judged.validation, judged.validation.sampling.take(rows)
    ordering = Ordering(
        validation.outcome[rows], validation.score[rows], sampling.weights(len(rows))
    )
    area = sampling.around(ordering.auroc(), "logit")
    if not 0 < area["estimate"] < area["high"] < 1:
        return None
    spread = (logit(area["high"]) - logit(area["estimate"])) / ndtri(1 - TAIL)
    highest = logit(area["estimate"]) + ndtri(1 - error) * spread
    return float(area["estimate"]) if highest < logit(validated["low"]) else None
