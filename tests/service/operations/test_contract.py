"""Requests generated from the OpenAPI document get no 5xx, and only the replies that it names."""

import subprocess
import sys

import pytest

from tests.service.cohorts import cohort, risk_job
from tests.service.live import ADMIN_KEY, clean_environment

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
# Many of the requests name things that exist, so that they get past the 404.
KNOWN = """
[dictionaries]
ids.values = ["{dataset}", "{job}"]
datasets.values = ["{dataset}"]
models.values = ["known"]
versions.values = ["1"]
outcomes.values = ["died"]
columns.values = ["age", "sex", "heart_rate", "arrival"]

[parameters]
"path.id" = {{ dictionary = "ids", probability = 0.5 }}
"path.ref" = {{ dictionary = "models", probability = 0.5 }}
"path.name" = {{ dictionary = "models", probability = 0.5 }}
"path.version" = {{ dictionary = "versions", probability = 0.5 }}
"body.dataset" = {{ dictionary = "datasets", probability = 0.9 }}
"body.model" = {{ dictionary = "models", probability = 0.5 }}
"body.outcome" = {{ dictionary = "outcomes", probability = 0.9 }}
"body.inputs[*]" = {{ dictionary = "columns", probability = 0.9 }}
"""


def fuzz(service, *options):
    folder = service.folder
    with service:
        dataset = service.upload(cohort(600))
        job = service.run(**risk_job(dataset, "known"))["id"]
        (folder / "schemathesis.toml").write_text(KNOWN.format(dataset=dataset, job=job))
        done = subprocess.run(
            [
                *[sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"],
                *["--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", ",".join(CHECKS)],
                *["--seed=1", "--no-shrink", "--suppress-health-check=all", "--no-color", *options],
            ],
            cwd=folder,
            env=clean_environment(),
            capture_output=True,
            text=True,
        )
        traces = {event["trace"] for event in service.events() if event.get("trace")}
    assert done.returncode == 0, "\n".join([done.stdout, done.stderr, *traces])
    print(done.stdout[-1500:])


def test_a_few_generated_requests(new_service, new_cluster, tmp_path):
    """On PostgreSQL, which refuses more values than SQLite does."""
    service = new_service(tmp_path, environment=new_cluster())
    fuzz(service, "--phases=fuzzing", "--max-examples=8")


@pytest.mark.soak
def test_many_generated_requests(new_service, new_backend, tmp_path):
    service = new_service(tmp_path, environment=new_backend())
    fuzz(service, "--phases=coverage,fuzzing", "--max-examples=60")
