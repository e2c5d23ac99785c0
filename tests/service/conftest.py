"""One service a backend, shared by every test that leaves it running, with a model in it.

A test that uses these fixtures runs on SQLite with a folder, and on PostgreSQL with S3.
The second run is in the slow group, and the mark `one_backend` leaves it out.
"""

import pytest

from service.storage.migrate import migrate
from tests.service.cohorts import cohort, risk_job
from tests.service.live import Service, unique
from tests.service.mappings.records import MAPPING
from tests.service.protocols.outside import run_script
from tests.service.servers import Postgres, Seaweed, find_program
from tests.service.storage.stores import opened


@pytest.fixture(scope="session")
def program():
    """Finds a program that is not Python's. Its tests are skipped without it, or in CI fail."""
    return find_program


@pytest.fixture(scope="session")
def new_service():
    """Makes a `Service` for a test that needs other settings, or must stop it."""
    return Service


@pytest.fixture(scope="session")
def run_outside(program):
    """Runs one of the other people's readers of our protocols."""
    return run_script


@pytest.fixture(scope="session")
def postgres(program):
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def seaweed(program):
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
