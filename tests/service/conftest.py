"""One service a backend, shared by every test that leaves it running, with a model in it.

A test that uses these fixtures runs on SQLite with a folder, and on PostgreSQL with S3.
`-k "not postgres"` leaves out the second, as the mark `one_backend` does for a single test.
"""

import pytest

from service.storage.migrate import migrate
from tests.service.cohorts import cohort, risk_job
from tests.service.live import Service, unique
from tests.service.mappings.records import MAPPING
from tests.service.servers import Postgres, Seaweed
from tests.service.storage.stores import opened


def pytest_configure(config):
    config.addinivalue_line("markers", "one_backend: storage plays no part, so SQLite will do")


def pytest_collection_modifyitems(items):
    def repeats(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return parameters.get("backend") == "postgres" and item.get_closest_marker("one_backend")

    items[:] = [item for item in items if not repeats(item)]


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as server:
        yield server


@pytest.fixture(scope="session")
def new_cluster(postgres, seaweed):
    """Makes the environment of an empty PostgreSQL database and S3 store."""
    return lambda: postgres.new_database() | seaweed.new_store()


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def new_backend(backend, request):
    """Makes the environment of an empty database and file store."""
    return dict if backend == "sqlite" else request.getfixturevalue("new_cluster")


@pytest.fixture(scope="session")
def service(new_backend, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service"), environment=new_backend()) as running:
        yield running


@pytest.fixture(scope="session")
def dataset(service):
    return service.upload(cohort())


@pytest.fixture(scope="session")
def model(service, dataset):
    """The name of a risk model whose version 1 is live. Tests leave it as it is."""
    name = unique("pneumonia")
    service.train(**risk_job(dataset, name))
    return name


@pytest.fixture(scope="session")
def copy_of_model(service, model):
    """Makes a new model out of the shared one, which must stay as it is."""
    archive = service.http.get(f"/v1/models/{model}/export").content

    def copy(mapping=None):
        name = unique("ward")
        service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
        if mapping:
            service.call("PUT", f"/v1/models/{name}/fhir-mapping", json=mapping)
        return name

    return copy


@pytest.fixture(scope="session")
def ward(copy_of_model):
    """The name of a mapped model. Tests leave it as it is."""
    return copy_of_model(MAPPING)


@pytest.fixture
def stores(new_backend, tmp_path):
    with opened(new_backend(), tmp_path / "data") as stores:
        migrate(stores.database)
        yield stores
