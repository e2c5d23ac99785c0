"""A simulated year on a ward, checked for alerts at the end of each day.

Deaths are known within 30 days, survivals on the 30th, and 3% of outcomes never.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import expit, logit

from core.errors import InputError
from core.monitoring import alarms
from core.monitoring.patients import judge, settled, with_maturity
from core.risk.bands import BANDS
from tests.core.risk.wards import INPUTS, cases_of, simulate

START = datetime(2027, 1, 1, tzinfo=UTC)
DAYS, OUTCOME_DAYS, LOST = 365, 30, 0.03


def arrivals(random, a_day):
    """In days. Nights and weekends are quieter."""
    days = np.sort(random.uniform(0, DAYS, random.poisson(1.75 * a_day * DAYS)))
    share = np.where(days % 1 < 1 / 3, 0.2, 0.9) * np.where(days % 7 >= 5, 0.5, 1)
    return days[random.random(len(days)) < share]


def year(seed, a_day=20, fahrenheit=None, shift=None):
    """`fahrenheit` says of the days which are, and `shift` by how much their log odds moved."""
    random = np.random.default_rng([seed, 1])
    days = arrivals(random, a_day)
    frame = simulate(len(days), seed)
    risk = expit(logit(frame["risk"].to_numpy()) + (shift(days) if shift else 0))
    died = random.random(len(days)) < risk
    delay = np.where(died, random.uniform(0, OUTCOME_DAYS, len(days)), OUTCOME_DAYS)
    temp = frame["temp"].to_numpy()
    return frame.with_columns(
        day=days,
        died=died.astype(int),
        known=np.where(random.random(len(days)) < LOST, np.inf, days + delay),
        temp=np.where(fahrenheit(days), temp * 1.8 + 32, temp) if fahrenheit else temp,
    )


def replay(trained, frame, scratch):
    """Each day's open alerts."""
    model, validated = trained.model, trained.report["auroc"]
    inputs = frame.select(INPUTS).to_dicts()
    found = model.assess(cases_of(model, inputs))
    everyone = frame.select(
        "day",
        "known",
        "died",
        place=pl.int_range(pl.len()),
        at=START + pl.duration(seconds=pl.col("day") * 86_400),
        score=found.score,
        probability=pl.Series(found.probability, nan_to_null=True),
        band=np.take(BANDS, found.band),
    )
    history, is_open, judged, judged_before = [], {}, None, -1
    for day in range(1, DAYS + 1):
        now = START + timedelta(days=day)
        so_far = everyone.filter(pl.col("day") < day).with_columns(
            outcome=pl.when(pl.col("known") < day).then(pl.col("died").cast(pl.String))
        )
        patients = with_maturity(so_far, model.outcome, 0.9)
        latest = alarms.latest_patients(patients, now)
        cases = cases_of(model, [inputs[place] for place in latest["place"]])
        span = latest["at"][-1] - latest["at"][0] if len(latest) else timedelta()
        is_open["drift"] = alarms.drift_alarm(model, cases, span, bool(is_open.get("drift")))
        if (count := len(settled(patients))) != judged_before:  # Otherwise nothing has changed.
            judged_before = count
            with suppress(InputError):
                judged = judge(patients, model.outcome, scratch)
        kinds = [kind for kind in is_open if is_open[kind]]
        is_open |= alarms.outcome_alarms(model, patients, judged, validated, now, kinds)
        is_open["quiet"] = quietest(frame["day"].to_numpy(), day)
        history.append({kind: message for kind, message in is_open.items() if message})
    return history


def quietest(days, day):
    """The alarm at the end of the longest silence that ended on this day."""
    today = np.flatnonzero((days[1:] >= day - 1) & (days[1:] < day))
    if not len(today):
        return None
    last = today[np.diff(days)[today].argmax()]
    earlier = days[: last + 1][days[: last + 1] >= days[last] - alarms.QUIET_HISTORY.days]
    return alarms.quiet_alarm(24 * (days[last + 1] - earlier[::-1]), None)


def days_open(history, kind):
    return [day for day, alerts in enumerate(history, 1) if kind in alerts]


def troubled_year(seed):
    """Temperatures are in Fahrenheit all March. From July the odds double every 90 days."""
    return year(
        seed,
        fahrenheit=lambda days: (days >= 59) & (days < 90),
        shift=lambda days: np.log(2) * (days - 181).clip(0) / 90,
    )
