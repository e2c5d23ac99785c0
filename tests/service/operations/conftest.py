import pytest

from service.storage.migrate import migrate
from tests.service.operations.stores import opened


@pytest.fixture
def stores(new_backend, tmp_path):
    with opened(new_backend(), tmp_path / "data") as stores:
        migrate(stores.database)
        yield stores
