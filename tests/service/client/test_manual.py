"""The manual's Python and R, run as they are written."""

import json
import re
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

from tests.core.timeline.stays import simulate
from tests.service.cohorts import cohort
from tests.service.live import ADMIN_KEY, ROOT, clean_environment, unique

pytestmark = pytest.mark.one_backend

UV = ROOT / ".tools/bin/uv"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.fixture
def run(service, tmp_path):
    """Runs a program in a folder with past.csv and waiting.csv, as an analyst of the service."""
    cohort(600).write_csv(tmp_path / "past.csv")
    cohort(40, seed=1).drop("died").write_csv(tmp_path / "waiting.csv")
    environment = clean_environment() | {"WARDRANK_URL": service.url, "no_proxy": "127.0.0.1"}
    environment["WARDRANK_API_KEY"] = service.key("train")

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def ranked_over_http(service, model, folder):
    content = (folder / "waiting.csv").read_bytes()
    return service.call("POST", f"/v1/models/{model}/rank", content=content)["cases"]


@pytest.mark.slow
def test_the_client_installs_alone_and_runs_the_readmes_five_lines(service, run, tmp_path):
    (lines,) = blocks("README.md", "python")
    assert len(list(filter(None, lines.splitlines()))) == 5
    run(UV, "venv", "--python", sys.executable, "alone")
    run(UV, "pip", "install", "--python", "alone", ROOT / "client")
    listed = json.loads(run(UV, "pip", "list", "--python", "alone", "--format=json"))
    others = {item["name"] for item in listed} - {"wardrank-client", "httpx"}
    assert others <= {"anyio", "certifi", "h11", "httpcore", "idna", "sniffio", "typing-extensions"}
    (site,) = tmp_path.glob("alone/lib/*/site-packages")
    assert (site / "wardrank/py.typed").exists()
    assert not [name for name in ("core", "schemas", "service") if (site / name).exists()]

    script = f"{lines}import json; print(json.dumps(ranked))"
    ranked = json.loads(run(tmp_path / "alone/bin/python", "-I", "-c", script))
    expected = ranked_over_http(service, "ed", tmp_path)
    assert [(c["rank"], c["score"]) for c in ranked] == [(c["rank"], c["score"]) for c in expected]


def test_the_client_has_the_services_version_and_httpx():
    ours, services = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT / "client", ROOT)
    )
    assert ours["version"] == services["version"]
    assert set(ours["dependencies"]) < set(services["dependencies"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::wardrank.Caution")
def test_the_pages_python_runs(service, monkeypatch):
    monkeypatch.setenv("WARDRANK_URL", service.url)
    monkeypatch.setenv("WARDRANK_API_KEY", ADMIN_KEY)
    frames = (cohort(400), cohort(9, seed=1), *simulate(200), *simulate(7, seed=1))
    names = ("past", "today", "stays", "readings", "stays_today", "readings_today")
    scope = {n: pd.DataFrame(frame.to_dicts()) for n, frame in zip(names, frames, strict=True)}
    for block, count in zip(blocks("docs/python.md", "python"), (9, 7), strict=True):
        exec(block.replace('"ed"', '"ed-page"').replace('"icu"', repr(unique("icu"))), scope)
        assert scope["ranked"]["score"].count() == count


def test_the_three_calls_from_r_run(program, service, run, tmp_path):
    (calls,) = blocks("docs/python.md", "r")
    read = 'past <- read.csv("past.csv"); today <- read.csv("waiting.csv")'
    write = "cat(jsonlite::toJSON(ranked$score, digits = NA))"
    (tmp_path / "calls.R").write_text("\n".join((read, calls, write)))
    scores = json.loads(run(program("Rscript"), "calls.R"))
    expected = [case["score"] for case in ranked_over_http(service, "from-r", tmp_path)]
    assert scores == pytest.approx(expected, rel=1e-12)
