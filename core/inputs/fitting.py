"""A cohort's inputs, flat and timed, and the extra tasks that its later readings give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded
from core.cells.columns import nearest, unknown_column
from core.cells.text import list_some, name_key, quote, quote_some
from core.errors import InputError
from core.inputs.description import code_table, coded, describe_inputs, widened
from core.inputs.histories import Histories, SeriesCoder
from core.inputs.kinds.base import Input
from core.inputs.kinds.series import Series
from core.inputs.series_doubts import count_present, most_repeated
from core.inputs.series_fitting import Declared, fit_series
from core.inputs.text_fitting import check_texts, fit_texts
from core.privacy import FEWEST_ROWS
from core.tables.table import Table
from core.timeline.checks import Extents, check_timelines
from core.timeline.recipe import Recipe
from core.timeline.sample import Samples, sample_names
from core.timeline.stored import StoredTimelines, read_stored
from core.timeline.summaries import Summarised, foresee
from core.timeline.windows import NEARLY_ALL, STRAYS, fit_recipe, rounded_down

RARE_SHARE = 0.005  # of the patients, below which a name is left out
MOST_NAMES = 200
MOST_TASK_NAMES = 48
TASK_SHARE = 0.05  # of the patients, who must have a later reading for a name to teach
LEFT_OUT = {
    "rare": "too few patients had them by the decision",
    "free_text": "they hold free text",
    "no_times": "they have no times",
    "too_many": f"a model takes only the {MOST_NAMES} commonest names",
}


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str  # rare, free_text, no_times, not_in_use or too_many
    patients: int  # among those sampled


@dataclass(frozen=True)
class FittedTimeline:
    future: Coded
    future_names: tuple[str, ...]  # each of which gives one or two of the tasks
    left_out: tuple[LeftOut, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class FittedInputs:
    inputs: tuple[Input, ...]  # the columns, and then the series
    coded: Coded
    timeline: FittedTimeline | None = None


def fit_inputs(table: Table, names: Sequence[str], declared: Declared) -> FittedInputs:
    """Only what was known by each decision shapes the inputs."""
    check_texts(table, names, declared)
    plain = [name for name in names if name not in declared.texts]
    flat = describe_inputs(table, plain, declared.categorical, declared.plausible, declared.words)
    own = code_table(flat, table)
    if declared.texts:
        by_name = {item.name: item for item in flat} | fit_texts(table, declared, own.values)
        flat = tuple(by_name[name] for name in names)
        own = code_table(flat, table)
    if not table.readings:
        for name in declared.names:
            table.column(name)
        return FittedInputs(flat, own)
    stored = read_stored(table)
    extents = Extents.of(stored)
    cautions, samples = check_timelines(stored, extents), sample_names(stored)
    series, left_out = _choose(samples, stored, fit_recipe(stored, extents), declared)
    _check_declared(declared, table, stored)
    measured = {name_key(item.name) for item in series if not item.always_known}
    recipe = fit_recipe(stored, Extents.of(stored, measured) if measured else extents)
    series = [replace(item, recipe=recipe) for item in series]
    taught = _taught(samples, series, recipe, declared)

    coder = SeriesCoder([*series, *(item for item in taught if item not in series)])
    histories = coder.code(stored.timelines)
    values, latest, further = widened(own.values, len(flat), series)
    found = SeriesCoder(series).summarise(histories, latest, further)
    recipe = replace(recipe, needs_history=_needs_history(series, found))
    shares = np.isnan(latest).mean(axis=0).tolist()
    timed = (
        replace(item, missing_share=share, recipe=recipe)
        for item, share in zip(series, shares, strict=True)
    )
    inputs = (*flat, *timed)
    timeline = FittedTimeline(
        _future(coder, histories, taught),
        tuple(item.name for item in taught),
        left_out,
        tuple(cautions),
    )
    return FittedInputs(inputs, coded(inputs, values), timeline)


def among_themselves(series: Sequence[Series], table: Table) -> list[Series]:
    """Some of a cohort's series, which ask of a case only what the cohort had of them alone."""
    coder = SeriesCoder(series)
    _, latest, further = widened(np.empty((len(table), 0)), 0, series)
    found = coder.summarise(coder.code(coder.stored(table)), latest, further)
    lengths, had = found.lengths[~np.isnan(found.lengths)], count_present(series, latest) > 0
    recipe = replace(
        coder.recipe,
        shortest=rounded_down(float(np.quantile(lengths, STRAYS))) if len(lengths) else 0.0,
        needs_readings=bool(had.mean() >= NEARLY_ALL),
        needs_history=_needs_history(series, found),
    )
    return [replace(item, recipe=recipe) for item in series]


