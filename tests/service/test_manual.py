"""What the manual says of a running service is so."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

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
    printed = follow(service, tmp_path, "README.md", "## With curl")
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
