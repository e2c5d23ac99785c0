import json
import socket
import stat

import polars as pl
import pytest

from tests.service.cohorts import INPUTS, MARKERS, TASKS, cases, cohort, risk_job, tumours
from tests.service.live import unique

pytestmark = pytest.mark.one_backend


def test_upload_train_rank_and_promote(service, tmp_path):
    name, table = unique("cli"), tmp_path / f"{unique('past')}.csv"
    cohort(600).write_csv(table)
    assert "has 600 rows" in service.command("upload", table).stdout

    roles = ("--outcome", "died", "--inputs", ",".join(INPUTS), "--extra-tasks", ", ".join(TASKS))
    train = ("train", table.name, "--model", name, *roles, "--id-column", "visit")
    trained = service.command(*train, "--method", "rankprop", "--options", '{"epochs": 10}')
    assert f"Trained {name}@1." in trained.stdout
    assert "AUROC" in trained.stdout
    assert "100%" in trained.stderr

    waiting = [case | {"visit": f"[red]{k}\x1b[2J"} for k, case in enumerate(cases(5))]
    pl.DataFrame(waiting).write_csv(today := tmp_path / "today.csv", separator=";")
    expected = service.rank(name, waiting)
    assert json.loads(service.command("rank", name, today, "--json").stdout)["cases"] == expected
    shown = service.command("rank", name, today, "--explain").stdout
    first = min(expected, key=lambda case: case["rank"])
    assert shown.splitlines()[3].split()[:2] == ["1", f"[red]{first['index']}"]
    assert "\x1b" not in shown
    assert "(against" in shown
    service.command("rank", name, today, "-o", saved := tmp_path / "ranked.csv")
    assert pl.read_csv(saved)["score"].to_list() == [case["score"] for case in expected]
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600

    service.command("models", "bands", name, '{"high_risk_share": 0.3}')
    service.command("models", "promote", f"{name}@2")
    newest = json.loads(service.command("models", "--json").stdout)["items"][0]
    assert (newest["name"], newest["version"], newest["aliases"]) == (name, 2, ["live"])
    assert f"{name}@1" in service.command("jobs").stdout


def test_train_a_representation_and_plot_new_cases(service, tmp_path):
    name, dataset = unique("cli"), service.upload(tumours())
    labels = ("--labels", "subtype,family=0.1", "--dimensions", 2, "--method", "linear")
    service.command("train", dataset, "--model", name, "--inputs", ",".join(MARKERS), *labels)
    tumours(6, seed=1).write_csv(new := tmp_path / "new.csv")
    embedded = service.command("embed", name, new, "--plot", plot := tmp_path / "map.png")
    assert "subtype: type 5" in embedded.stdout
    assert plot.read_bytes().startswith(b"\x89PNG")
    service.command("train", dataset, "--model", f"{name}-2", "--base", name, "--labels", "grade")
    assert "severe" in service.command("classify", f"{name}-2", new).stdout


def test_a_study_prints_its_table_and_saves_its_plots(service, dataset, tmp_path):
    job = {"sizes": [150], "task_weights": [0.5], "options": {"steps": 2}, "trials": 3}
    roles = ("--outcome", "died", "--inputs", ",".join(INPUTS), "--extra-tasks", ",".join(TASKS))
    done = service.command("study", dataset, *roles, "--job", json.dumps(job), cwd=tmp_path)
    assert "With 150 training rows" in done.stdout
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_a_key_is_made_and_revoked(service):
    name = unique("board")
    client = service.client(
        service.command("keys", "create", name, "--models", "a,b").stdout.strip()
    )
    me = {"name": name, "username": None, "role": "score", "models": ["a", "b"]}
    assert client.get("/v1/me").json() == me
    service.command("keys", "revoke", name)
    assert client.get("/v1/me").status_code == 401


def test_a_failure_is_one_sentence(service, dataset, monkeypatch):
    def failure(*arguments):
        done = service.command(*arguments, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        (sentence,) = done.stderr.splitlines()
        return sentence

    misspelt = ("--model", "m", "--outcome", "died", "--inputs", "agee")
    assert "'age'" in failure("train", dataset, *misspelt)
    assert "--job" in failure("train", dataset, "--job", "{oops")
    assert "job.json" in failure("train", dataset, "--job", "job.json")
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert "--port" in failure("serve", "--port", port)
    monkeypatch.setattr(service, "url", f"http://127.0.0.1:{port}")
    assert "wardrank serve" in failure("jobs")
    monkeypatch.setitem(service.environment, "WARDRANK_MAX_ROWS", "many")
    assert "WARDRANK_MAX_ROWS" in failure("serve", "--port", 0)


def test_promoting_names_the_changes_and_asks(service, dataset):
    name = unique("cli")
    service.train(**risk_job(dataset, name, rules=[{"column": "age", "above": 90}]))
    service.command("models", "bands", name, '{"rules": []}')

    def promote(*options, answer=""):
        service.call("PUT", f"/v1/models/{name}/aliases/live", json={"version": 1})
        command = ("models", "promote", f"{name}@2", *options)
        done = service.command(*command, check=False, typed=answer)
        assert "- The rule 'age above 90' is dropped." in done.stderr
        return done.returncode, service.call("GET", f"/v1/models/{name}")["version"]

    assert promote() == promote(answer="n\n") == (1, 1)
    assert promote(answer="y\n") == promote("--yes") == (0, 2)
