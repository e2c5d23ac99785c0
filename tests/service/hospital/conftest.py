import pytest

from tests.service.hospital.records import MAPPING
from tests.service.live import unique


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
