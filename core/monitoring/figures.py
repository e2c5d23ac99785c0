"""The report's own figures on real decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from core.arrays import Flags, Ints, Json
from core.errors import InputError
from core.evidence.calibration import brier
from core.evidence.intervals import Interval, Sampling
from core.monitoring.patients import Judged, band_codes, judge
from core.privacy import FEWEST_ROWS
from core.risk.bands import BANDS, HIGH, LOW
from core.risk.model import RiskModel
from core.risk.outcome import has_enough
from core.risk.report.cohort import POOLED
from core.risk.report.comparisons import comparisons
from core.risk.report.performance import event_count, performance, subgroup_section
from core.risk.subgroups import Subgroups, divide

ACTING = (
    "Acting on a score changes outcomes. Where care prevents events among those flagged, a good"
    " model looks too pessimistic and ranks less well. Only a silent trial is free of this."
)


def version_figures(
    model: RiskModel,
    patients: pl.DataFrame,
    scratch: Path,
    fields: Mapping[str, Json],
    subgroups: Sequence[str],
) -> Json:
    """Overall, by month and by subgroup. `patients` and `fields` are as `judge` takes them."""
    judged, notes = _judged(model, patients, scratch, fields)
    months = [
        {"month": month, "matured": matured}
        | _period(model, patients, judged, (patients["month"] == month).to_numpy())
        for month, matured in patients.select("month", "matured").unique().sort("month").rows()
    ]
    if judged and (waiting := [entry["month"] for entry in months if not entry["matured"]]):
        notes.append(f"Not judged until more of their outcomes are in: {', '.join(waiting)}.")
    sections = []
    categorical = [item.name for item in model.inputs if not item.ordered]
    for name in subgroups if judged else ():
        assert judged
        try:
            sections.append(
                _subgroup(judged, divide(judged.table, name, categorical, model.columns))
            )
        except InputError as error:
            notes.append(f"Not divided by {name!r}. {error.detail}")
    whole = _period(model, patients, judged, np.ones(len(patients), dtype=bool))
    details = judged and performance(judged.validation, np.arange(len(judged.places)))
    return whole | {"months": months, "subgroups": sections, "details": details, "notes": notes}


def promised(model: RiskModel, report: Json) -> Json:
    """What the version's validation found."""
    bands = {entry["band"]: entry for entry in report["bands"]["table"]}
    return {
        "auroc": report["auroc"],
        "observed_expected": (report["calibration"] or {}).get("observed_expected"),
        "alert_rate": bands["high"]["share"],
        "low_risk_rate": model.bands.settings.low_risk_rate,
    }


def shadow_figures(model: RiskModel, pairs: pl.DataFrame, live: str, scratch: Path) -> Json:
    """`pairs` are the shadow's patients, with `live_score`, `live_probability` and `live_band`."""
    judged, notes = _judged(model, pairs, scratch, {})
    was, now = band_codes(pairs["live_band"]), band_codes(pairs["band"])
    moves = [
        {"live": BANDS[a], "shadow": BANDS[b], "patients": int(within.sum())}
        | _outcomes(judged, within)
        for a, b in np.ndindex(len(BANDS), len(BANDS))
        if (within := (was == a) & (now == b)).any()
    ]
    found = {
        "patients": len(pairs),
        "judged": len(judged.places) if judged else 0,
        "changed_band": int((was != now).sum()),
        "bands": moves,
        "notes": notes,
        "ranking": None,
        "brier_difference": None,
    }
    if judged:
        validation, theirs = judged.validation, judged.patients["live_probability"].to_numpy()
        scores = {live: judged.patients["live_score"].to_numpy()}
        (found["ranking"],) = comparisons(validation, scores)
        if has_enough(validation.target.take(both := validation.determined & ~np.isnan(theirs))):
            sampling, outcome = validation.sampling.take(both), validation.outcome[both]
            own, other = (
                brier(outcome, probability[both], sampling.weights(len(outcome)))
                for probability in (validation.probability, theirs)
            )
            found["brier_difference"] = sampling.around(own - other)
    return found


def _judged(
    model: RiskModel, patients: pl.DataFrame, scratch: Path, fields: Mapping[str, Json]
) -> tuple[Judged | None, list[str]]:
    try:
        judged = judge(patients, model.outcome, scratch, fields)
    except InputError as error:
        return None, [f"Not judged yet. {error.detail}"]
    if model.group_column and model.group_column in fields:  # A patient's visits are alike.
        # As they were written, since ids of several shapes would not settle into one type.
        ids = judged.table.written(model.group_column)
        alone = pl.int_range(len(ids), eager=True) + len(ids)
        groups = ids.rank("dense").cast(pl.Int64).fill_null(alone + 1).to_numpy()
        judged = replace(judged, validation=replace(judged.validation, groups=groups))
    return judged, []


def _period(model: RiskModel, patients: pl.DataFrame, judged: Judged | None, within: Flags) -> Json:
    band = band_codes(patients["band"])
    rows = np.flatnonzero(within[judged.places]) if judged else np.empty(0, dtype=np.int64)
    figures: Json = {}
    if judged and len(rows) and has_enough(judged.validation.target.take(rows)):
        figures = performance(judged.validation, rows)
    low = _outcomes(judged, within & (band == LOW))
    return {
        "patients": int(within.sum()),
        "cases": int((patients["outcome"].is_not_null().to_numpy() & within).sum()),
        "judged": len(rows),
        "auroc": figures.get("auroc"),
        "observed_expected": (figures.get("calibration") or {}).get("observed_expected"),
        "alert_rate": _alert_rate(band[within]),
        "low_band": low | {"promise": _promise(low, model.bands.settings.low_risk_rate)},
    }


def _subgroup(judged: Judged, parts: Subgroups) -> Json:
    """The report's section, with each level's alert rate."""
    band, section = judged.band, subgroup_section(judged.validation, parts, judged.band)
    names = np.array(parts.names)[parts.codes]
    is_pooled = ~np.isin(names, [level["value"] for level in section["levels"]])
    for level in section["levels"]:
        within = is_pooled if level["value"] == POOLED else names == level["value"]
        level["alert_rate"] = _alert_rate(band[within])
    return section


def _alert_rate(band: Ints) -> Interval | None:
    return Sampling().proportion(band == HIGH) if len(band) >= FEWEST_ROWS else None


def _outcomes(judged: Judged | None, within: Flags) -> Json:
    """Of those among `within` who are judged."""
    if judged is None:
        return {"rows": 0, "events": None, "event_rate": None}
    return event_count(judged.validation, within[judged.places])


def _promise(low: Json, rate: float | None) -> str | None:
    if rate is None or not (found := low["event_rate"]):
        return None
    return "kept" if found["high"] <= rate else "broken" if found["low"] > rate else "unclear"
