"""`wardrank train`, `study` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli import arguments as take
from service.cli import jobs, red_flags
from service.cli import readings as timed
from service.cli.client import connect
from service.cli.output import AsJson, print_findings, print_json, print_table, say
from service.errors import SetupError
from wardrank import Client, Json

app = typer.Typer()

Outcome = Annotated[str | None, typer.Option(help="The column that says what happened.")]
Positive = Annotated[list[str] | None, take.listed("The outcome's values that are the event.")]
FollowUp = Annotated[str | None, typer.Option(help="The time to the event or the last contact.")]
FollowUpUnit = Annotated[str | None, typer.Option(help="hours, days, months or years.")]
Competing = Annotated[list[str] | None, take.listed("Outcomes that rule the event out.")]
Inputs = Annotated[list[str] | None, take.listed("The columns known at the decision.")]
ExtraTasks = Annotated[list[str] | None, take.listed("Columns known only later.")]
Categorical = Annotated[list[str] | None, take.listed("Number columns that are codes.")]
Texts = Annotated[list[str] | None, take.listed("Inputs to read as words.")]
GroupColumn = Annotated[str | None, typer.Option(help="Such as the patient, if one has many rows.")]
TimeColumn = Annotated[str | None, typer.Option(help="Validate on later rows.")]
Subgroups = Annotated[list[str] | None, take.listed("Columns to break the report down by.")]
Baselines = Annotated[
    list[str] | None, take.listed("Scores in use, with the riskier end: COLUMN=higher or =lower.")
]
Method = Annotated[str | None, typer.Option(help="The way to learn.")]
Options = Annotated[str | None, typer.Option(help="The method's options, as JSON.")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same result.")]


@app.command()
def train(
    dataset: take.DatasetArgument,
    model: Annotated[str | None, typer.Option(help="The name to give the model.")] = None,
    inputs: Inputs = None,
    outcome: Outcome = None,
    positive: Positive = None,
    follow_up: FollowUp = None,
    follow_up_unit: FollowUpUnit = None,
    horizons: Annotated[list[str] | None, take.listed("The times to give risks for.")] = None,
    competing: Competing = None,
    extra_tasks: ExtraTasks = None,
    labels: Annotated[
        list[str] | None, take.listed("Learn a representation of these: COLUMN or COLUMN=WEIGHT.")
    ] = None,
    dimensions: Annotated[int | None, typer.Option(help="Of a representation.")] = None,
    base: Annotated[str | None, typer.Option(help="Transfer from this model to one label.")] = None,
    categorical: Categorical = None,
    text: Texts = None,
    id_column: Annotated[str | None, typer.Option(help="Echoed as each case's id.")] = None,
    group_column: GroupColumn = None,
    time_column: TimeColumn = None,
    subgroups: Subgroups = None,
    baseline: Baselines = None,
    low_risk_rate: Annotated[
        float | None, typer.Option(help="The highest event rate accepted in the low band.")
    ] = None,
    high_risk_probability: Annotated[
        float | None, typer.Option(help="Call a case high from this probability.")
    ] = None,
    add_red_flags: red_flags.RedFlags = False,
    method: Method = None,
    options: Options = None,
    seed: Seed = None,
    readings: timed.Tables = None,
    key: timed.Key = None,
    decision: timed.Decision = None,
    unit: timed.Unit = None,
    zone: timed.Zone = None,
    time: timed.Time = None,
    name: timed.Name = None,
    value: timed.Value = None,
    columns: timed.Wide = None,
    use: timed.Use = None,
    job: take.JobFields = None,
    wait: Annotated[bool, typer.Option(help="Follow the job to its end.")] = True,
    as_json: AsJson = False,
) -> None:
    """Train a risk model (--outcome), a representation (--labels) or a transfer (--base)."""
    client = connect()
    request = _request(
        client,
        dataset,
        job,
        options,
        model=model,
        inputs=take.split(inputs),
        outcome=outcome,
        positive=take.split(positive),
        follow_up=take.given(
            column=follow_up,
            unit=follow_up_unit,
            horizons=take.split(horizons),
            competing=take.split(competing),
        )
        or None,
        extra_tasks=take.split(extra_tasks),
        dimensions=dimensions,
        base=base,
        categorical=take.split(categorical),
        texts=take.split(text),
        id_column=id_column,
        group_column=group_column,
        time_column=time_column,
        subgroups=take.split(subgroups),
        baselines=_baselines(baseline),
        low_risk_rate=low_risk_rate,
        high_risk_probability=high_risk_probability,
        method=method,
        seed=seed,
        **_label_fields(take.split(labels), is_transfer=base is not None),
    )
    request = timed.with_timeline(
        client,
        request,
        readings,
        key=key,
        decision=decision,
        unit=unit,
        zone=zone,
        time=time,
        name=name,
        value=value,
        columns=take.split(columns),
        use=take.split(use),
    )
    request.setdefault("kind", "transfer" if base else "ldr" if labels else "risk")
    if add_red_flags:
        request = red_flags.job_with_red_flags(client, request)
    submitted = jobs.submit(client, request)
    ended = jobs.follow(client, submitted) if wait else submitted
    if as_json:
        print_json(ended)
    elif wait:
        print_trained(ended)
    else:
        say(f"Job {ended['id']} is {ended['state']}.")


@app.command()
def study(
    dataset: take.DatasetArgument,
    inputs: Inputs = None,
    outcome: Outcome = None,
    positive: Positive = None,
    extra_tasks: ExtraTasks = None,
    categorical: Categorical = None,
    text: Texts = None,
    group_column: GroupColumn = None,
    time_column: TimeColumn = None,
    trials: Annotated[int | None, typer.Option(help="How often to repeat each point.")] = None,
    method: Method = None,
    options: Options = None,
    seed: Seed = None,
    readings: timed.Tables = None,
    key: timed.Key = None,
    decision: timed.Decision = None,
    unit: timed.Unit = None,
    zone: timed.Zone = None,
    time: timed.Time = None,
    name: timed.Name = None,
    value: timed.Value = None,
    columns: timed.Wide = None,
    use: timed.Use = None,
    job: take.JobFields = None,
    output: jobs.Folder = Path(),
    as_json: AsJson = False,
) -> None:
    """Measure what the extra tasks are worth, and save the paper's two plots."""
    client = connect()
    request = _request(
        client,
        dataset,
        job,
        options,
        kind="study",
        inputs=take.split(inputs),
        outcome=outcome,
        positive=take.split(positive),
        extra_tasks=take.split(extra_tasks),
        categorical=take.split(categorical),
        texts=take.split(text),
        group_column=group_column,
        time_column=time_column,
        trials=trials,
        method=method,
        seed=seed,
    )
    request = timed.with_timeline(
        client,
        request,
        readings,
        key=key,
        decision=decision,
        unit=unit,
        zone=zone,
        time=time,
        name=name,
        value=value,
        columns=take.split(columns),
        use=take.split(use),
    )
    ended = jobs.run(client, request)
    jobs.save_files(client, ended, output)
    if as_json:
        print_json(ended)
    else:
        _print_study(ended["result"])


