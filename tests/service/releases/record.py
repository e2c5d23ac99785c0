"""Record what this release stores, for later ones to open.

    python -m tests.service.releases.record

The result is a backup with one model of each make on simulated rows, and their replies.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.service.cohorts import cases, cohort, ldr_job, risk_job, tumours
from tests.service.live import Service


def record(service):
    patients, samples = service.upload(cohort(250)), service.upload(tumours(60))
    for method in ("auto", "net", "kernel"):
        service.train(**risk_job(patients, method, method=method, options={}))
    for method in ("auto", "rbf"):
        service.train(**ldr_job(samples, f"ldr-{method}", method=method))
    for label in ("grade", "relapsed"):
        service.train(kind="transfer", dataset=samples, model=label, base="ldr-rbf", label=label)
    calls = []
    for model in service.call("GET", "/v1/models")["items"]:
        new = cases(3) if model["kind"] == "risk" else tumours(3, seed=1).to_dicts()
        for action in model["actions"]:
            path = f"/v1/models/{model['name']}/{action}"
            calls.append([path, new, service.call("POST", path, json=new)["cases"]])
    return calls


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        calls, backup = record(service), Path(folder) / "backup"
        service.command("backup", backup)
        (backup / "calls.json").write_text(json.dumps(calls))
        shutil.make_archive(Path(__file__).with_name(version("wardrank")), "zip", backup)