def submission_cautions(timeline: FittedTimeline | None) -> list[str]:
    """For whoever submits the job. Unlike a report, these may name what a few patients had."""
    if timeline is None:
        return []
    cautions = list(timeline.cautions)
    for reason, words in LEFT_OUT.items():
        if names := [item.name for item in timeline.left_out if item.reason == reason]:
            cautions.append(f"Left out, since {words}: {list_some(names, 30, quote)}.")
    return cautions


def _needs_history(series: Sequence[Series], found: Summarised) -> bool:
    repeats = most_repeated(series, found)
    return bool((repeats > 1).sum() >= max(1, NEARLY_ALL * (repeats > 0).sum()))


def _choose(
    samples: Samples, stored: StoredTimelines, recipe: Recipe, declared: Declared
) -> tuple[list[Series], tuple[LeftOut, ...]]:
    allowed, fewest = _allowed(stored), max(FEWEST_ROWS, RARE_SHARE * samples.patients)
    series: list[Series] = []
    left_out = [LeftOut(sample.name, "no_times", sample.patients) for sample in samples.untimed]
    for sample in samples.known:
        reason = None
        if name_key(sample.name) not in allowed:
            reason = "not_in_use"
        elif sample.patients < fewest:
            reason = "rare"
        elif len(series) == MOST_NAMES:
            reason = "too_many"
        elif item := fit_series(sample, recipe, declared):
            series.append(item)
        else:
            reason = "free_text"
        left_out += [LeftOut(sample.name, reason, sample.patients)] if reason else []
    if not series:
        raise InputError(
            "no_readings",
            f"No name was known by the decision for at least {fewest:.0f} patients, other than as"
            " free text. Check `name`, `value`, `decision` and `use`.",
        )
    return sorted(series, key=lambda item: item.name), tuple(left_out)


def _allowed(stored: StoredTimelines) -> set[str]:
    """The keys of the names that may become inputs: those that no table's `use` holds back."""
    barred = set()
    for source, names in zip(stored.sources, stored.names, strict=True):
        if source.spec.use is not None:
            _check_use(source.spec.use, names)
            barred |= set(map(name_key, names)) - set(map(name_key, source.spec.use))
    return set(map(name_key, stored.timelines.readings.names)) - barred


def _check_declared(declared: Declared, table: Table, stored: StoredTimelines) -> None:
    columns = [column.name for column in table.columns]
    for name in declared.names:
        if name not in columns and name not in stored.timelines.readings.names:
            raise unknown_column(name, [*columns, *stored.timelines.readings.names[:5000]])


def _check_use(wanted: Sequence[str], names: Sequence[str]) -> None:
    keys = set(map(name_key, names))
    if unknown := [name for name in wanted if name_key(name) not in keys]:
        near = nearest(unknown[0], names[:5000])
        hint = f" Did you mean {quote(near)}?" if near else ""
        raise InputError(
            "unknown_reading",
            f"`use` lists {quote_some(unknown)}, which no reading is named.{hint}",
        )


def _taught(
    samples: Samples, series: Sequence[Series], recipe: Recipe, declared: Declared
) -> list[Series]:
    """The names whose later readings are extra tasks, whether or not they are inputs."""
    inputs = {name_key(item.name): item for item in series}
    fewest = max(FEWEST_ROWS, TASK_SHARE * samples.patients)
    common = [sample for sample in samples.later if sample.patients >= fewest]
    found = (
        inputs.get(name_key(sample.name)) or fit_series(sample, recipe, declared)
        for sample in common[:MOST_TASK_NAMES]
    )
    return sorted(filter(None, found), key=lambda item: item.name)


def _future(coder: SeriesCoder, histories: Histories, taught: Sequence[Series]) -> Coded:
    hours = coder.recipe.clock.hours_per_tick
    means, lasts = foresee(
        histories.history, histories.owners, histories.decisions, hours, coder.plan
    )
    columns, levels = [np.empty((len(means), 0))], []
    for item in taught:
        place = coder.place(item.name)
        tasks = item.tasks(means[:, place], lasts[:, place])
        columns += tasks
        levels += [len(item.categories)] * len(tasks)
    return Coded(np.column_stack(columns), tuple(levels))