@app.command()
def evaluate(
    model: take.ModelArgument,
    dataset: take.DatasetArgument,
    compare: Annotated[list[str] | None, take.listed("Other versions to set beside it.")] = None,
    outcome: Outcome = None,
    positive: Positive = None,
    follow_up: FollowUp = None,
    follow_up_unit: FollowUpUnit = None,
    competing: Competing = None,
    subgroups: Subgroups = None,
    baseline: Baselines = None,
    training_exclusions: Annotated[
        bool | None, typer.Option(help="Leave out whom training left out. On by default.")
    ] = None,
    readings: timed.Tables = None,
    job: take.JobFields = None,
    output: jobs.Folder = Path(),
    as_json: AsJson = False,
) -> None:
    """Report on a model with other labelled patients: another site's, or a later year's."""
    client = connect()
    changes = take.given(column=follow_up, unit=follow_up_unit, competing=take.split(competing))
    request = _request(
        client,
        dataset,
        job,
        kind="evaluate",
        model=model,
        compare=take.split(compare),
        outcome=outcome,
        positive=take.split(positive),
        follow_up=changes or None,
        subgroups=take.split(subgroups),
        baselines=_baselines(baseline),
        training_exclusions=training_exclusions,
    )
    ended = jobs.run(client, timed.with_timeline(client, request, readings))
    jobs.save_files(client, ended, output)
    if as_json:
        print_json(ended)
    else:
        say(f"Evaluation {ended['id']} of {ended['request']['model']}.")
        print_findings(ended["result"]["findings"])


def print_trained(job: Json) -> None:
    name, version = job["model"]["name"], job["model"]["version"]
    say(f"Trained {name}@{version}.")
    print_findings(job["result"]["findings"])
    red_flags.print_offer(f"{name}@{version}", job["result"]["findings"])
    if version > 1:
        say(f"It is not live until: wardrank models promote {name}@{version}")


def _request(
    client: Client, dataset: str, job: str | None, options: str | None = None, **fields: Any
) -> Json:
    fields["options"] = take.json_object(options, "--options") or None
    fields["dataset"] = client.dataset_id(dataset)
    return take.json_object(job, "--job") | take.given(**fields)


def _baselines(given: list[str] | None) -> list[Json] | None:
    parts = [item.rpartition("=") for item in take.split(given) or ()]
    if any(not column or riskier not in ("higher", "lower") for column, _, riskier in parts):
        raise SetupError("Say which end of a --baseline is riskier: COLUMN=higher or COLUMN=lower.")
    return [{"column": column, "riskier": riskier} for column, _, riskier in parts] or None


def _label_fields(labels: list[str] | None, is_transfer: bool) -> Json:
    if not labels:
        return {}
    if is_transfer:
        if len(labels) > 1:
            raise SetupError("A transfer learns one label.")
        return {"label": labels[0]}
    parts = (label.partition("=") for label in labels)
    return {"labels": [take.given(column=name, weight=weight or None) for name, _, weight in parts]}


def _print_study(study: Json) -> None:
    def error(point: Json | None) -> str:
        return f"{point['mean']:.4f} ± {point['standard_error']:.4f}" if point else ""

    print_table(
        ("λ", "error", "with the tasks shuffled"),
        (
            (p["task_weight"], error(p["error"]), error(p["shuffled"]))
            for p in study["by_task_weight"]
        ),
    )
    say("")
    print_table(
        ("training rows", "without extra tasks", f"with them, λ = {study['task_weight']:g}"),
        ((p["size"], error(p["single_task"]), error(p["multitask"])) for p in study["by_size"]),
    )
    say("", study["conclusion"]["text"])
