"""What the manual says of a running service is so."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.cohorts import INPUTS, cohort
from tests.service.live import ADMIN_KEY, ROOT

pytestmark = pytest.mark.one_backend


def follow(service, folder, page, heading):
    """Run the shell blocks under a heading, against this service, and return what they print."""
    section = (ROOT / page).read_text().partition(heading)[2]
    section = section.partition("\n## ")[0] if heading.startswith("## ") else section
    script = "".join(re.findall(r"```sh\n(.*?)```", section, re.S))
    environment = service.environment | {
        "WARDRANK_URL": service.url,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "no_proxy": "127.0.0.1",
    }
    (folder / ".wardrank").mkdir()
    (folder / ".wardrank/admin.key").write_text(ADMIN_KEY)
    done = subprocess.run(
        ["sh", "-e"],
        input=script.replace("http://127.0.0.1:8000", service.url),
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_route_is_in_the_manual(service):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    paths = service.client().get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    assert not [route for route in routes if f"`{route}`" not in manual]


def test_the_readmes_walk_through_ranks_the_sicker_patient_first(program, service, tmp_path):
    program("curl")
    printed = follow(service, tmp_path, "README.md", "## From a program")
    ranked = json.loads(printed.splitlines()[-1])["cases"]
    assert [(case["id"], case["rank"]) for case in ranked] == [("bed 2", 1), ("bed 1", 2)]


def test_the_tutorial_runs(program, service, tmp_path):
    program("sh")
    printed = follow(service, tmp_path, "docs/tutorial.md", "# Tutorial")
    assert "Risk of death within 30 days, by tutorial@2" in printed
    assert "AUROC" in (tmp_path / "report.html").read_text()
    (card,) = json.loads((tmp_path / "card.json").read_text())["cards"]
    assert card["indicator"] == "critical"
    assert card["summary"].startswith("High risk of death within 30 days")
    assert re.search(r"(rose|fell) from [\d.]+ to ", card["detail"])


def test_the_way_from_a_silent_trial_to_a_new_version_runs(program, service, model, tmp_path):
    program("sh")
    archive = service.http.get(f"/v1/models/{model}/export").content
    service.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
    parts = cohort(2100, seed=21).iter_slices(700)
    for name, part in zip(("trial", "month", "next"), parts, strict=True):
        part.select("visit", *INPUTS).write_csv(tmp_path / f"{name}.csv")
        part.select("visit", "died").write_csv(tmp_path / f"{name}-outcomes.csv")
    printed = follow(service, tmp_path, "docs/go-live.md", "# Going live")
    assert "ward@1: 700 patients, 700 of them unseen by any caller" in printed
    assert "ward@1: 1,400 patients, 700 of them unseen by any caller" in printed
    assert "No alert is open." in printed
    assert re.search(r"The shadow ward@3 beside ward@1: \d+ of 700 patients", printed)
    assert service.call("GET", "/v1/models/ward")["version"] == 3
    page, metrics = (ROOT / "docs/go-live.md").read_text(), service.http.get("/metrics").text
    assert all(f"\n{name}" in metrics for name in re.findall(r"\bwardrank_\w+", page))
    print(printed)
