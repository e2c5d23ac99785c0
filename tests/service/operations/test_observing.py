"""Logs and metrics, and what a start that fails says."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from service.failures import Failure
from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import ADMIN_KEY, unique, until
from tests.service.operations.watching import readiness
from tests.service.servers import free_ports

NAME, NUMBER = "Zebedee-Quillfeather", 7319.4271


def samples(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_no_cell_and_no_key_reaches_the_log_the_audit_log_or_the_metrics(service, model):
    table = cohort(200).with_columns(sex=cohort(200)["sex"].cast(str).scatter([0], NAME))
    dataset = service.upload(table.with_columns(age=table["age"].cast(float).scatter([0], NUMBER)))
    service.call("GET", f"/v1/datasets/{dataset}/rows")
    (case,), rank = cases(1), f"/v1/models/{model}/rank"
    requests = [
        ("/v1/jobs", {"json": risk_job(dataset, unique("m"), outcome="sex", inputs=["age"])}),
        ("/v1/datasets", {"files": {"file": ("t.csv", f'a,b\n"{NAME},{NUMBER}\n1,2,3\n')}}),
        (
            "/v1/datasets",
            {"content": NAME, "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
        ),
        (rank, {"json": {"cases": [case | {"visit": NAME, "sex": NAME, "age": NUMBER}]}}),
        (rank, {"json": {"cases": [case | {"age": NAME}]}}),
        (rank, {"json": {"cases": [case | {"age": NAME}] * 1500}}),
        (rank, {"content": f'{{"cases": [{{"age": {NAME}'}),
        (f"{rank}?{NAME}={NUMBER}", {"json": {"cases": [case]}}),
        (f"/v1/models/{NAME}/rank", {"json": {"cases": [case]}}),
        (f"/{NAME}", {}),
    ]
    assert all(service.http.post(path, **how).status_code < 500 for path, how in requests)
    last = service.http.get("/healthz").headers["x-request-id"]
    until(lambda: last in service.log.read_text())
    assert all(line[:1] == "{" for line in service.log.read_text().splitlines())
    assert all(event.keys() >= {"event", "level", "timestamp"} for event in service.events())
    kept = [service.http.get(path).text for path in ("/metrics", "/v1/audit?limit=100")]
    for text in (service.log.read_text(), *kept):
        assert not [secret for secret in (NAME, str(NUMBER), ADMIN_KEY) if secret in text]


def test_a_trace_says_where_and_quotes_nothing():
    try:
        try:
            float(NAME)
        except ValueError as error:
            raise KeyError(NAME) from error
    except KeyError as error:
        failure = Failure.of(error)
    assert all(part in failure.trace for part in ("ValueError", "KeyError", "test_observing.py"))
    assert NAME not in repr(failure)


@pytest.mark.one_backend
def test_a_request_is_logged_under_its_id(service, dataset):
    id = unique("trace")
    reply = service.http.get(f"/v1/datasets/{dataset}", headers={"X-Request-Id": id})
    assert reply.headers["x-request-id"] == id
    (line,) = until(lambda: [e for e in service.events() if e.get("request_id") == id])
    assert (line["route"], line["status"], line["caller"]) == ("/v1/datasets/{id}", 200, "(owner)")
    odd = service.http.get("/healthz", headers={"X-Request-Id": 'a "quoted" id'})
    assert odd.headers["x-request-id"].isalnum()


def test_metrics_count_requests_cases_and_jobs(service, model):
    service.rank(model, cases(1))
    before = samples(service)
    service.rank(model, cases(7))
    after = samples(service)
    route = "/v1/models/{ref}/rank"
    for sample, growth in {
        ("wardrank_cases_scored_total",): 7,
        ("wardrank_requests_total", "POST", route, "200"): 1,
        ("wardrank_request_seconds_count", route): 1,
    }.items():
        assert after[sample] - before[sample] == growth
    listed = service.call("GET", "/v1/jobs", params={"state": "succeeded", "limit": 1000})
    assert after["wardrank_jobs", "succeeded"] == len(listed["items"]) > 0
    assert after["wardrank_queue_depth",] == after["wardrank_jobs", "queued"]
    assert readiness(service) == "ready"


def test_a_start_without_its_stores_says_why_in_one_line(new_service, new_cluster, tmp_path):
    nowhere = f"postgresql://wardrank:{NAME}@127.0.0.1:{free_ports(1)[0]}/wardrank"
    for change, reason in (
        ({"WARDRANK_DATABASE_URL": nowhere}, "The database cannot be used"),
        ({"AWS_SECRET_ACCESS_KEY": NAME}, "The file store cannot be written"),
    ):
        done = new_service(tmp_path, environment=new_cluster() | change).command(
            "worker", check=False
        )
        assert done.returncode == 1
        assert done.stderr.startswith(f"Error: {reason}")
        assert NAME not in done.stderr
