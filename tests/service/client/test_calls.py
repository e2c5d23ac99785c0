"""An analyst's calls, from training to the monthly review."""

import html
import io
import re
import sys

import pandas as pd
import polars as pl
import pytest

from tests.core.timeline.stays import simulate
from tests.service.cohorts import INPUTS, MARKERS, cohort, endless_job, risk_job, tumours
from tests.service.live import ADMIN_KEY, unique
from wardrank import Caution, Client, Error, JobFailed, NeedsConfirmation, SilentTrial, scoring

pytestmark = [pytest.mark.one_backend, pytest.mark.filterwarnings("ignore::wardrank.Caution")]

QUICK = {"method": "net", "options": {"epochs": 15}, "compare_without_extra_tasks": False}


def as_pandas(frame):
    return pd.DataFrame(frame.to_dicts())


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_timelines_train_and_rank_from_frames(service, relayed, relay, monkeypatch, tmp_path):
    def tables(count, seed):
        """Numbers as keys, and the labs in a wide table of their own with patients' names."""
        number = pl.col("id").str.slice(1).cast(int) + 1
        stays, readings = (table.with_columns(number) for table in simulate(count, seed))
        labs = readings.filter(name="lactate").select("id", "time", lactate="value")
        return stays, readings.filter(pl.col("name") != "lactate"), labs

    stays, vitals, labs = tables(300, 0)
    shared = {"key": "id", "decision": "at", "unit": "minutes"}
    job = QUICK | {"model": unique("icu"), "outcome": "died", "inputs": ["age"]}
    timeline = [shared, shared | {"columns": ["lactate"]}]
    model = relayed.train(stays, readings=[as_pandas(vitals), labs], timeline=timeline, **job).model

    stays, vitals, labs = tables(12, 1)
    stays = pl.concat([stays.head(10), stays.head(1).with_columns(pl.col("at") - 60)])
    vitals, labs = vitals.filter(pl.col("id") != 10), labs.filter(pl.col("id") < 5)
    files = [("cases", stays.write_csv()), *(("readings", t.write_csv()) for t in (vitals, labs))]
    expected = service.call("POST", f"/v1/models/{model}/rank", files=files)["cases"]

    keyless = pl.concat([vitals, vitals.head(1).with_columns(id=None)])  # so pandas makes floats
    padded = labs.with_columns(pl.col("id").cast(str).str.zfill(4), name=pl.lit("Okafor"))
    monkeypatch.setattr(scoring, "PART_CASES", 3)
    relay.posts.clear()
    with pytest.warns(Caution, match="no case's, were left out"):
        ranked = relayed.rank(model, stays, [as_pandas(keyless), padded])
    said = ["rank", "score", "band"]
    assert ranked.select(said).to_dicts() == [{k: case[k] for k in said} for case in expected]
    assert len(relay.posts) == 4
    assert not [body for _, body in relay.posts if b"Okafor" in body or b"\n11," in body]

    vitals.write_csv(file := tmp_path / "vitals.csv", separator=";")
    assert relayed.rank(model, stays, [file, labs])["score"].equals(ranked["score"])
    strangers = vitals.with_columns(pl.col("id") + 99)
    for readings, code in ((None, "needs_timeline"), (strangers, "unmatched_keys")):
        with pytest.raises(Error, match=code):
            relayed.rank(model, stays, readings)


def test_each_horizon_has_columns_and_outcomes_bring_their_times(service, client):
    past = cohort(900).with_columns(days=1 + pl.int_range(pl.len()) % 40)
    follow_up = {"column": "days", "unit": "days", "horizons": [20, 30.5]}
    job = risk_job(past, name := unique("timed"), follow_up=follow_up, id_column="visit")
    client.train(**job)
    client.record(name, days=30)
    today = past.head(5)
    ranked = client.rank(name, today)
    horizons = [case["horizons"] for case in service.rank(name, today.to_dicts())]
    assert ranked["probability.30.5"].to_list() == [later["probability"] for _, later in horizons]
    assert ranked["score.20"].equals(ranked["score"])
    assert client.rank(name, today.head(0)).schema == ranked.schema
    assert client.outcomes(name, today)["added"] == 5


def test_a_representation_embeds_and_a_transfer_classifies(service, client):
    dataset, name, new = client.upload(tumours()), unique("map"), tumours(6, seed=1)
    labels = [{"column": "subtype"}]
    client.train(dataset, model=name, inputs=MARKERS, labels=labels, method="linear", dimensions=3)
    placed = client.embed(name, as_pandas(new), neighbours=True)
    cases = service.call(
        "POST", f"/v1/models/{name}/embed?neighbours=true", content=new.write_csv()
    )["cases"]
    assert placed.filter(like="coordinates").to_numpy().tolist() == [
        c["coordinates"] for c in cases
    ]
    assert placed["map.y"].to_list() == [case["map"][1] for case in cases]
    assert placed["labels.subtype.value"].to_list() == new["subtype"].to_list()
    assert placed["group"].to_list() == [case["group"] for case in cases]
    counts = cases[0]["neighbours"]["labels"]["subtype"]["classes"]["type 0"]
    assert placed["neighbours.labels.subtype.classes.type 0.least"][0] == counts["least"]
    transfer = client.train(dataset, model=f"{name}-2", base=name, label="grade")
    assert client.classify(transfer.model, new)["label"].to_list() == new["grade"].to_list()


