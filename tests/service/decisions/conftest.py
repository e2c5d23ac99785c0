import pytest

from tests.service.mappings.records import MAPPING


@pytest.fixture
def recorded(service, copy_of_model):
    """The name of a new mapped model whose decisions are recorded."""
    name = copy_of_model(MAPPING)
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 400})
    return name
