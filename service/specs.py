"""Requests, in core's terms."""

from collections.abc import Sequence

from core.arrays import Json
from core.ranking.metrics import Metric
from core.risk.rules import Rule
from core.risk.spec import About, BandSettings, ColumnMeaning
from core.tables.table import Exclusion
from schemas import cohorts
from schemas.common import plain_fields
from schemas.risk import CohortJob


def exclusions(rules: Sequence[cohorts.Exclusion]) -> tuple[Exclusion, ...]:
    return tuple(Exclusion(**plain_fields(rule)) for rule in rules)


def stored_exclusions(rules: Sequence[Json]) -> tuple[Exclusion, ...]:
    """From a job's request as the database has it."""
    return exclusions([cohorts.Exclusion.model_validate(rule) for rule in rules])


def rules(given: Sequence[cohorts.Rule]) -> tuple[Rule, ...]:
    return tuple(Rule(**plain_fields(rule)) for rule in given)


def rule_fields(rule: Rule) -> Json:
    """A rule as a request would give it."""
    fields = dict(vars(rule))
    return {"in": fields.pop("values")} | fields


def band_settings(request: cohorts.BandSettings) -> BandSettings:
    return BandSettings(request.low_risk_rate, request.high_risk_share, rules(request.rules))


def meanings(about: cohorts.About, columns: dict[str, cohorts.ColumnMeaning]) -> Json:
    return {
        "about": About(**plain_fields(about)),
        "columns": {name: ColumnMeaning(**plain_fields(item)) for name, item in columns.items()},
    }


def cohort_fields(request: CohortJob) -> Json:
    converted = {"dataset", "timeline", "exclude", "metric", "lowest_risk_fraction"}
    return plain_fields(request, *CohortJob.model_fields.keys() - converted) | {
        "exclude": exclusions(request.exclude),
        "metric": Metric(request.metric, request.lowest_risk_fraction),
    }
