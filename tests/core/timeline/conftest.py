import pytest

from tests.core.timeline.stays import linked, simulate, train


@pytest.fixture(scope="session")
def past():
    return simulate()


@pytest.fixture(scope="session")
def trained(past):
    return train(linked(*past))


@pytest.fixture(scope="session")
def model(trained):
    return trained.model
