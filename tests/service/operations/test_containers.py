import json
import os
import re
import subprocess

import pytest

from tests.service.live import ROOT


@pytest.fixture
def compose(program):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format=json"]
    return lambda **variables: subprocess.run(
        command, cwd=ROOT, env=variables, capture_output=True, text=True
    )


def test_hadolint_finds_nothing(program):
    done = subprocess.run(
        [program("hadolint"), ROOT / "Dockerfile"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_the_image_and_the_makefile_use_one_uv():
    (version,) = re.findall(r"UV_VERSION := (\S+)", (ROOT / "Makefile").read_text())
    assert f"uv=={version}\n" in (ROOT / "Dockerfile").read_text()


def test_compose_has_no_default_password(compose):
    done = compose()
    assert done.returncode != 0
    assert "choose a password" in done.stderr


def test_compose_opens_one_port_on_loopback_and_confines_the_service(compose):
    done = compose(POSTGRES_PASSWORD="p@ss/word")
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    ports = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", [])]
    assert ports == [("api", "127.0.0.1")]
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "p@ss/word"
    for name in ("api", "worker"):
        assert (services[name]["read_only"], services[name]["cap_drop"]) == (True, ["ALL"])
        assert services[name]["environment"]["PGPASSWORD"] == "p@ss/word"
    assert services["api"]["volumes"] == services["worker"]["volumes"]
