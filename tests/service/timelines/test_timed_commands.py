"""Timed readings on the command line."""

import json

import polars as pl
import pytest

from tests.core.timeline.stays import as_cases, simulate
from tests.service.timelines.conftest import RARE_NAME

pytestmark = pytest.mark.one_backend


def test_training_uploads_the_readings_gives_its_cautions_and_adds_their_red_flags(icu):
    assert "Uploaded readings.csv" in icu.printed
    assert f"Caution: Left out, since too few patients had them by the decision: '{RARE_NAME}'" in (
        icu.printed
    )
    assert [rule["column"] for rule in icu.job["request"]["rules"]] == ["SBP", "HR"]
    assert f"Trained {icu.model}@1." in icu.printed


def test_ranking_scoring_and_evaluating_take_a_file_of_readings(service, icu, tmp_path):
    stays, readings = simulate(150, seed=1)
    stays = stays.with_columns(SBP=120)
    stays.write_csv(tmp_path / "today.csv")
    pl.concat([readings, readings.head(1).with_columns(name=pl.lit("pain"))]).write_parquet(
        tmp_path / "readings.parquet"
    )
    dataset = service.upload(stays)
    expected = [case["score"] for case in service.rank(icu.model, as_cases(stays, readings))]

    def run(command, cases, *more):
        timed = ("--readings", "readings.parquet")
        return service.command(command, icu.model, cases, *timed, *more, cwd=tmp_path)

    ranked = json.loads(run("rank", "today.csv", "--json").stdout)
    assert [case["score"] for case in ranked["cases"]] == expected
    scored = run("score", dataset)
    assert "Uploaded" in scored.stderr
    assert "no use for the readings named 'pain'" in scored.stderr
    assert pl.read_csv(tmp_path / "scores.csv")["score"].to_list() == expected
    evaluated = run("evaluate", dataset)
    assert "Uploaded" not in evaluated.stderr
    assert "only the latest reading" in evaluated.stdout


def test_forgotten_readings_are_asked_for(service, icu):
    def error(*arguments):
        return service.command(*arguments, cwd=icu.folder, check=False).stderr

    assert "--readings" in error("rank", icu.model, "stays.csv")
    assert "--key describes readings" in error("train", icu.job["request"]["dataset"], "--key=id")
    assert "timed in numbers of minutes" in service.command("models", "schema", icu.model).stdout
