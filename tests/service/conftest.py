"""One service, shared by every test that leaves it running, with a cohort and a model in it."""

import pytest

from tests.service.cohorts import cohort, risk_job
from tests.service.live import Service, unique


@pytest.fixture(scope="session")
def new_backend():
    """Makes the environment of an empty database and file store."""
    return dict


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
