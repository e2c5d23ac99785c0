"""What a release stored opens whole, and answers as it did. A recorded release is never redone."""

import json
import shutil
from pathlib import Path

import pytest

from tests.service.live import Service

RELEASES = ["0.1.0"]


def assert_holds(found, recorded):
    """A later release may add fields, and another processor may round otherwise."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert_holds(found[name], value)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-3, abs=1e-3)
    else:
        assert found == recorded


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_backup_opens_and_scores_as_it_did(release, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), backup := tmp_path / "backup")
    service = Service(tmp_path / "service", workers=0)
    service.command("restore", backup)
    with service:
        for path, cases, replies in json.loads((backup / "calls.json").read_text()):
            assert_holds(service.call("POST", path, json=cases)["cases"], replies)
        for dataset in service.call("GET", "/v1/datasets")["items"]:
            page = service.call("GET", f"/v1/datasets/{dataset['id']}/rows?limit=1000")
            assert len(page["items"]) == dataset["rows"]
        assert len(service.call("GET", "/v1/jobs")["items"]) == 7
        service.call("POST", "/v1/models/auto/bands", json={"high_risk_share": 0.2})
