import hashlib
import json

import pytest

from core.errors import InputError
from core.formats.migration import Migration, Record
from core.formats.migrations import FORMAT, MIGRATIONS
from core.formats.state import restore
from tests.core.formats.survey import RELEASED, survey, written


def read(version):
    return json.loads(written(version).read_text())


def test_no_stored_field_or_scoring_constant_changes_unnoticed():
    assert survey() == read(FORMAT), "See 'Changing what is stored' in CONTRIBUTING.md."


@pytest.mark.parametrize(
    "constant",
    [
        "core.ranking.net.product.LANES",
        "core.ranking.auto.trees.LEVELS",
        "core.ranking.auto.trees.FLOOR",
        "core.inputs.encoder.CLIP",
    ],
)
def test_a_changed_constant_is_noticed(constant, monkeypatch):
    before = survey()
    monkeypatch.setattr(constant, 12345)
    assert survey() != before


@pytest.mark.parametrize(("version", "checksum"), RELEASED.items())
def test_a_released_format_is_never_rewritten(version, checksum):
    text = json.dumps(read(version), sort_keys=True)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == checksum


@pytest.mark.parametrize("version", range(1, FORMAT))
def test_each_class_that_changed_has_a_step(version):
    before, after = read(version)["fields"], read(version + 1)["fields"]
    changed = {name for name, fields in before.items() if set(after.get(name, ())) != set(fields)}
    assert changed <= MIGRATIONS[version - 1].records.keys()


def test_a_step_finds_its_records_anywhere_and_their_parts_done():
    def total(record):
        record["total"] = 1 + sum(part["total"] for part in record["parts"].values())

    leaves = {name: Record("node", {"parts": {}}) for name in "ab"}
    root = Record("node", {"parts": leaves})
    Migration({"node": total}, print).apply((Record("other", {"held": (root,)}),))
    assert root["total"] == 3


def test_a_later_format_is_refused():
    with pytest.raises(InputError, match="Upgrade Wardrank"):
        restore({"format": FORMAT + 1, "tree": []}, {})
