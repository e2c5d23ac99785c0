"""Reading and filling a record of decisions."""

from service.decisions.writing import Batch, Decided
from service.storage import tables
from tests.service.cohorts import INPUTS
from tests.service.storage.stores import insert, stores_of


def decisions(service, model=None, **query):
    query |= {"model": model} if model else {}
    return service.call("GET", "/v1/decisions", params={"limit": 1000} | query)["items"]


def replayed(service, found, **query):
    """The scores that the recorded inputs get now. They have no ids, so nothing is recorded."""
    reference = "{name}@{version}".format(**found[0]["model"])
    inputs = [item["inputs"] for item in found]
    return [case["score"] for case in service.rank(reference, inputs, invalid="flag", **query)]


def send_outcomes(service, model, outcomes):
    cases = [{"id": id, "outcome": outcome} for id, outcome in outcomes.items()]
    return service.call("POST", f"/v1/models/{model}/outcomes", json={"cases": cases})


def set_alias(service, model, alias, version, **fields):
    path = f"/v1/models/{model}/aliases/{alias}"
    return service.call("PUT", path, json={"version": version} | fields)


def add_record(stores, name="m", days=30):
    """A record for a model that has only its row."""
    texts = dict.fromkeys(("folder", "manifest_sha256", "created_by"), "m")
    insert(stores, tables.model_versions, name=name, version=1, summary={}, **texts)
    settings = {"active": True, "columns": [], "complete": 0.9, "quiet_hours": None, "cautions": []}
    insert(stores, tables.recordings, name=name, days=days, settings=settings)


def batch(*ids, state="well", at=None, name="m", probability=0.1):
    cases = [
        Decided(id, place, state, "{}", '{"id":"%s"}' % id, 0.0, probability, "low")  # noqa: UP031
        for place, id in enumerate(ids)
    ]
    at = at or tables.now()
    return Batch(name, 1, tables.new_id(), at, "ann", "rank", True, True, None, cases)


def feed(service, model, frame):
    """Score a cohort's patients as one file, and return the audit id."""
    content = frame.select("visit", *INPUTS).write_csv()
    reply = service.http.post(f"/v1/models/{model}/rank", content=content)
    return reply.raise_for_status().headers["wardrank-audit-id"]


def report_outcomes(service, model, frame):
    content = frame.select("visit", "died").write_csv()
    return service.call("POST", f"/v1/models/{model}/outcomes", content=content)


def backdate(service, audit_id, at):
    decisions(service, audit=audit_id, limit=1)  # which writes them
    with stores_of(service) as stores, stores.database.transaction() as connection:
        connection.execute(tables.decisions.update().filter_by(audit_id=audit_id).values(at=at))
