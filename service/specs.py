"""Converts between the API's request models and core's dataclasses."""

from collections.abc import Sequence

from core.arrays import Json
from core.ranking.metrics import Metric
from core.risk.rules import Rule
from core.risk.spec import About, BandSettings, Baseline, ColumnMeaning, RiskSpec
from core.tables.table import Exclusion
from schemas import cohorts
from schemas.common import plain_fields
from schemas.risk import CohortJob


def exclusions(rules: Sequence[cohorts.Exclusion]) -> tuple[Exclusion, ...]:
    return tuple(Exclusion(**plain_fields(rule)) for rule in rules)


def stored_exclusions(rules: Sequence[Json]) -> tuple[Exclusion, ...]:
    """From a job's request as the database has it."""
    return exclusions([cohorts.Exclusion.model_validate(rule) for rule in rules])


def stored_timeline(request: Json) -> list[cohorts.Timeline]:
    """From a job's request as the database has it."""
    return cohorts.CohortRows(timeline=request.get("timeline")).timelines


def identifier_columns(request: Json) -> list[str | None]:
    """Those that a stored job says name its patients."""
    keys = [item.key for item in stored_timeline(request)]
    return [request.get("id_column"), request.get("group_column"), *keys]


def rules(given: Sequence[cohorts.Rule]) -> tuple[Rule, ...]:
    return tuple(Rule(**plain_fields(rule)) for rule in given)


def public_rule(rule: Rule) -> cohorts.Rule:
    """A rule as a request would give it."""
    fields = dict(vars(rule))
    return cohorts.Rule.model_validate({"in": fields.pop("values")} | fields)


def band_settings(request: cohorts.BandSettings) -> BandSettings:
    return BandSettings(
        **plain_fields(request, *cohorts.BandCuts.model_fields), rules=rules(request.rules)
    )


def baselines(given: Sequence[cohorts.Baseline]) -> tuple[Baseline, ...]:
    return tuple(Baseline(**plain_fields(baseline)) for baseline in given)


def about(request: cohorts.About) -> About:
    return About(**plain_fields(request))


def meanings(columns: dict[str, cohorts.ColumnMeaning]) -> dict[str, ColumnMeaning]:
    return {name: ColumnMeaning(**plain_fields(item)) for name, item in columns.items()}


def cohort_spec(request: CohortJob) -> RiskSpec:
    """The fields that `risk` and `study` jobs share. The rest have their defaults."""
    converted = {"dataset", "timeline", "exclude", "metric", "lowest_risk_fraction"}
    return RiskSpec(
        **plain_fields(request, *CohortJob.model_fields.keys() - converted),
        exclude=exclusions(request.exclude),
        metric=Metric(request.metric, request.lowest_risk_fraction),
    )