def test_from_a_silent_trial_to_performance(service, client, copy_of_model, monkeypatch):
    name, month = copy_of_model(), as_pandas(cohort(400, seed=5))
    client.record(name, days=30, columns=["lactate"])
    client.promote(f"{name}@1", "shadow")
    client.unalias(name, "live")
    monkeypatch.setattr(scoring, "PART_CASES", 150)
    with Client(service.url, service.key("score")) as ward, pytest.raises(SilentTrial) as trial:
        ward.rank(name, month)
    assert (trial.value.code, trial.value.status) == ("silent_trial", 202)
    decisions = client.decisions(name)
    assert len(decisions) == 400
    assert set(decisions[0]["inputs"]) >= {*INPUTS, "lactate"}

    assert client.outcomes(name, month)["matched"] == 400
    with pytest.warns(Caution, match="No decision has 1 of"):
        client.outcomes(name, [{"id": "nobody", "outcome": True}])
    (version,) = client.performance(name, subgroups=["sex"])["versions"]
    assert (version["cases"], version["unseen"]) == (400, 400)
    assert client.promote(f"{name}@shadow", confirm=True)["evidence"]
    assert client.alerts(name) == []


def test_a_shadow_gets_the_inputs_that_the_live_version_lacks(
    service, client, dataset, copy_of_model
):
    name = copy_of_model()
    fields = {"inputs": [*INPUTS, "lactate"], "extra_tasks": []}
    with pytest.warns(Caution, match=f"{name}@2 is not live"):
        job = client.train(**risk_job(dataset, name, **fields))
    client.record(name, days=30)
    client.promote(job.model, "shadow")
    with Client(service.url, service.key("score")) as ward:
        ward.rank(name, today := cohort(5, seed=6))
    client.performance(name)  # which waits for the shadow
    shadowed = {item["id"]: item["shadow"] for item in client.decisions(name)}
    ranked = client.rank(job.model, today)
    assert [shadowed[id]["score"] for id in ranked["id"]] == ranked["score"].to_list()

    with pytest.raises(NeedsConfirmation) as refusal:
        client.promote(job.model)
    assert "input_needed" in [change["code"] for change in refusal.value.changes]
    assert client.promote(job.model, confirm=True)["version"] == 2


def test_an_evaluation_shows_its_page_in_a_sandbox_and_recalibrates(
    client, copy_of_model, tmp_path
):
    name, markup = copy_of_model(), '"></iframe><script>alert(1)</script>\x1b[2J'
    later = cohort(900, seed=7).with_columns(site=pl.lit(markup))
    report = client.evaluate(name, later, subgroups=["site"])
    shown = report._repr_html_()
    (page,) = re.fullmatch(
        r'<iframe sandbox="" [^<>]* srcdoc="([^"<>]*)"></iframe>', shown
    ).groups()
    assert "&lt;script&gt;alert(1)" in html.unescape(page)
    assert "default-src 'none'" in html.unescape(page)
    assert "AUROC" in repr(report)
    assert ADMIN_KEY not in shown + repr(report) + repr(client) + repr(vars(client)) + repr(
        report.job
    )
    report.save(file := tmp_path / "report.html")
    assert (file.read_text(), file.stat().st_mode & 0o777) == (report.html, 0o600)
    assert client.recalibrate(name, report)["version"] == 2
    assert client.report(name)["auroc"]["estimate"] > 0.6


def test_progress_shows_in_a_terminal_alone(client, dataset, monkeypatch, capsys):
    job = client.train(**risk_job(dataset, unique("shown")), wait=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal := Terminal())
        ended = client.wait(job)
    assert re.search(r"\r\[#{24}\] 100% .*\n$", terminal.getvalue())
    assert repr(ended).startswith(f"Trained {ended.model}.\n")
    client.wait(job)
    assert capsys.readouterr() == ("", "")


def test_a_job_outlives_an_interrupted_wait_and_a_cancelled_one_raises(client, dataset):
    def interrupt(*_):
        raise KeyboardInterrupt

    job = client.train(**endless_job(dataset, unique("endless")), wait=False)
    try:
        with pytest.raises(KeyboardInterrupt, match="The job goes on"):
            client.wait(job, interrupt)
    finally:
        client.cancel(job)
    with pytest.raises(JobFailed) as failure:
        client.wait(job.id)
    assert (failure.value.code, failure.value.job.id) == ("cancelled", job.id)
