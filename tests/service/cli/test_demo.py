"""`wardrank demo`, here and as users install it."""

import contextlib
import re
import socket
import subprocess

import polars as pl
import pytest

from core.examples.pneumonia import simulate_waiting_room
from tests.service.live import COMMAND, ROOT, clean_environment

UV = ROOT / ".tools/bin/uv"


def run(*command, folder, **environment):
    done = subprocess.run(
        command, cwd=folder, env=clean_environment() | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def demo(command, folder, *arguments):
    """With port 8000 taken, and with an operator's settings that it must not use."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # Somebody else has it, which does as well.
            held.enter_context(socket.create_server(("127.0.0.1", 8000)))
        settings = {"WARDRANK_DATA_DIR": str(folder / "data"), "WARDRANK_DATABASE_URL": "not a URL"}
        return run(*command, "demo", *arguments, folder=folder, **settings)


def assert_ranks_a_waiting_room(printed, version):
    ranking = printed.partition(f"Risk of death within 30 days, by pneumonia@{version}")[2]
    assert "simulated pneumonia cohort: 14,199 rows" in printed
    assert ranking.count("V1-") == 12
    assert " serve" in ranking
    for patient in simulate_waiting_room().filter(pl.col("oxygen_saturation") < 90)["visit"]:
        assert re.search(rf"{patient} .* high +Rule: .*Oxygen saturation below 90", ranking)
    assert "Oxygen saturation below 90" in ranking


def assert_ranks_a_ward(printed, version):
    training, _, ranking = printed.partition(f"Risk of death within 30 days, by wards@{version}")
    assert "ranks better than a plain logistic regression" in training
    assert "ranks better than the same method without the extra tasks" in training
    assert re.search(r"without the history.* \(0\.\d+ to ", training)
    assert ranking.count("S1-") == 10
    assert "undetermined" not in ranking
    assert re.search(r"high .*↑ Systolic pressure: fell from \d+ to \d+ mmHg in \d+ hours", ranking)
    for model in ("wards", "pneumonia"):
        assert f"Mapped {model}@{version} to FHIR" in printed
    assert " serve" in ranking


@pytest.mark.slow
def test_the_demo_ranks_a_ward(tmp_path):
    assert_ranks_a_ward(demo(COMMAND, tmp_path), 1)


@pytest.mark.soak
def test_the_pneumonia_demo_ranks_a_waiting_room(tmp_path):
    assert_ranks_a_waiting_room(demo(COMMAND, tmp_path, "pneumonia"), 1)


def test_the_example_files_replace_nothing(tmp_path):
    (tmp_path / "today.csv").write_text("mine")
    done = subprocess.run([*COMMAND, "demo", "files"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "today.csv is here already" in done.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("today.csv", "mine")]


@pytest.mark.soak
def test_the_fractals_demo_saves_its_map(tmp_path):
    assert "Trained dichotomy@1." in demo(COMMAND, tmp_path, "fractals")
    assert (tmp_path / "fractals.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.soak
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_twice_when_installed_elsewhere(tmp_path, source):
    package = f"wardrank @ git+{ROOT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT, folder=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(UV, "venv", "--python", COMMAND[0], "tool", folder=tmp_path)
    run(UV, "pip", "install", "--python", "tool", package, folder=tmp_path)
    for version in (1, 2):
        assert_ranks_a_ward(demo([tmp_path / "tool/bin/wardrank"], tmp_path), version)
